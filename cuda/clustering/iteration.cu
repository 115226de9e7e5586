// Each step is two launches: warps add their pixels into rows of their own, and one block per image
// adds the rows in order and moves the centres. An image that has converged skips both.
#include "clustering/points.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

constexpr int pixels_per_thread = 4;
constexpr Index steps_between_looks = 24, most_partial_sums = 1 << 18;

/// `m` is 0 for Lloyd's iteration. `shares` are the memberships of spatial FCM, or none.
__global__ void __launch_bounds__(block_threads, 1)
    accumulate_kernel(Points points, Stretches stretches, double m, ConstView shares,
                      double* all_sums) {
  const Index i = stretches.image();
  const Progress progress = points.progress[i];
  if (progress.converged) return;
  const int width = points.channels + 1, lane = threadIdx.x % warp_size,
            warp = threadIdx.x / warp_size;
  double* const sums = all_sums + (Index{blockIdx.x} * block_warps + warp) * points.k * width;
  for (int s = 0; lane == 0 && s < points.k * width; ++s) sums[s] = 0;

  constexpr int per_warp = warp_size * pixels_per_thread;
  for (Index start = stretches.begin() + warp * per_warp; start < stretches.end();
       start += block_warps * per_warp) {
    const auto position = [&](int p) {
      return position_of(start + p * warp_size + lane, points.image.shape);
    };
    Located nearest[pixels_per_thread];
    double total[pixels_per_thread], weight[pixels_per_thread];
#pragma unroll
    for (int p = 0; p < pixels_per_thread; ++p) {
      const bool usable =
          start + p * warp_size + lane < stretches.end() && points.takes_part(i, position(p));
      nearest[p] =
          !usable ? Located{0, -1} : points.nearest(i, position(p), shares ? 0 : progress.used);
      total[p] = 0;
      for (int j = 0; usable && m > 0 && !shares && j < progress.used; ++j)
        total[p] +=
            closeness(points.distance(i, position(p), points.center(i, j)), nearest[p].value, m);
    }
    for (int j = 0; j < progress.used; ++j) {
#pragma unroll
      for (int p = 0; p < pixels_per_thread; ++p) {
        if (m == 0 || nearest[p].where < 0) weight[p] = nearest[p].where == j ? 1 : 0;
        else if (shares)
          weight[p] = fuzzy_weight(read<double>(shares.image(i).channel(j), position(p)), m);
        else
          weight[p] = fuzzy_weight(
              closeness(points.distance(i, position(p), points.center(i, j)), nearest[p].value, m) /
                  total[p],
              m);
      }
      for (int c = 0; c < width; ++c) {
        double sum = 0;
#pragma unroll
        for (int p = 0; p < pixels_per_thread; ++p)
          if (weight[p] > 0)
            sum += weight[p] *
                   (c == points.channels
                        ? 1
                        : (points.value(i, c, position(p)) - points.origin(i, c)) * progress.scale);
        sum = warp_reduce(sum);
        if (lane == 0) sums[j * width + c] += sum;
      }
    }
  }
}

/// Puts centres on the points farthest from those in use, until there are `wanted` again.
__device__ int refill(const Points& points, Index i, int used, int wanted, double span) {
  for (; used < wanted; ++used) {
    Located own{0, 0};
    for (Index pixel = threadIdx.x; pixel < points.image.pixels(); pixel += block_threads) {
      const Extent at = position_of(pixel, points.image.shape);
      if (points.takes_part(i, at))
        own = FirstLeast{}(own, {-points.nearest(i, at, used).value, pixel});
    }
    const Located farthest = block_reduce(own, FirstLeast{});
    if (-farthest.value <= least_founding_distance * span * span) break;
    for (int c = threadIdx.x; c < points.channels; c += block_threads)
      points.center(i, used)[c] =
          points.value(i, c, position_of(farthest.where, points.image.shape));
    __syncthreads();
  }
  return used;
}

__global__ void __launch_bounds__(block_threads, 1)
    move_kernel(Points points, Index rows, bool is_lloyd, double tol, double* all_sums,
                int* unfinished) {
  const Index i = blockIdx.x;
  const Progress progress = points.progress[i];
  if (progress.converged) return;
  const int width = points.channels + 1, size = points.k * width;
  double* const sums = all_sums + i * rows * size;
  for (int s = threadIdx.x / warp_size; s < progress.used * width; s += block_warps) {
    double sum = 0;
    for (Index row = threadIdx.x % warp_size; row < rows; row += warp_size)
      sum += sums[row * size + s];
    sum = warp_reduce(sum);
    if (threadIdx.x % warp_size == 0) sums[s] = sum;
  }
  __syncthreads();

  int kept = 0;
  double longest = 0;
  for (int j = 0; j < progress.used; ++j) {
    const double weight = sums[j * width + points.channels];
    double squared_move = 0;
    for (int c = 0; threadIdx.x == 0 && weight > 0 && c < points.channels; ++c) {
      const double moved = sums[j * width + c] / weight / progress.scale + points.origin(i, c);
      const double step = (moved - points.center(i, j)[c]) * progress.scale;
      squared_move += step * step;
      points.center(i, kept)[c] = moved;
    }
    longest = greater(longest, squared_move);
    if (weight > 0 || !is_lloyd) ++kept;
  }
  __syncthreads();
  const int used = refill(points, i, kept, progress.used, progress.span);
  if (threadIdx.x > 0) return;
  const bool converged = used == kept && std::sqrt(longest) <= tol * progress.span;
  points.progress[i] = {progress.scale, progress.span, progress.iterations + 1, used, converged};
  if (!converged) atomicOr(unfinished, 1);
}

void restart(const Context& context, Points points) {
  for_each_index(context, points.image.count, [=] __device__(Index i) {
    points.progress[i].iterations = 0;
    points.progress[i].converged = points.progress[i].used == 0;
  });
}

}  // namespace

void iterate(const Context& context, const Points& points, const Iteration& iteration,
             const Fuzziness* fuzziness) {
  const Index size = points.k * (points.channels + 1), count = points.image.count;
  const Stretches stretches(points.image, pixels_per_thread * block_threads,
                            clamped<Index>(most_partial_sums / (size * block_warps), 1, 256));
  double* const sums = context.scratch<double>(stretches.count * block_warps * size);
  int* const unfinished = context.scratch<int>(1);
  const bool spatial = fuzziness && fuzziness->radius != Extent{};
  const View shares = spatial ? scratch_shares(context, points) : View{},
             support = spatial ? scratch_shares(context, points) : View{};

  restart(context, points);
  ReusedScratch reused(context);
  for (Index step = 1; step <= iteration.max_iter; ++step) {
    const bool looks = step % steps_between_looks == 0 && step < iteration.max_iter;
    if (spatial) write_memberships(reused.again(), points, *fuzziness, shares, support);
    launch(context, accumulate_kernel, {stretches.count}, points, stretches,
           fuzziness ? fuzziness->m : 0, shares, sums);
    if (looks || step == 1) fill_bytes(context, unfinished, 1);
    launch(context, move_kernel, {count, block_threads, reduction_bytes}, points,
           stretches.per_image * block_warps, !fuzziness, iteration.tol, sums, unfinished);
    if (looks && !read_flag(context, unfinished)) break;
  }
  sort_centers(context, points);
}

}  // namespace lk::cuda
