// Thresholds and clustering. `mask` is a uint8 view or none. Pixels that are masked out, NaN or
// infinite take no part; an image with no other pixel gives zeros.
#pragma once

#include <optional>

#include "lesionkit/view.hpp"

namespace lk {

inline constexpr Index max_classes = 255;
inline constexpr Index max_cluster_channels = 256;
inline constexpr double max_fuzziness = 20;
inline constexpr Index max_spatial_radius = 31;

/// The least and greatest value of each image, which may be int32: `out` is (count, BoundsColumn).
LK_API void value_range(const ConstView& image, const ConstView& mask, Table<double> out);

/// Sets `out` (uint8) to 1 where a pixel is above its image's threshold, else to 0.
LK_API void threshold(const ConstView& image, const ConstView& mask, Table<const double> thresholds,
                      const View& out);

/// Otsu's threshold of each image: the greatest value of the lower class.
LK_API void otsu(const ConstView& image, const ConstView& mask, Table<double> out);

/// The least within-cluster sum of squares for k = 1, 2, ...: `out` is (count, max_k).
LK_API void wcss_curve(const ConstView& image, const ConstView& mask, Table<double> out);

struct Iteration {
  /// Uniform numbers in [0, 1), shaped (k, trials), for k-means++ over several channels.
  Table<const double> draws;
  /// Start from the centres that the output already holds.
  bool given_start = false;
  Index max_iter = 300;
  double tol = 1e-5;
};

/// The K-means inertia, the number of iterations, and 1 if they converged.
struct SummaryColumn {
  static constexpr int inertia = 0, iterations = 1, converged = 2, count = 3;
};

struct Clusters {
  View labels;            ///< uint8: 1..k by rising centre, and 0 outside the mask
  Table<double> centers;  ///< (count, k, channels)
  Table<double> summary;  ///< (count, SummaryColumn)
};

struct Fuzziness {
  double m = 2;   ///< above 1
  Extent radius;  ///< of the window of spatial FCM; zero for plain FCM
};

/// The global optimum for one channel with no given start, and Lloyd's iteration otherwise.
LK_API void kmeans(const ConstChannelView& image, const ConstView& mask, const Iteration& iteration,
                   const Clusters& out);

/// Fuzzy C-means from the K-means centres, or from the given start.
LK_API void fuzzy_cmeans(const ConstChannelView& image, const ConstView& mask,
                         const Iteration& iteration, const Fuzziness& fuzziness,
                         const Clusters& out);

/// K-means, or FCM if there is a `fuzziness`, on the rising `values` of a histogram that is not
/// empty. `centers` and `summary` are as in `Clusters`, for one image.
LK_API void cluster_histogram(Table<const double> values, Table<const double> weights,
                              const Iteration& iteration, std::optional<Fuzziness> fuzziness,
                              Table<double> centers, Table<double> summary);

/// Memberships of the classes at `centers`: `out` has one channel per class. It is float32, or
/// may be float64 for a float64 image.
LK_API void memberships(const ConstChannelView& image, const ConstView& mask,
                        Table<const double> centers, const Fuzziness& fuzziness,
                        const ChannelView& out);

}  // namespace lk
