// Filters. `out` has the shape and dtype of `image` and does not overlap it.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// The mean over a box.
LK_API void box_filter(const ConstView& image, const View& out, Extent radius, Border border);

/// A Gaussian of `sigma` pixels, cut off at `radius`.
LK_API void gaussian_filter(const ConstView& image, const View& out, Axes<double> sigma,
                            Extent radius, Border border);

inline constexpr Index max_bilateral_channels = 16;
inline constexpr Index max_bilateral_window = 1 << 18;

/// The exact bilateral filter over an ellipsoid. `sigma_range` has one entry per image.
LK_API void bilateral_filter(const ConstChannelView& image, const ChannelView& out,
                             Table<const double> sigma_range, Axes<double> sigma, Extent radius,
                             Border border);

inline constexpr Index max_median_window = 65535;

/// The median of a box. NaN sorts last.
LK_API void median_filter(const ConstView& image, const View& out, Extent radius, Border border);

inline constexpr Index max_clahe_tiles = 1 << 16;

/// Contrast-limited adaptive histogram equalisation. `ranges` is (count, BoundsColumn), within the
/// dtype's own. `tiles` is the number along each axis, up to its length. A `clip_limit` of 0 clips
/// nothing.
LK_API void clahe(const ConstView& image, const View& out, Table<const double> ranges,
                  double clip_limit, Extent tiles);

/// BT.601 luma of the first three channels, which are red, green and blue.
LK_API void to_gray(const ConstChannelView& image, const View& out);

}  // namespace lk
