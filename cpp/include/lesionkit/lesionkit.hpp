// Every kernel of lesionkit. A kernel throws std::invalid_argument, before it writes anything,
// unless its arguments are as its header describes. These rules hold for all:
//  - Images are u8, u16, i16, f32 or f64, not empty, and aligned for their dtype.
//  - The views of a call have one ndim, count and shape. Only a channel view has several channels.
//  - A table has exactly the size of its stated shape.
//  - No output shares a byte with another argument.
// A kernel cannot know how much memory lies behind a view or a table.
#pragma once

#include "lesionkit/band_pass.hpp"
#include "lesionkit/clustering.hpp"
#include "lesionkit/edges.hpp"
#include "lesionkit/filters.hpp"
#include "lesionkit/intensity.hpp"
#include "lesionkit/layout.hpp"
#include "lesionkit/radiomics.hpp"
#include "lesionkit/regions.hpp"
#include "lesionkit/runtime.hpp"
#include "lesionkit/sampling.hpp"
#include "lesionkit/scores.hpp"
#include "lesionkit/shapes.hpp"
#include "lesionkit/texture.hpp"
#include "lesionkit/view.hpp"
#include "lesionkit/wavelets.hpp"
