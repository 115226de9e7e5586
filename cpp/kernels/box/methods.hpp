// The ways to take the mean of each window of a tile. T is the type of the sums.
#pragma once

#include "kernels/box/divider.hpp"
#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// 3 x 3 windows of integers, read straight from the image. False if the layout does not allow it.
template <class T>
bool try_mean_of_nine(const ConstView& image, const View& out, const Tile& tile, Border border);

/// Any window, summed along one axis after another.
template <class T>
void mean_by_axes(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                  Border border);

/// Wide 2-D windows of integers whose sums fit an int32.
void mean_by_running_sums(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                          Border border);

}  // namespace lk::LK_ISA
