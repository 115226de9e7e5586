// Pixels as points with one coordinate per channel: Lloyd's iteration, and FCM over channels or
// with a window.
#pragma once

#include "clustering/classes.cuh"
#include "shared/tables.hpp"

namespace lk::cuda {

/// What is known of one image's clustering.
struct Progress {
  double scale, span;  ///< the unit of the coordinates, and the widest range in that unit
  Index iterations;
  int used;  ///< centres; 0 if no pixel takes part
  int converged;
};

/// A batch with its centres. It is passed to kernels by value.
struct Points {
  ConstView image, mask;
  int k, channels;
  double* centers;       ///< (count, k, channels), in the image's units
  const double* ranges;  ///< (channels, count, BoundsColumn)
  Progress* progress;

  __device__ double* center(Index i, int j) const { return centers + (i * k + j) * channels; }

  __device__ bool takes_part(Index i, Extent at) const {
    bool usable = is_inside(mask.image(i), at);
    for (int c = 0; usable && size_of(image.dtype) > 2 && c < channels; ++c)
      usable = is_finite(value(i, c, at));
    return usable;
  }

  __device__ double value(Index i, int c, Extent at) const {
    return read<double>(image.image(i).channel(c), at);
  }
  __device__ Bounds range(Index i, int c) const { return Bounds::of(ranges, c * image.count + i); }
  __device__ double origin(Index i, int c) const {
    const Bounds own = range(i, c);
    return clamped(0.0, own.low, own.high);
  }

  /// Squared, in coordinates.
  __device__ double distance(Index i, Extent at, const double* to) const {
    double sum = 0;
    for (int c = 0; c < channels; ++c) {
      const double difference = (value(i, c, at) - to[c]) * progress[i].scale;
      sum += difference * difference;
    }
    return sum;
  }

  __device__ Located nearest(Index i, Extent at, int used) const {
    Located best{HUGE_VAL, 0};
    for (int j = 0; j < used; ++j) best = FirstLeast{}(best, {distance(i, at, center(i, j)), j});
    return best;
  }
};

/// Finds the frame of each image, and takes all `k` centres as in use.
Points prepare_points(const Context& context, const ConstView& image, const ConstView& mask,
                      Table<double> centers);

/// Greedy k-means++ on a sample of the points.
void seed_centers(const Context& context, const Points& points, Table<const double> draws);

/// Sorts the centres in use, and drops those that repeat.
void sort_centers(const Context& context, const Points& points);

/// Lloyd's iteration if there is no `fuzziness`. The host reads one flag every few dozen steps.
void iterate(const Context& context, const Points& points, const Iteration& iteration,
             const Fuzziness* fuzziness);

/// Memberships, one channel for each class. With a window, `support` is scratch like `out`.
void write_memberships(const Context& context, const Points& points, const Fuzziness& fuzziness,
                       const View& out, const View& support);

/// Labels by the nearest centre, or by the largest of `shares` if there are any, and the summary.
void write_labels(const Context& context, const Points& points, const ConstView& shares,
                  bool with_inertia, const Clusters& out);

/// Scratch with one channel for each class, in the type that memberships have.
inline View scratch_shares(const Context& context, const Points& points) {
  ConstView like = points.image;
  like.channels = points.k;
  return scratch_like(context, like, like.dtype == DType::f64 ? DType::f64 : DType::f32);
}

}  // namespace lk::cuda
