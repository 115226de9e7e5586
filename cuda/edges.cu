// Gradient and Canny. Hysteresis is a union-find in which strong pixels start out joined to one
// shared root, so it takes two launches however long an edge is, and never asks the host.
#include "common/block.cuh"
#include "shared/gradient.hpp"

namespace lk::cuda {
namespace {

constexpr i32 strong_root = -1;

template <class T, int Dims, int Directions>
void write_gradient(const Context& context, ConstView image, GradientWeights<T> weights,
                    View magnitude, View components) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const auto near = [&](int dz, int dy, int dx) {
      return read<T>(image.image(i), {at.z + dz, at.y + dy, at.x + dx}, Border::mirror);
    };
    const auto component = [&](int axis) -> T& {
      return components.image(i).channel(axis).template at<T>(at.z, at.y, at.x);
    };
    const Axes<T> d = axis_differences<Dims, Directions, T>(near);
    magnitude.image(i).template at<T>(at.z, at.y, at.x) =
        std::sqrt(squared_magnitude<Dims, Directions>(d, weights, near));
    if (Dims == 3) component(0) = d.z * weights.slope.z;
    component(Dims - 2) = d.y * weights.slope.y;
    component(Dims - 1) = d.x * weights.slope.x;
  });
}

/// A tile of `depth` x `height` x 32 pixels, held with a rim of 2.
template <int Dims>
struct PeakTile {
  static constexpr int rim = 2, rim_z = Dims == 3 ? rim : 0;
  static constexpr int depth = Dims == 3 ? 2 : 1, height = Dims == 3 ? 8 : 32, width = 32;
  static constexpr int row = width + 2 * rim, plane = row * (height + 2 * rim),
                       cells = plane * (depth + 2 * rim_z);
};

/// Writes 1 to `candidates` at each peak above the low threshold, and gives it a parent.
template <class T, int Dims, int Directions>
__global__ void __launch_bounds__(block_threads, 1)
    find_peaks_kernel(ConstView smoothed, Tiling tiling, GradientWeights<T> weights,
                      Table<const double> thresholds, View candidates, i32* parents) {
  using Tile = PeakTile<Dims>;
  T *const values = shared_memory<T>(), *const squares = values + Tile::cells;
  const Index i = tiling.image();
  const Extent corner = tiling.corner(), shape = smoothed.shape;
  const CannyLevels<T> levels(Bounds::of(thresholds.data, i));
  const auto around = [&](int cell) {
    return [=](int dz, int dy, int dx) {
      return values[cell + dz * Tile::plane + dy * Tile::row + dx];
    };
  };
  // Calls `body(cell, position)` for the tile and `margin` pixels around it.
  const auto each_cell = [&](int margin, const auto& body) {
    const int deep = Dims == 3 ? margin : 0, width = Tile::width + 2 * margin,
              height = Tile::height + 2 * margin;
    for (int n = threadIdx.x; n < width * height * (Tile::depth + 2 * deep); n += block_threads) {
      const int z = n / (width * height) - deep, y = n / width % height - margin,
                x = n % width - margin;
      body((z + Tile::rim_z) * Tile::plane + (y + Tile::rim) * Tile::row + x + Tile::rim,
           Extent{corner.z + z, corner.y + y, corner.x + x});
    }
  };

  each_cell(2, [&](int cell, Extent at) {
    resolve(at, shape, Border::mirror);
    values[cell] = smoothed.image(i).at<T>(at.z, at.y, at.x) * levels.scale;
  });
  __syncthreads();
  each_cell(1, [&](int cell, Extent) {
    squares[cell] = squared_magnitude<Dims, Directions>(
        axis_differences<Dims, Directions, T>(around(cell)), weights, around(cell));
  });
  __syncthreads();
  each_cell(0, [&](int cell, Extent at) {
    if (at.z >= shape.z || at.y >= shape.y || at.x >= shape.x) return;
    const T own = squares[cell];
    bool peak = own > levels.low;
    if (peak) {
      const Axes<T> d = axis_differences<Dims, Directions, T>(around(cell));
      const T z = d.z * weights.heading.z, y = d.y * weights.heading.y, x = d.x * weights.heading.x;
      const T least = greater(std::abs(z), greater(std::abs(y), std::abs(x))) * T(sector_slope);
      const auto sign = [&](T along) { return along > least ? 1 : along < -least ? -1 : 0; };
      const int forward = std::abs(sign(z) * Tile::plane + sign(y) * Tile::row + sign(x)),
                step = forward ? forward : 1;
      peak = is_finite(own) && own > squares[cell - step] * T(tie_margin) &&
             own * T(tie_margin) >= squares[cell + step];
    }
    candidates.image(i).at<u8>(at.z, at.y, at.x) = peak;
    const Index index = (at.z * shape.y + at.y) * shape.x + at.x;
    if (peak)
      parents[i * volume(shape) + index] =
          own > levels.high ? strong_root : static_cast<i32>(index);
  });
}

