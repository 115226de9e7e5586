// Pixels of any dtype, and the kernels that visit each of them.
#pragma once

#include <cstring>

#include "common/launch.cuh"

namespace lk::cuda {

/// Calls `body(T{})` for the type that `dtype` names. The branch is the same for a whole grid.
template <class Body>
__device__ __forceinline__ void with_type(DType dtype, const Body& body) {
  switch (dtype) {
    case DType::u8: return body(u8{});
    case DType::u16: return body(u16{});
    case DType::i16: return body(i16{});
    case DType::i32: return body(i32{});
    case DType::f32: return body(float{});
    default: return body(double{});
  }
}

template <class W>
__device__ __forceinline__ W read(const ConstView& image, Extent at) {
  W value{};
  with_type(image.dtype,
            [&](auto type) { value = static_cast<W>(image.at<decltype(type)>(at.z, at.y, at.x)); });
  return value;
}

template <class W>
__device__ __forceinline__ void write(const View& image, Extent at, W value) {
  with_type(image.dtype, [&](auto type) {
    image.at<decltype(type)>(at.z, at.y, at.x) = pixel_cast<decltype(type)>(value);
  });
}

/// Moves a position that may lie beyond the image to its source. False if it has none.
__device__ __forceinline__ bool resolve(Extent& at, Extent shape, Border border) {
  at = {border_source(at.z, shape.z, border), border_source(at.y, shape.y, border),
        border_source(at.x, shape.x, border)};
  return (at.z | at.y | at.x) >= 0;
}

template <class W>
__device__ __forceinline__ W read(const ConstView& image, Extent at, Border border) {
  return resolve(at, image.shape, border) ? read<W>(image, at) : W{};
}

__device__ __forceinline__ bool is_inside(const ConstView& mask, Extent at) {
  return !mask || mask.at<u8>(at.z, at.y, at.x) != 0;
}

/// The position of the pixel with this raster index, which is below 2^32.
__device__ __forceinline__ Extent position_of(Index index, Extent shape) {
  const u32 row = static_cast<u32>(index) / static_cast<u32>(shape.x),
            z = row / static_cast<u32>(shape.y);
  return {z, row - z * shape.y, index - row * shape.x};
}

/// An integer that sorts as the value does. NaN sorts last.
__device__ __forceinline__ u64 key_of(double value) {
  u64 bits;
  memcpy(&bits, &value, sizeof bits);
  return value != value ? ~u64{0} : bits >> 63 ? ~bits : bits | u64{1} << 63;
}

__device__ __forceinline__ double value_of(u64 key) {
  const u64 bits = key >> 63 ? key & ~(u64{1} << 63) : ~key;
  double value;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

/// A batch cut into boxes, one for each block.
struct Tiling {
  Tiling(const ConstView& batch, Extent tile_size)
      : size(tile_size),
        cuts{ceil_div(batch.shape.z, size.z), ceil_div(batch.shape.y, size.y),
             ceil_div(batch.shape.x, size.x)},
        count(batch.count * volume(cuts)) {}

  __device__ __forceinline__ Index image() const {
    return blockIdx.x / static_cast<u32>(volume(cuts));
  }
  __device__ __forceinline__ Extent corner() const {
    const Extent tile = position_of(blockIdx.x % static_cast<u32>(volume(cuts)), cuts);
    return {tile.z * size.z, tile.y * size.y, tile.x * size.x};
  }

  Extent size, cuts;
  Index count;
};

template <class Body>
__global__ void __launch_bounds__(block_threads, 1)
    each_pixel_kernel(Tiling tiling, Extent shape, Body body) {
  const Index image = tiling.image();
  const Extent corner = tiling.corner();
  const u32 width = static_cast<u32>(tiling.size.x);
  const Index x = corner.x + threadIdx.x % width, end = lesser(corner.y + tiling.size.y, shape.y);
  if (x >= shape.x) return;
  for (Index y = corner.y + threadIdx.x / width; y < end; y += block_threads / width)
    body(image, Extent{corner.z, y, x});
}

/// Calls `body(image, position)` on the device for each pixel of a batch.
template <class Body>
void for_each_pixel(const Context& context, const ConstView& batch, const Body& body) {
  constexpr Index pixels_per_thread = 4;
  Index width = 1;
  while (width < lesser<Index>(batch.shape.x, 64)) width *= 2;
  const Tiling tiling(batch, {1, pixels_per_thread * block_threads / width, width});
  launch(context, each_pixel_kernel<Body>, {tiling.count}, tiling, batch.shape, body);
}

template <class Body>
__global__ void __launch_bounds__(block_threads, 1) each_index_kernel(Index count, Body body) {
  const Index index = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (index < count) body(index);
}

template <class Body>
void for_each_index(const Context& context, Index count, const Body& body) {
  launch(context, each_index_kernel<Body>, {ceil_div(count, block_threads)}, count, body);
}

/// Each image cut into stretches of raster order, one for each block. The cuts depend on the size
/// of an image alone, so float sums are the same in any batch.
struct Stretches {
  Stretches(const ConstView& batch, Index least_length, Index most_per_image = 256)
      : pixels(batch.pixels()),
        length(round_up(greater(least_length, ceil_div(pixels, most_per_image)), block_threads)),
        per_image(ceil_div(pixels, length)),
        count(batch.count * per_image) {}

  __device__ __forceinline__ Index image() const {
    return blockIdx.x / static_cast<u32>(per_image);
  }
  __device__ __forceinline__ Index begin() const {
    return blockIdx.x % static_cast<u32>(per_image) * length;
  }
  __device__ __forceinline__ Index end() const { return lesser(begin() + length, pixels); }

  /// Calls `body(value)` for this thread's share of the finite values inside the mask.
  template <class Body>
  __device__ __forceinline__ void for_each_sample(const ConstView& images, const ConstView& masks,
                                                  const Body& body) const {
    const ConstView own = images.image(image()), mask = masks.image(image());
    with_type(own.dtype, [&](auto type) {
      for (Index i = begin() + threadIdx.x, last = end(); i < last; i += block_threads) {
        const Extent at = position_of(i, own.shape);
        const auto value = own.at<decltype(type)>(at.z, at.y, at.x);
        if (is_finite(value) && is_inside(mask, at)) body(value);
      }
    });
  }

  Index pixels, length, per_image, count;
};

}  // namespace lk::cuda
