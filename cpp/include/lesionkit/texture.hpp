// Grey-level co-occurrence matrices and their features. `mask` is a uint8 view or none.
#pragma once

#include <vector>

#include "lesionkit/view.hpp"

namespace lk {

/// The 25 features of the Image Biomarker Standardisation Initiative, in its order.
enum class Feature {
  joint_maximum,
  joint_average,
  variance,
  entropy,
  difference_average,
  difference_variance,
  difference_entropy,
  sum_average,
  sum_variance,
  sum_entropy,
  energy,
  contrast,
  dissimilarity,
  inverse_difference,
  inverse_difference_normalized,
  homogeneity,
  homogeneity_normalized,
  inverse_variance,
  correlation,
  autocorrelation,
  cluster_tendency,
  cluster_shade,
  cluster_prominence,
  information_correlation_1,
  information_correlation_2,
};
inline constexpr int feature_count = 25;

/// How the matrices of several offsets become one value. A matrix with no pairs is left out.
enum class Aggregate { none, mean, merge };

inline constexpr Index max_levels = 4096;
inline constexpr Index max_offsets = 1024;

/// Where the first bin starts, bins per unit of value, and the image's bin count.
struct BinsColumn {
  static constexpr int origin = 0, scale = 1, levels = 2, count = 3;
};

struct Pairing {
  /// (count, BinsColumn). Its size may be left 0, since the images give it.
  Table<const double> bins;
  Index levels = 32;  ///< the greatest of those bin counts
  std::vector<Extent> offsets;
  bool symmetric = true;
};

struct FeatureRequest {
  std::vector<Feature> features;
  Aggregate aggregate = Aggregate::mean;
};

/// `out` is (count, offsets, levels, levels).
LK_API void glcm(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                 Table<std::int64_t> out);

/// `out` is (count, features), or (count, offsets, features) with no aggregation. NaN where there
/// are no pairs.
LK_API void glcm_features(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                          const FeatureRequest& request, Table<double> out);

inline constexpr Index max_map_levels = 256;
inline constexpr Index max_map_window = 1 << 15;
/// The most pixels of a window, times the offsets that are merged in it.
inline constexpr Index max_merged_pairs = 1 << 20;

/// The features of the window around each pixel, which must hold a pair at every offset. They are
/// aggregated by `mean` or `merge`. `out` is float32 with dense rows and a channel per feature. A
/// constant border counts as outside the mask.
LK_API void glcm_maps(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                      const FeatureRequest& request, Extent radius, Border border,
                      const ChannelView& out);

}  // namespace lk
