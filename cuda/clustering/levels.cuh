// The distinct grey levels of each image, in device memory.
#pragma once

#include "common/block.cuh"

namespace lk::cuda {

/// Image i has `sizes[i]` levels, in rising order from `values + i * capacity`.
struct Levels {
  Index capacity;
  Index* sizes;
  double *values, *weights;
};

/// The most levels that one of these images can have.
inline Index level_capacity(const ConstView& images) {
  return lesser(images.pixels(), size_of(images.dtype) <= 2 ? Index{1} << 8 * size_of(images.dtype)
                                                            : images.pixels());
}

/// At most this much scratch is taken for each image.
inline Index level_bytes(const ConstView& images) {
  return 32 * level_capacity(images) + (size_of(images.dtype) == 2 ? 4 << 16 : 4 << 10);
}

/// Integers are counted in a histogram, and floats are sorted.
Levels find_levels(const Context& context, const ConstView& images, const ConstView& mask);

}  // namespace lk::cuda
