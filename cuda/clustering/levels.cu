#include "clustering/levels.cuh"

namespace lk::cuda {
namespace {

/// Values from 0 up to here, which is where MRI lies, are first counted in shared memory.
constexpr int shared_bins = 8192;
constexpr Index sorted_in_block = 2 * block_threads;
constexpr u64 no_key = ~u64{0};

__global__ void __launch_bounds__(block_threads, 1)
    histogram_kernel(ConstView images, ConstView mask, Stretches stretches, int lowest, int bins,
                     u32* histograms) {
  u32 *const near = shared_memory<u32>(), *const zero_bin =
                                              histograms + stretches.image() * bins - lowest;
  const int held = lesser(bins, shared_bins);
  for (int bin = threadIdx.x; bin < held; bin += block_threads) near[bin] = 0;
  __syncthreads();

  // A thread merges its repeats, so that a flat background does not queue on one counter.
  int pending = 0;
  u32 repeats = 0;
  const auto flush = [&] {
    if (repeats == 0) return;
    if (pending >= 0 && pending < held) atomicAdd(near + pending, repeats);
    else atomicAdd(zero_bin + pending, repeats);
  };
  stretches.for_each_sample(images, mask, [&](auto value) {
    if (static_cast<int>(value) != pending) {
      flush();
      pending = static_cast<int>(value);
      repeats = 0;
    }
    ++repeats;
  });
  flush();
  __syncthreads();
  for (int bin = threadIdx.x; bin < held; bin += block_threads)
    if (near[bin]) atomicAdd(zero_bin + bin, near[bin]);
}

__global__ void __launch_bounds__(block_threads, 1)
    levels_of_histogram_kernel(const u32* histograms, int lowest, int bins, Levels levels) {
  const u32* const counts = histograms + Index{blockIdx.x} * bins;
  const Index first = blockIdx.x * levels.capacity;
  const Index size = block_compact(
      bins, [&](Index bin) { return counts[bin] > 0; },
      [&](Index bin, Index rank) {
        levels.values[first + rank] = static_cast<double>(lowest + bin);
        levels.weights[first + rank] = counts[bin];
      });
  if (threadIdx.x == 0) levels.sizes[blockIdx.x] = size;
}

/// One comparison of a bitonic sort, in the form in which every run is sorted upwards.
__device__ __forceinline__ void order_pair(u64* keys, Index pair, Index run, Index gap) {
  const Index first = 2 * pair - (pair & (gap - 1)),
              second = first ^ (2 * gap == run ? run - 1 : gap);
  const u64 a = keys[first], b = keys[second];
  if (b < a) {
    keys[first] = b;
    keys[second] = a;
  }
}

/// The steps of the runs `first_run` to `last_run` whose pairs lie within one block's keys.
__global__ void __launch_bounds__(block_threads, 1)
    sort_in_block_kernel(u64* all_keys, Index first_run, Index last_run) {
  u64 *const keys = shared_memory<u64>(), *const own = all_keys + blockIdx.x * sorted_in_block;
  for (Index i = threadIdx.x; i < sorted_in_block; i += block_threads) keys[i] = own[i];
  __syncthreads();
  for (Index run = first_run; run <= last_run; run *= 2) {
    for (Index gap = lesser(run, Index{sorted_in_block}) / 2; gap > 0; gap /= 2) {
      order_pair(keys, threadIdx.x, run, gap);
      __syncthreads();
    }
  }
  for (Index i = threadIdx.x; i < sorted_in_block; i += block_threads) own[i] = keys[i];
}

/// Sorts each of `count` arrays of `length` keys, which is a power of two.
void sort_each(const Context& context, u64* keys, Index count, Index length) {
  const Grid grid{count * length / sorted_in_block, block_threads, sorted_in_block * sizeof(u64)};
  launch(context, sort_in_block_kernel, grid, keys, Index{2}, sorted_in_block);
  for (Index run = 2 * sorted_in_block; run <= length; run *= 2) {
    for (Index gap = run / 2; gap >= sorted_in_block; gap /= 2)
      for_each_index(context, count * length / 2,
                     [=] __device__(Index pair) { order_pair(keys, pair, run, gap); });
    launch(context, sort_in_block_kernel, grid, keys, run, run);
  }
}

__global__ void __launch_bounds__(block_threads, 1)
    levels_of_sorted_kernel(const u64* all_keys, Index length, Levels levels) {
  const u64* const keys = all_keys + blockIdx.x * length;
  const Index first = blockIdx.x * levels.capacity;
  const auto starts_run = [&](Index i) {
    return keys[i] != no_key && (i == 0 || keys[i] != keys[i - 1]);
  };
  const Index size = block_compact(length, starts_run, [&](Index i, Index rank) {
    Index count = 1, step = 1;  // gallops to the end of the run
    const auto within = [&](Index n) { return i + n <= length && keys[i + n - 1] == keys[i]; };
    for (; within(count + step); step *= 2) count += step;
    for (; step > 0; step /= 2) count += within(count + step) ? step : 0;
    levels.values[first + rank] = value_of(keys[i]);
    levels.weights[first + rank] = static_cast<double>(count);
  });
  if (threadIdx.x == 0) levels.sizes[blockIdx.x] = size;
}

void sort_levels(const Context& context, ConstView images, ConstView mask, Levels levels) {
  Index length = sorted_in_block;
  while (length < images.pixels()) length *= 2;
  u64* const keys = context.scratch<u64>(images.count * length);
  for_each_index(context, images.count * length, [=] __device__(Index slot) {
    const Index i = slot / length, pixel = slot % length;
    const Extent at = position_of(pixel, images.shape);
    const bool exists = pixel < images.pixels() && is_inside(mask.image(i), at);
    const double value = exists ? read<double>(images.image(i), at) : 0;
    keys[slot] = exists && is_finite(value) ? key_of(value == 0 ? 0.0 : value) : no_key;
  });
  sort_each(context, keys, images.count, length);
  launch(context, levels_of_sorted_kernel, {images.count, block_threads, reduction_bytes}, keys,
         length, levels);
}

void count_levels(const Context& context, const ConstView& images, const ConstView& mask,
                  Levels levels) {
  const int bins = 1 << 8 * size_of(images.dtype),
            lowest = images.dtype == DType::i16 ? -bins / 2 : 0;
  u32* const histograms = context.scratch<u32>(images.count * bins);
  fill_bytes(context, histograms, images.count * bins);
  const Stretches stretches(images, 32768);
  launch(context, histogram_kernel,
         {stretches.count, block_threads, lesser(bins, shared_bins) * Index{sizeof(u32)}}, images,
         mask, stretches, lowest, bins, histograms);
  launch(context, levels_of_histogram_kernel, {images.count, block_threads, reduction_bytes},
         histograms, lowest, bins, levels);
}

}  // namespace

Levels find_levels(const Context& context, const ConstView& images, const ConstView& mask) {
  const Index capacity = level_capacity(images);
  const Levels levels{capacity, context.scratch<Index>(images.count),
                      context.scratch<double>(images.count * capacity),
                      context.scratch<double>(images.count * capacity)};
  if (size_of(images.dtype) <= 2) count_levels(context, images, mask, levels);
  else sort_levels(context, images, mask, levels);
  return levels;
}

}  // namespace lk::cuda
