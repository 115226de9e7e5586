#include <algorithm>
#include <numeric>

#include "clustering/points.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

/// One block for each image. `sample_order` lists the samples by position, so that each usable
/// pixel can find out by a search whether it is one.
__global__ void __launch_bounds__(block_threads, 1)
    seed_kernel(Points points, Table<const double> draws, const u32* sample_order, u32* all_pixels,
                double* all_nearest) {
  const Index i = blockIdx.x, pixels = points.image.pixels(),
              capacity = lesser(pixels, Index{seeding_samples});
  const Extent shape = points.image.shape;
  u32* const sample = all_pixels + i * capacity;
  double* const nearest = all_nearest + i * capacity;
  const auto takes_part = [&](Index pixel) {
    return points.takes_part(i, position_of(pixel, shape));
  };

  Index own = 0;
  for (Index pixel = threadIdx.x; pixel < pixels; pixel += block_threads)
    if (takes_part(pixel)) ++own;
  const Index usable = block_reduce(own), n = lesser(usable, Index{seeding_samples});
  if (usable == 0) return;
  block_compact(pixels, takes_part, [&](Index pixel, Index rank) {
    if (usable == n) {
      sample[rank] = static_cast<u32>(pixel);
      return;
    }
    Index at = 0;
    for (Index step = n / 2; step > 0; step /= 2)
      at += sample_position(sample_order[at + step - 1], usable) < rank ? step : 0;
    for (; at < n && sample_position(sample_order[at], usable) == rank; ++at)
      sample[sample_order[at]] = static_cast<u32>(pixel);
  });
  for (Index s = threadIdx.x; s < n; s += block_threads) nearest[s] = 1;
  __syncthreads();

  const Index trials = draws.size / points.k;
  for (int j = 0; j < points.k; ++j) {
    double* const center = points.center(i, j);
    const auto move_to = [&](Index s) {
      for (int c = threadIdx.x; c < points.channels; c += block_threads)
        center[c] = points.value(i, c, position_of(sample[s], shape));
      __syncthreads();
    };
    const auto with_center = [&](Index s) {
      const double distance = points.distance(i, position_of(sample[s], shape), center);
      return j == 0 ? distance : lesser(distance, nearest[s]);
    };
    Located best{HUGE_VAL, 0};
    for (Index t = 0; t < (j == 0 ? 1 : trials); ++t) {
      Index drawn = 0;
      if (threadIdx.x == 0) {
        double total = 0, running = nearest[0];
        for (Index s = 0; s < n; ++s) total += nearest[s];
        while (drawn < n - 1 && running <= draws[j * trials + t] * total)
          running += nearest[++drawn];
      }
      const Index candidate = block_reduce(drawn);
      move_to(candidate);
      double part = 0;
      for (Index s = threadIdx.x; s < n; s += block_threads) part += with_center(s);
      const double potential = block_reduce(part);
      if (potential < best.value * (1 - 1e-9)) best = {potential, candidate};
    }
    move_to(best.where);
    for (Index s = threadIdx.x; s < n; s += block_threads) nearest[s] = with_center(s);
    __syncthreads();
  }
}

}  // namespace

void seed_centers(const Context& context, const Points& points, Table<const double> draws) {
  // The order in which the samples lie in an image does not depend on its size.
  std::vector<u32> order(seeding_samples);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [](u32 sample) { return sample_position(sample, Index{1} << 32); });
  const Index count = points.image.count,
              room = count * lesser(points.image.pixels(), seeding_samples);
  const u32* const sample_order = upload(context, order);
  u32* const pixels = context.scratch<u32>(room);
  launch(context, seed_kernel, {count, block_threads, reduction_bytes}, points, draws, sample_order,
         pixels, context.scratch<double>(room));
}

}  // namespace lk::cuda
