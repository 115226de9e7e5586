// The Laplacian of Gaussian and undecimated wavelets. `out` has the shape of `image`, and is
// float64 for a float64 image, else float32.
#pragma once

#include <vector>

#include "lesionkit/view.hpp"

namespace lk {

/// The sum of the second derivatives of a Gaussian of `sigma` pixels, cut off at `radius`. An axis
/// of radius 0 is not filtered, but some axis must be, and each that is needs a sigma above 0. The
/// Gaussian is taken to be round, and derivatives are per pixel of the axis with the largest sigma.
LK_API void laplacian_of_gaussian(const ConstView& image, const View& out, Axes<double> sigma,
                                  Extent radius, Border border);

inline constexpr Index max_wavelet_taps = 255;

/// Convolves each axis with `low` or `high`, whose centres are their taps `size / 2`. `out` has a
/// channel for each of `bands`, which differ. A band takes `high` along x if its bit 0 is set,
/// along y if bit 1 is, and along z if bit 2 is. `direction` is 1 for each axis, or -1 to filter it
/// from its far end, or 0 to leave it alone, as z is in 2-D; its bit must then be clear.
LK_API void wavelet_bands(const ConstView& image, const ChannelView& out,
                          const std::vector<double>& low, const std::vector<double>& high,
                          Extent direction, const std::vector<Index>& bands, Border border);

}  // namespace lk
