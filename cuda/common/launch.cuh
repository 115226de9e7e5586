// Launches and copies on the caller's stream. Every CUDA error becomes an exception.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "launchers.hpp"
#include "shared/pixel.hpp"

namespace lk::cuda {

inline constexpr int warp_size = 32, block_threads = 256, block_warps = block_threads / warp_size;
inline constexpr Index most_shared_bytes = 48 << 10;
/// A batch that would need more scratch than this goes through in parts.
#ifndef LK_SCRATCH_BUDGET
#define LK_SCRATCH_BUDGET (1 << 30)
#endif
inline constexpr Index scratch_budget = LK_SCRATCH_BUDGET;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that it is not reported again for the next call
  throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(status));
}

/// Kernels are declared with `__launch_bounds__(threads, 1)`. Without the 1, ptxas spills a few
/// registers to reach the next step of occupancy.
struct Grid {
  Index blocks;
  int threads = block_threads;
  Index shared_bytes = 0;
};

/// Grids have one dimension, whose limit is 2^31 - 1 where the others' is 65,535.
template <class... Params, class... Args>
void launch(const Context& context, void (*kernel)(Params...), Grid grid, const Args&... args) {
  if (grid.blocks >= Index{1} << 31)
    throw std::invalid_argument("the batch is too large; split it");
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = static_cast<cudaStream_t>(context.stream);
  check(cudaLaunchKernelEx(&config, kernel, args...));
}

template <class T>
void fill_bytes(const Context& context, T* data, Index count, int byte = 0) {
  check(cudaMemsetAsync(data, byte, count * sizeof(T), static_cast<cudaStream_t>(context.stream)));
}

/// A copy in device memory of a few values. The copy from pageable memory is staged before it
/// returns.
template <class T>
const T* upload(const Context& context, const std::vector<T>& values) {
  T* const copy = context.scratch<T>(std::ssize(values));
  check(cudaMemcpyAsync(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                        static_cast<cudaStream_t>(context.stream)));
  return copy;
}

/// Waits for the stream, and reads one flag.
inline bool read_flag(const Context& context, const int* flag) {
  int value = 0;
  const auto stream = static_cast<cudaStream_t>(context.stream);
  check(cudaMemcpyAsync(&value, flag, sizeof value, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return value != 0;
}

/// Images `first` to `first + count` of a batch.
template <class V>
V part_of(V batch, Index first, Index count) {
  batch.data += first * batch.image_stride;
  batch.count = count;
  return batch;
}

/// Gives the same scratch to each of several rounds, which must ask for it in the same order, and
/// for no more than the first did.
class ReusedScratch {
 public:
  explicit ReusedScratch(const Context& context) : context_(context) {}

  Context again() {
    next_ = 0;
    return {context_.stream, [this](Index bytes) {
              if (next_ == blocks_.size()) blocks_.push_back(context_.allocate(bytes));
              return blocks_[next_++];
            }};
  }

 private:
  const Context& context_;
  std::vector<std::byte*> blocks_;
  std::size_t next_ = 0;
};

/// Calls `body(context, first, count)` on parts of a batch whose scratch fits the budget.
template <class Body>
void for_each_part(const Context& context, Index images, Index bytes_per_image, const Body& body) {
  const Index size = clamped<Index>(scratch_budget / bytes_per_image, 1, images);
  ReusedScratch reused(context);
  for (Index first = 0; first < images; first += size)
    body(reused.again(), first, lesser(size, images - first));
}

/// Dense scratch images with the count, channels and shape of `like`.
inline View scratch_like(const Context& context, const ConstView& like, DType dtype) {
  const Index item = size_of(dtype), channel_bytes = like.pixels() * item,
              image_bytes = like.channels * channel_bytes;
  return {.data = context.allocate(like.count * image_bytes),
          .dtype = dtype,
          .ndim = like.ndim,
          .count = like.count,
          .channels = like.channels,
          .shape = like.shape,
          .image_stride = image_bytes,
          .channel_stride = channel_bytes,
          .stride = {like.shape.y * like.shape.x * item, like.shape.x * item, item}};
}

}  // namespace lk::cuda
