// The intensity and texture features of the Image Biomarker Standardisation Initiative (IBSI), for
// a region that has been cut out of its scan. `mask` is a uint8 view or none. Pixels that are
// masked out, NaN or infinite take no part, and a feature that is undefined is NaN.
#pragma once

#include <vector>

#include "lesionkit/view.hpp"

namespace lk {

/// Positions are in z, y, x order, and `stop` is exclusive. `ones` is how many of the `pixels`
/// are 1.
struct BoxColumn {
  static constexpr int start = 0, stop = 3, pixels = 6, ones = 7, count = 8;
};

/// The box of the pixels that equal `label`, or with a `label` of 0, of all that are finite and not
/// 0. `labels` may have any dtype. `out` is (count, BoxColumn), and all 0 if there is no such
/// pixel.
LK_API void bounding_box(const ConstView& labels, double label, Table<std::int64_t> out);

/// The IBSI's 18 statistics in its order; then the number of pixels, and 1 if all are whole
/// numbers.
struct StatisticColumn {
  static constexpr int mean = 0, variance = 1, skewness = 2, kurtosis = 3, median = 4, minimum = 5,
                       p10 = 6, p90 = 7, maximum = 8, quartile_range = 9, range = 10,
                       mean_deviation = 11, robust_deviation = 12, median_deviation = 13,
                       variation = 14, quartile_dispersion = 15, energy = 16, root_mean_square = 17,
                       pixels = 18, whole = 19, count = 20;
};

/// `out` is (count, StatisticColumn).
LK_API void intensity_statistics(const ConstView& image, const ConstView& mask, Table<double> out);

inline constexpr Index max_counted_levels = 65535;

/// The number of pixels in each bin. `bins` is (count, BinsColumn), and `out` is (count, levels),
/// with at least as many levels as any image has bins.
LK_API void level_counts(const ConstView& image, const ConstView& mask, Table<const double> bins,
                         Table<std::int64_t> out);

/// The families that work on grey levels. They have 23, 25, 16, 16, 16, 5 and 17 features.
enum class Family { histogram, glcm, glrlm, glszm, gldzm, ngtdm, ngldm };

/// Whether neighbours lie in all of a volume, or within each plane of y and x. The planes' features
/// are then averaged (the IBSI's 2-D), or their matrices are added first (its 2.5-D).
enum class Slicing { none, apart, merged };

struct LevelRequest {
  std::vector<Family> families;
  Slicing slicing = Slicing::none;
  bool merge_directions = false;  ///< add their matrices, instead of averaging their features
  /// PyRadiomics' two departures. Bit k leaves out the runs along the k-th of the 13 neighbours
  /// that come earlier in raster order; and a pixel with no neighbour counts in the NGTDM.
  int skipped_runs = 0;
  bool counts_lone_tones = false;
};

inline constexpr Index max_region_side = 65535;

/// The features of each family in turn, in the IBSI's order, for neighbours at a distance of 1.
/// `bins` is (count, BinsColumn), with up to `max_levels` bins, and `out` is (count, features).
/// Zones take their distance from the edge of `shape_mask`, which must hold `mask`.
LK_API void level_features(const ConstView& image, const ConstView& mask,
                           const ConstView& shape_mask, Table<const double> bins,
                           const LevelRequest& request, Table<double> out);

}  // namespace lk
