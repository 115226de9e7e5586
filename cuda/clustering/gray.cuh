// Clustering on the levels of each image. One block does all of an image's work, iteration too.
#pragma once

#include "clustering/levels.cuh"

namespace lk::cuda {

/// Where `solve_levels` puts what is wanted; the other pointers stay null.
struct Optimum {
  Index k;
  double* thresholds = nullptr;  ///< (count): the top of the first class
  double* wcss = nullptr;        ///< (count, k)
  double* centers = nullptr;     ///< (count, k)
  double* summary = nullptr;     ///< (count, SummaryColumn)
};

/// The scratch for each image, levels included.
inline Index gray_bytes(const ConstView& images, Index k) {
  return level_bytes(images) + (level_capacity(images) + 1) * (56 + 4 * k) + 32 * k;
}

/// The globally optimal K-means.
void solve_levels(const Context& context, const Levels& levels, Index count, const Optimum& out);

/// Fuzzy C-means from the centres that `out` holds.
void iterate_on_levels(const Context& context, const Levels& levels, const Iteration& iteration,
                       double m, const Clusters& out);

}  // namespace lk::cuda
