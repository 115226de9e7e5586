// The Haar transform of one block, which the CPU and CUDA kernels share.
#pragma once

#include "shared/pixel.hpp"

namespace lk {

/// Turns the 2^Dims pixels of a block, in raster order, into its bands. It is its own inverse.
template <int Dims, class T, class V, int Size = 1 << Dims>
LK_SHARED_INLINE void haar_butterflies(V* block) {
  for (int axis = 1; axis < Size; axis *= 2) {
    for (int i = 0; i < Size; ++i) {
      if (i & axis) continue;
      const V first = block[i], second = block[i + axis];
      block[i] = first + second;
      block[i + axis] = first - second;
    }
  }
  for (int i = 0; i < Size; ++i) block[i] = block[i] * T(Dims == 2 ? 0.5 : 0.35355339059327373);
}

}  // namespace lk
