#include "texture/counts.cuh"

namespace lk::cuda {
namespace {

constexpr Index stretch_length = 32768;

/// A block counts one offset over one stretch, in shared memory if the matrix fits there.
__global__ void __launch_bounds__(block_threads, 1)
    count_pairs_kernel(ConstView all_levels, Stretches stretches, const Extent* offsets,
                       Index offset_count, int size, bool in_shared, bool symmetric, bool merged,
                       i64* all_counts) {
  const Index slot = stretches.image(), image = slot / offset_count;
  const Extent offset = offsets[slot % offset_count], shape = all_levels.shape;
  const u16* const levels = &all_levels.image(image).at<u16>(0, 0);
  const Index apart = (offset.z * shape.y + offset.y) * shape.x + offset.x;
  i64* const counts = all_counts + (merged ? image : slot) * size * size;
  u32* const near = shared_memory<u32>();
  const auto publish = [&](int cell, u32 count) {
    atomicAdd(atomic_word(counts + cell), count);
    if (symmetric) atomicAdd(atomic_word(counts + cell % size * size + cell / size), count);
  };
  for (int cell = threadIdx.x; in_shared && cell < size * size; cell += block_threads)
    near[cell] = 0;
  __syncthreads();

  // A thread merges its repeats, so that a flat background does not queue on one counter.
  int pending = 0;
  u32 repeats = 0;
  const auto flush = [&] {
    if (repeats == 0) return;
    if (in_shared) atomicAdd(near + pending, repeats);
    else publish(pending, repeats);
  };
  for (Index pixel = stretches.begin() + threadIdx.x, end = stretches.end(); pixel < end;
       pixel += block_threads) {
    const Extent at = position_of(pixel, shape);
    Extent other{at.z + offset.z, at.y + offset.y, at.x + offset.x};
    if (!resolve(other, shape, Border::constant)) continue;
    const int a = levels[pixel], b = levels[pixel + apart];
    if (a == no_level || b == no_level) continue;
    if (a * size + b != pending) {
      flush();
      pending = a * size + b;
      repeats = 0;
    }
    ++repeats;
  }
  flush();
  __syncthreads();
  for (int cell = threadIdx.x; in_shared && cell < size * size; cell += block_threads)
    if (near[cell]) publish(cell, near[cell]);
}

}  // namespace

View quantize(const Context& context, ConstView image, ConstView mask, const double* bins,
              Extent halo, Border border) {
  ConstView like = image;
  like.shape = {image.shape.z + 2 * halo.z, image.shape.y + 2 * halo.y, image.shape.x + 2 * halo.x};
  const View levels = scratch_like(context, like, DType::u16);
  for_each_pixel(context, levels, [=] __device__(Index i, Extent at) {
    Extent source{at.z - halo.z, at.y - halo.y, at.x - halo.x};
    const bool counts = resolve(source, image.shape, border) && is_inside(mask.image(i), source);
    levels.image(i).at<u16>(at.z, at.y, at.x) =
        counts ? Quantizer::of({bins}, i)(read<double>(image.image(i), source)) : u16{no_level};
  });
  return levels;
}

void count_pairs(const Context& context, const ConstView& levels, const Pairing& pairing,
                 bool merged, i64* counts) {
  const Index offsets = std::ssize(pairing.offsets), cells = pairing.levels * pairing.levels;
  fill_bytes(context, counts, levels.count * (merged ? 1 : offsets) * cells);
  ConstView slots = levels;
  slots.count *= offsets;
  const Stretches stretches(slots, stretch_length);
  const bool in_shared = cells * Index{sizeof(u32)} <= most_shared_bytes;
  launch(context, count_pairs_kernel,
         {stretches.count, block_threads, in_shared ? cells * Index{sizeof(u32)} : 0}, levels,
         stretches, upload(context, pairing.offsets), offsets, static_cast<int>(pairing.levels),
         in_shared, pairing.symmetric, merged, counts);
}

void glcm(const Context& context, const ConstView& image, const ConstView& mask,
          const Pairing& pairing, Table<i64> out) {
  count_pairs(context, quantize(context, image, mask, pairing.bins.data), pairing, false, out.data);
}

}  // namespace lk::cuda
