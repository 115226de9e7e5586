// Sampling an image on another grid.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// A position within this many voxels of a voxel's centre or face lies exactly there.
inline constexpr double grid_tolerance = 0x1p-30;

/// Fills `out` with the values of `images` at the positions that `mapping` gives.
///
/// `out` may have any shape.
/// `mapping` has a row for each axis of `images`: the position's step along each axis of `out`,
/// and then its value at the first voxel. Positions outside [-0.5, length - 0.5) get `fill`.
/// Order 0 takes the nearest voxel, and `out` has the dtype of `images`. Order 1 is linear and
/// order 3 is the cubic B-spline; `out` is then float64 for float64 images, else float32.
LK_API void resample(const ConstView& images, const View& out, Table<const double> mapping,
                     int order, double fill);

}  // namespace lk
