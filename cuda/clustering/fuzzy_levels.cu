#include "clustering/classes.cuh"
#include "clustering/gray.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

/// `all_notes` holds each level's least distance and its sum of closenesses.
__global__ void __launch_bounds__(block_threads, 1)
    fuzzy_levels_kernel(Levels levels, Index max_iter, double tol, double m, int k,
                        double* all_notes, double* all_centers, double* summary) {
  const Index image = blockIdx.x, n = levels.sizes[image];
  const double *const values = levels.values + image * levels.capacity, *const weights =
                                                                            levels.weights +
                                                                            image * levels.capacity;
  double *const notes = all_notes + 2 * image * levels.capacity, *const centers =
                                                                     all_centers + image * k;
  if (threadIdx.x == 0) sort_distinct(centers, n > 0 ? k : 0, k, 1);
  __syncthreads();

  const int used = count_distinct(centers, k, 1);
  const double low = n > 0 ? values[0] : 0, high = n > 0 ? values[n - 1] : 0;
  const double scale = unit_scale(low, high), origin = clamped(0.0, low, high);
  const auto distance = [&](Index i, double centre) {
    return ((values[i] - centre) * scale) * ((values[i] - centre) * scale);
  };
  Index iterations = 0;
  bool converged = n == 0;
  for (; iterations < max_iter && !converged; ++iterations) {
    for (Index i = threadIdx.x; i < n; i += block_threads) {
      double least = HUGE_VAL, total = 0;
      for (int j = 0; j < used; ++j) least = lesser(least, distance(i, centers[j]));
      for (int j = 0; j < used; ++j) total += closeness(distance(i, centers[j]), least, m);
      notes[2 * i] = least;
      notes[2 * i + 1] = total;
    }
    double longest = 0;
    for (int j = 0; j < used; ++j) {
      const double centre = centers[j];
      Sums own;
      for (Index i = threadIdx.x; i < n; i += block_threads) {
        const double weight =
            weights[i] *
            fuzzy_weight(closeness(distance(i, centre), notes[2 * i], m) / notes[2 * i + 1], m);
        own = own + Sums{weight, weight * ((values[i] - origin) * scale), 0};
      }
      const Sums sums = block_reduce(own);
      const double moved = sums.weight > 0 ? sums.value / sums.weight / scale + origin : centre;
      longest = greater(longest, std::abs(moved - centre) * scale);
      if (threadIdx.x == 0) centers[j] = moved;
    }
    converged = longest <= tol * (high * scale - low * scale);
    __syncthreads();
  }
  __syncthreads();  // with no iteration, others may still be counting the centres
  if (threadIdx.x > 0) return;
  sort_distinct(centers, used, k, 1);
  ClusterSummary{0, iterations, converged}.write(summary, image);
}

}  // namespace

void iterate_on_levels(const Context& context, const Levels& levels, const Iteration& iteration,
                       double m, const Clusters& out) {
  const Index count = out.labels.count;
  launch(context, fuzzy_levels_kernel, {count, block_threads, reduction_bytes}, levels,
         iteration.max_iter, iteration.tol, m, static_cast<int>(out.centers.size / count),
         context.scratch<double>(2 * count * levels.capacity), out.centers.data, out.summary.data);
}

}  // namespace lk::cuda
