// The bilateral filter. A tap costs one shared load, four arithmetic steps and one exponential, so
// the special-function units set the pace. A thread filters four rows, which share its loop work.
#include "common/block.cuh"
#include "shared/weights.hpp"

namespace lk::cuda {
namespace {

constexpr int tile_side = 32, rows_per_thread = tile_side / block_warps;

__device__ __forceinline__ double power_of_two(double t) { return exp2(t); }
__device__ __forceinline__ float power_of_two(float t) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(t));
  return t;
#else
  return exp2f(t);
#endif
}

/// The taps of one row of the ellipsoid.
template <class T>
struct TapRow {
  int dz, dy, reach;
  T exponent;
};

template <class T>
struct Footprint {
  const TapRow<T>* rows;
  int count;
  Extent radius;
  T per_square;  ///< the exponent of a step dx is this times dx squared
  Border border;
};

template <class T>
Footprint<T> footprint_of(const Context& context, Axes<double> sigma, Extent radius,
                          Border border) {
  std::vector<TapRow<T>> rows;
  for (int dz = -static_cast<int>(radius.z); dz <= radius.z; ++dz)
    for (int dy = -static_cast<int>(radius.y); dy <= radius.y; ++dy)
      if (const Index reach = ellipsoid_reach(as_real(radius), dz, dy); reach >= 0)
        rows.push_back(
            {dz, dy, static_cast<int>(reach), static_cast<T>(spatial_exponent(sigma, dz, dy, 0))});
  return {upload(context, rows), static_cast<int>(rows.size()), radius,
          static_cast<T>(spatial_exponent(sigma, 0, 0, 1)), border};
}

/// Values in the unit in which a difference d has weight 2^-(d d), saturating short of overflow.
template <class T>
__device__ __forceinline__ T scaled(T value, T factor) {
  constexpr T limit = sizeof(T) == 4 ? 8e37 : 4e307;
  return clamped(value * factor, -limit, limit) + (value - value);
}

template <class T>
__global__ void __launch_bounds__(block_threads, 1)
    gray_bilateral_kernel(ConstView images, View outputs, Tiling tiling,
                          Table<const double> sigma_range, Footprint<T> footprint) {
  T* const tile = shared_memory<T>();
  const ConstView image = images.image(tiling.image());
  const Extent corner = tiling.corner();
  const T factor = range_factor<T>(sigma_range[tiling.image()]);
  const int rx = static_cast<int>(footprint.radius.x), ry = static_cast<int>(footprint.radius.y),
            span = tile_side + 2 * rx;
  const int column = threadIdx.x % tile_side, first_row = threadIdx.x / tile_side * rows_per_thread;
  const auto position = [&](int row) {
    return Extent{corner.z, corner.y + first_row + row, corner.x + column};
  };
  const auto exists = [&](int row) {
    return position(row).y < image.shape.y && position(row).x < image.shape.x;
  };

  T centre[rows_per_thread], sum[rows_per_thread], total[rows_per_thread];
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
    centre[r] = exists(r) ? scaled(read<T>(image, position(r)), factor) : 0;
    sum[r] = total[r] = 0;
  }

  for (int t = 0; t < footprint.count; ++t) {
    const TapRow<T> taps = footprint.rows[t];
    if (t == 0 || taps.dz != footprint.rows[t - 1].dz) {
      if (t > 0) __syncthreads();
      for (int i = threadIdx.x; i < span * (tile_side + 2 * ry); i += block_threads)
        tile[i] = scaled(
            read<T>(image, {corner.z + taps.dz, corner.y + i / span - ry, corner.x + i % span - rx},
                    footprint.border),
            factor);
      __syncthreads();
    }
    const T* const line = tile + (first_row + ry + taps.dy) * span + column + rx;
    T step = static_cast<T>(-taps.reach);
    for (int dx = -taps.reach; dx <= taps.reach; ++dx, ++step) {
      const T spatial = taps.exponent + step * step * footprint.per_square;
#pragma unroll
      for (int r = 0; r < rows_per_thread; ++r) {
        const T difference = line[r * span + dx] - centre[r],
                weight = power_of_two(spatial - difference * difference);
        sum[r] += weight * difference;
        total[r] += weight;
      }
    }
  }
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r)
    if (exists(r))
      write(outputs.image(tiling.image()), position(r),
            read<T>(image, position(r)) + sum[r] / total[r] / factor);
}

/// Several channels, or a window too wide for shared memory.
template <class T, int MostChannels>
void filter_from_global(const Context& context, ConstView image, View out,
                        Table<const double> sigma_range, Footprint<T> footprint) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const T factor = range_factor<T>(sigma_range[i]);
    const auto each_channel = [&](const auto& body) {
#pragma unroll
      for (int c = 0; c < MostChannels; ++c)
        if (c < image.channels) body(c, image.image(i).channel(c));
    };
    T centre[MostChannels], sum[MostChannels], difference[MostChannels], total = 0;
    each_channel([&](int c, const ConstView& own) {
      centre[c] = scaled(read<T>(own, at), factor);
      sum[c] = 0;
    });
    for (int t = 0; t < footprint.count; ++t) {
      const TapRow<T> taps = footprint.rows[t];
      for (int dx = -taps.reach; dx <= taps.reach; ++dx) {
        Extent source{at.z + taps.dz, at.y + taps.dy, at.x + dx};
        const bool exists = resolve(source, image.shape, footprint.border);
        T exponent = taps.exponent + static_cast<T>(dx * dx) * footprint.per_square;
        each_channel([&](int c, const ConstView& own) {
          difference[c] = (exists ? scaled(read<T>(own, source), factor) : 0) - centre[c];
          exponent -= difference[c] * difference[c];
        });
        const T weight = power_of_two(exponent);
        each_channel([&](int c, const ConstView&) { sum[c] += weight * difference[c]; });
        total += weight;
      }
    }
    each_channel([&](int c, const ConstView& own) {
      write(out.image(i).channel(c), at, read<T>(own, at) + sum[c] / total / factor);
    });
  });
}

template <class T>
void filter(const Context& context, const ConstView& image, const View& out,
            Table<const double> sigma_range, Axes<double> sigma, Extent radius, Border border) {
  const Footprint<T> footprint = footprint_of<T>(context, sigma, radius, border);
  const Index shared_bytes = (tile_side + 2 * radius.y) * (tile_side + 2 * radius.x) * sizeof(T);
  if (image.channels > 4)
    return filter_from_global<T, max_bilateral_channels>(context, image, out, sigma_range,
                                                         footprint);
  if (image.channels > 1 || shared_bytes > most_shared_bytes)
    return filter_from_global<T, 4>(context, image, out, sigma_range, footprint);
  const Tiling tiling(image, {1, tile_side, tile_side});
  launch(context, gray_bilateral_kernel<T>, {tiling.count, block_threads, shared_bytes}, image, out,
         tiling, sigma_range, footprint);
}

}  // namespace

void bilateral_filter(const Context& context, const ConstChannelView& image, const ChannelView& out,
                      Table<const double> sigma_range, Axes<double> sigma, Extent radius,
                      Border border) {
  (image.dtype == DType::f64 ? filter<double> : filter<float>)(context, image, out, sigma_range,
                                                               sigma, radius, border);
}

}  // namespace lk::cuda
