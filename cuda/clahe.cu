#include "common/block.cuh"
#include "shared/clahe.hpp"

namespace lk::cuda {
namespace {

/// One block for each tile.
__global__ void __launch_bounds__(clahe_bins)
    fit_curves_kernel(ConstView images, Table<const double> ranges, Extent tiles, Extent size,
                      double clip_limit, u8* curves) {
  u32* const counts = shared_memory<u32>();
  const Index i = blockIdx.x / volume(tiles);
  const Extent tile = position_of(blockIdx.x % volume(tiles), tiles);
  const Bounds range = Bounds::of(ranges.data, i);
  const Quantizer quantizer = clahe_quantizer(range.low, range.high);
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (Index p = threadIdx.x; p < volume(size); p += clahe_bins) {
    const Extent in = position_of(p, size),
                 at{tile.z * size.z + in.z, tile.y * size.y + in.y, tile.x * size.x + in.x};
    const u16 bin = quantizer(read<double>(images.image(i), at, Border::mirror));
    if (bin != no_level) atomicAdd(counts + bin, 1u);
  }
  __syncthreads();
  if (threadIdx.x == 0) clahe_curve(counts, clip_limit, curves + Index{blockIdx.x} * clahe_bins);
}

template <class T>
void apply_curves(const Context& context, ConstView image, View out, Table<const double> ranges,
                  Extent tiles, Extent size, const u8* curves) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const auto [low, high] = Bounds::of(ranges.data, i);
    const T value = read<T>(image.image(i), at);
    const u16 bin = clahe_quantizer(low, high)(value);
    if (bin == no_level) return write(out.image(i), at, value);
    const TilePair deep(at.z, size.z, tiles.z), down(at.y, size.y, tiles.y),
        across(at.x, size.x, tiles.x);
    const auto in_plane = [&](Index z) {
      const auto curve = [&](Index y, Index x) -> u32 {
        return curves[(((i * tiles.z + z) * tiles.y + y) * tiles.x + x) * clahe_bins + bin];
      };
      const u32 four = curve(down.first, across.first) | curve(down.first, across.second) << 8 |
                       curve(down.second, across.first) << 16 |
                       curve(down.second, across.second) << 24;
      return blend_corners(four, static_cast<T>(across.share), static_cast<T>(down.share));
    };
    T blended = in_plane(deep.first);
    if (tiles.z > 1) blended += (in_plane(deep.second) - blended) * static_cast<T>(deep.share);
    write(out.image(i), at, static_cast<T>(low) + blended * static_cast<T>((high - low) / 255));
  });
}

}  // namespace

void clahe(const Context& context, const ConstView& image, const View& out,
           Table<const double> ranges, double clip_limit, Extent tiles) {
  tiles.z = greater<Index>(tiles.z, 1);
  const Extent size = clahe_tile_size(image, tiles);
  const Index count = image.count * volume(tiles);
  u8* const curves = context.scratch<u8>(count * clahe_bins);
  launch(context, fit_curves_kernel, {count, clahe_bins, clahe_bins * sizeof(u32)}, image, ranges,
         tiles, size, clip_limit, curves);
  (image.dtype == DType::f64 ? apply_curves<double> : apply_curves<float>)(context, image, out,
                                                                           ranges, tiles, size,
                                                                           curves);
}

}  // namespace lk::cuda
