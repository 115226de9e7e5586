// Gradients and edges. Borders mirror.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

struct GradientOperator {
  int directions = 4;  ///< 4 for central differences in every direction, 2 for Sobel
  Axes<double> spacing{1, 1, 1};
};

/// The outputs are float64 for a float64 image, else float32. `components` has a channel per axis.
LK_API void gradient(const ConstView& image, const GradientOperator& op, const View& magnitude,
                     const ChannelView& components);

/// The standard deviation of the finite values of each image.
LK_API void standard_deviation(const ConstView& image, Table<double> out);

/// Sets `out` (uint8) to 1 on edges. `thresholds` is (count, BoundsColumn). A row of two NaN, as
/// from a deviation that overflowed, finds no edges.
LK_API void canny(const ConstView& image, Axes<double> sigma, Extent radius,
                  const GradientOperator& op, Table<const double> thresholds, const View& out);

}  // namespace lk
