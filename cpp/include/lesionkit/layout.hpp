// Moving pixels between memory layouts.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// Copies `image`, which may be int32 too, to `out` of the same dtype. With strides that are
/// negative or in another order, this flips and transposes.
LK_API void copy(const ConstView& image, const View& out);

}  // namespace lk
