// Morphology and connected regions. Masks are uint8, and non-zero is inside.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// The least or greatest value within an ellipsoid whose radii are in pixels.
LK_API void erode(const ConstView& image, const View& out, Axes<double> radius);
LK_API void dilate(const ConstView& image, const View& out, Axes<double> radius);

/// Adds to the mask what cannot be reached from the border by steps across faces. `out`
/// may be `mask` itself.
LK_API void fill_holes(const ConstView& mask, const View& out);

/// Numbers the regions from 1 in raster order, into an int32 `out`. A neighbour may differ
/// along at most `connectivity` axes.
LK_API void label(const ConstView& mask, int connectivity, const View& out);

/// The most by which the spacings of `distance_transform` may differ, as a factor.
inline constexpr double max_spacing_ratio = 1e12;

/// The Euclidean distance from each pixel to the nearest that is outside the mask, into a float32
/// `out`, in the units of `spacing`. It is infinite if no pixel is outside.
LK_API void distance_transform(const ConstView& mask, Axes<double> spacing, const View& out);

/// The columns of `region_statistics`. Positions are in z, y, x order, and `stop` is exclusive.
/// The last four cover the finite values of the image, and are NaN if there are none.
struct RegionColumn {
  static constexpr int pixels = 0, start = 1, stop = 4, centroid = 7, mean = 10, deviation = 11,
                       least = 12, greatest = 13, count = 14;
};

/// `out` is (count, highest label, RegionColumn), from label 1 up. `labels` are integers of up to
/// 32 bits. `image` may be int32 too, or none.
LK_API void region_statistics(const ConstView& labels, const ConstView& image, Table<double> out);

}  // namespace lk
