// Batcher's networks, which sort each lane across an array of vectors. The compiler drops the
// comparisons whose results go unused.
#pragma once

#include "simd/vec.hpp"

namespace lk::LK_ISA {

/// `Count` of the values, from `First` on and `Step` apart.
template <int First, int Count, int Step = 1, class V, std::size_t N>
LK_INLINE std::array<V, Count> picked(const std::array<V, N>& values) {
  return [&]<int... I>(std::integer_sequence<int, I...>) LK_LAMBDA {
    return std::array<V, Count>{values[First + Step * I]...};
  }(std::make_integer_sequence<int, Count>{});
}

template <class V, std::size_t N, std::size_t M>
LK_INLINE std::array<V, N + M> merged(const std::array<V, N>& a, const std::array<V, M>& b) {
  if constexpr (N == 0) return b;
  else if constexpr (M == 0) return a;
  else if constexpr (N + M == 2) return {xsimd::min(a[0], b[0]), xsimd::max(a[0], b[0])};
  else {
    const auto even = merged(picked<0, (N + 1) / 2, 2>(a), picked<0, (M + 1) / 2, 2>(b));
    const auto odd = merged(picked<1, N / 2, 2>(a), picked<1, M / 2, 2>(b));
    const auto at = [&]<std::size_t I>() LK_LAMBDA {
      constexpr std::size_t e = (I + 1) / 2;  // even[e] is compared with odd[e - 1]
      if constexpr (I == 0 || e > N / 2 + M / 2) return even[e];
      else if constexpr (e == (N + 1) / 2 + (M + 1) / 2) return odd[e - 1];
      else if constexpr (I % 2) return xsimd::min(even[e], odd[e - 1]);
      else return xsimd::max(even[e], odd[e - 1]);
    };
    return [&]<std::size_t... I>(std::index_sequence<I...>) LK_LAMBDA {
      return std::array<V, N + M>{at.template operator()<I>()...};
    }(std::make_index_sequence<N + M>{});
  }
}

template <class V, std::size_t N>
LK_INLINE std::array<V, N> sorted(const std::array<V, N>& values) {
  if constexpr (N == 1) return values;
  else return merged(sorted(picked<0, N / 2>(values)), sorted(picked<N / 2, N - N / 2>(values)));
}

}  // namespace lk::LK_ISA
