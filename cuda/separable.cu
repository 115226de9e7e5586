// Mean and Gaussian filters. In a plane, a thread loads one column into registers and smooths it
// along y; the block then smooths along x from shared memory. Each pixel is read about 1.4 times,
// mostly from cache, and written once.
#include "common/block.cuh"
#include "shared/weights.hpp"

namespace lk::cuda {
namespace {

constexpr int tile_width = 128, tile_height = 16, tile_threads = tile_width + warp_size;
constexpr int largest_tiled_radius = 6;

template <class T, int R>
struct PlaneWeights {
  T y[R + 1], x[R + 1], divisor;
};

template <class T, int R>
__global__ void __launch_bounds__(tile_threads, 1)
    filter_planes_kernel(ConstView images, View outputs, Tiling tiling, PlaneWeights<T, R> weights,
                         Border border) {
  constexpr int span = tile_width + 2 * R;
  T* const columns = shared_memory<T>();
  const ConstView image = images.image(tiling.image());
  const View out = outputs.image(tiling.image());
  const Extent corner = tiling.corner();
  const int column = threadIdx.x;

  if (column < span) {
    T values[tile_height + 2 * R];
    const Index x = border_source(corner.x + column - R, image.shape.x, border);
    with_type(image.dtype, [&](auto type) {
      const bool interior = corner.y >= R && corner.y + tile_height + R <= image.shape.y;
      const std::byte* const top = image.address(corner.z, 0, x);
#pragma unroll
      for (int i = 0; i < tile_height + 2 * R; ++i) {
        const Index y =
            interior ? corner.y + i - R : border_source(corner.y + i - R, image.shape.y, border);
        values[i] = (x | y) < 0 ? T(0)
                                : static_cast<T>(*reinterpret_cast<const decltype(type)*>(
                                      top + y * image.stride.y));
      }
    });
#pragma unroll
    for (int row = 0; row < tile_height; ++row) {
      T sum = weights.y[0] * values[row + R];
#pragma unroll
      for (int i = 1; i <= R; ++i)
        sum += weights.y[i] * (values[row + R - i] + values[row + R + i]);
      columns[row * span + column] = sum;
    }
  }
  __syncthreads();

  if (column >= tile_width || corner.x + column >= out.shape.x) return;
  const int rows = static_cast<int>(lesser<Index>(tile_height, out.shape.y - corner.y));
  with_type(out.dtype, [&](auto type) {
    for (int row = 0; row < rows; ++row) {
      const T* const centre = columns + row * span + column + R;
      T sum = weights.x[0] * centre[0];
#pragma unroll
      for (int i = 1; i <= R; ++i) sum += weights.x[i] * (centre[-i] + centre[i]);
      if (weights.divisor != 1) sum /= weights.divisor;
      out.at<decltype(type)>(corner.z, corner.y + row, corner.x + column) =
          pixel_cast<decltype(type)>(sum);
    }
  });
}

template <class T>
struct Separable {
  Axes<std::vector<T>> weights;  ///< for offsets 0..radius
  T divisor;
  Border border;
};

template <class T, int R = 1>
void filter_planes(const Context& context, const ConstView& image, const View& out,
                   const Separable<T>& filter) {
  if constexpr (R < largest_tiled_radius)
    if (std::ssize(filter.weights.x) > R + 1)
      return filter_planes<T, R + 1>(context, image, out, filter);
  PlaneWeights<T, R> weights{{}, {}, filter.divisor};
  for (int i = 0; i <= R; ++i) {
    weights.y[i] = filter.weights.y[i];
    weights.x[i] = filter.weights.x[i];
  }
  const Tiling tiling(image, {1, tile_height, tile_width});
  const Grid grid{tiling.count, tile_threads,
                  tile_height * (tile_width + 2 * R) * Index{sizeof(T)}};
  launch(context, filter_planes_kernel<T, R>, grid, image, out, tiling, weights, filter.border);
}

/// One pass of any length along the axis `step`.
template <class T>
void filter_axis(const Context& context, ConstView image, View out, Extent step,
                 const std::vector<T>& kernel, T divisor, Border border) {
  const T* const weights = upload(context, kernel);
  const Index radius = std::ssize(kernel) - 1;
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const auto tap = [&](Index d) {
      return read<T>(image.image(i), {at.z + d * step.z, at.y + d * step.y, at.x + d * step.x},
                     border);
    };
    T sum = weights[0] * tap(0);
    for (Index d = 1; d <= radius; ++d) sum += weights[d] * (tap(-d) + tap(d));
    write(out.image(i), at, sum / divisor);
  });
}

template <class T>
void apply(const Context& context, ConstView image, const View& out, const Separable<T>& filter) {
  const auto pass = [&](Extent step, const std::vector<T>& kernel) {
    if (kernel.size() == 1) return;
    const View passed = scratch_like(context, image, dtype_of<T>());
    filter_axis<T>(context, image, passed, step, kernel, 1, filter.border);
    image = passed;
  };
  pass({1, 0, 0}, filter.weights.z);
  const std::size_t size = filter.weights.x.size();
  if (size == filter.weights.y.size() && size > 1 && size <= largest_tiled_radius + 1)
    return filter_planes<T>(context, image, out, filter);
  pass({0, 1, 0}, filter.weights.y);
  filter_axis<T>(context, image, out, {0, 0, 1}, filter.weights.x, filter.divisor, filter.border);
}

template <class T>
Separable<T> box(Extent radius, Border border) {
  const auto ones = [](Index r) { return std::vector<T>(r + 1, 1); };
  return {{ones(radius.z), ones(radius.y), ones(radius.x)},
          static_cast<T>(volume(window_of(radius))),
          border};
}

template <class T>
Separable<T> gaussian(Axes<double> sigma, Extent radius, Border border) {
  return {{gaussian_weights<T>(sigma.z, radius.z), gaussian_weights<T>(sigma.y, radius.y),
           gaussian_weights<T>(sigma.x, radius.x)},
          1,
          border};
}

}  // namespace

void box_filter(const Context& context, const ConstView& image, const View& out, Extent radius,
                Border border) {
  // Floats round every mean of 16-bit values rightly up to this area, and of bytes up to 256 times
  // it.
  constexpr Index exact_area = 127;
  const Index limit = image.dtype == DType::u8 ? 256 * exact_area : exact_area;
  if (image.dtype == DType::f64 || (image.dtype != DType::f32 && volume(window_of(radius)) > limit))
    apply(context, image, out, box<double>(radius, border));
  else apply(context, image, out, box<float>(radius, border));
}

void gaussian_filter(const Context& context, const ConstView& image, const View& out,
                     Axes<double> sigma, Extent radius, Border border) {
  if (image.dtype == DType::f64)
    apply(context, image, out, gaussian<double>(sigma, radius, border));
  else apply(context, image, out, gaussian<float>(sigma, radius, border));
}

}  // namespace lk::cuda
