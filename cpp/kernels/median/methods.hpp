// The ways to take the median of each window of a tile, from the smallest windows to the largest.
#pragma once

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// 3 x 3, 5 x 5, 7 x 7 and 3 x 3 x 3. False for any other window.
bool try_median_by_network(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                           Border border);

/// Any window whose number of pixels the image's dtype can hold.
void median_by_bisection(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                         Border border);

/// Bytes only.
void median_by_counting(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                        Border border);

}  // namespace lk::LK_ISA