/// A parent is always less than its child, so a path that others are shortening still ends.
__device__ i32 root_of(i32* parents, i32 pixel) {
  const volatile i32* const latest = parents;
  while (pixel != strong_root) {
    const i32 parent = latest[pixel];
    if (parent == pixel) break;
    const i32 grandparent = parent == strong_root ? parent : latest[parent];
    if (grandparent != parent) atomicMin(parents + pixel, grandparent);
    pixel = grandparent;
  }
  return pixel;
}

__device__ void unite(i32* parents, i32 a, i32 b) {
  while ((a = root_of(parents, a)) != (b = root_of(parents, b))) {
    const i32 high = greater(a, b), low = lesser(a, b);
    // If another thread got there first, go on from its choice.
    a = atomicMin(parents + high, low);
    b = low;
  }
}

void keep_connected_to_strong(const Context& context, View edges, i32* all_parents) {
  const Extent shape = edges.shape;
  for_each_pixel(context, edges, [=] __device__(Index i, Extent at) {
    if (!edges.image(i).at<u8>(at.z, at.y, at.x)) return;
    const auto index = [&](Extent p) {
      return static_cast<i32>((p.z * shape.y + p.y) * shape.x + p.x);
    };
    for (int n = edges.ndim == 3 ? 0 : 9; n < 13; ++n) {
      Extent other{at.z + n / 9 - 1, at.y + n / 3 % 3 - 1, at.x + n % 3 - 1};
      if (resolve(other, shape, Border::constant) &&
          edges.image(i).at<u8>(other.z, other.y, other.x))
        unite(all_parents + i * volume(shape), index(at), index(other));
    }
  });
  for_each_pixel(context, edges, [=] __device__(Index i, Extent at) {
    u8& edge = edges.image(i).at<u8>(at.z, at.y, at.x);
    if (edge)
      edge = root_of(all_parents + i * volume(shape),
                     static_cast<i32>((at.z * shape.y + at.y) * shape.x + at.x)) == strong_root;
  });
}

}  // namespace

void gradient(const Context& context, const ConstView& image, const GradientOperator& op,
              const View& magnitude, const ChannelView& components) {
  visit_operator(image, op, [&]<class T, int Dims, int Directions>() {
    write_gradient<T, Dims, Directions>(context, image, GradientWeights<T>(op, Dims), magnitude,
                                        components);
  });
}

void canny(const Context& context, const ConstView& image, Axes<double> sigma, Extent radius,
           const GradientOperator& op, Table<const double> thresholds, const View& out) {
  const View smoothed =
      scratch_like(context, image, image.dtype == DType::f64 ? DType::f64 : DType::f32);
  i32* const parents = context.scratch<i32>(image.count * image.pixels());
  gaussian_filter(context, image, smoothed, sigma, radius, Border::mirror);
  visit_operator(image, op, [&]<class T, int Dims, int Directions>() {
    using Tile = PeakTile<Dims>;
    const Tiling tiling(image, {Tile::depth, Tile::height, Tile::width});
    launch(context, find_peaks_kernel<T, Dims, Directions>,
           {tiling.count, block_threads, 2 * Tile::cells * Index{sizeof(T)}}, smoothed, tiling,
           GradientWeights<T>(op, Dims), thresholds, out, parents);
  });
  keep_connected_to_strong(context, out, parents);
}

}  // namespace lk::cuda
