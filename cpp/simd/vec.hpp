// Vectors of the instruction set that this file is compiled for. LK_ISA names its namespace.
#pragma once

#include "shared/pixel.hpp"
#include "simd/system.hpp"

#define LK_INLINE inline __attribute__((always_inline))
#define LK_LAMBDA __attribute__((always_inline))

namespace lk::LK_ISA {

template <class T>
using Vec = xsimd::batch<T>;
template <class T>
using Flags = xsimd::batch_bool<T>;
template <class T>
inline constexpr Index lanes = Vec<T>::size;

template <class T>
LK_INLINE Vec<T> load(const T* from) {
  return Vec<T>::load_unaligned(from);
}
template <class T>
LK_INLINE void store(T* to, Vec<T> value) {
  value.store_unaligned(to);
}

/// Hides where a vector came from, so that the compiler neither loads it again for each use nor
/// turns a short loop into memmove.
template <class T>
LK_INLINE Vec<T> opaque(Vec<T> value) {
#if defined(__SSE2__)
  asm("" : "+v"(value.data));
#endif
  return value;
}

/// 0, 1, 2, ...
template <class T>
LK_INLINE Vec<T> lane_indices() {
  T indices[lanes<T>];
  for (Index i = 0; i < lanes<T>; ++i) indices[i] = static_cast<T>(i);
  return load(indices);
}

/// Calls `body(i)` with i = 0..N-1 as compile-time constants.
template <int N, class Body>
LK_INLINE void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) LK_LAMBDA {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, N>{});
}

/// Calls `body(value)` with `value` as a constant if it lies in First..Last; false otherwise.
template <int First, int Last, class Body>
LK_INLINE bool with_constant(Index value, const Body& body) {
  const auto call_if_equal = [&](auto constant) LK_LAMBDA {
    if (value != constant) return false;
    body(constant);
    return true;
  };
  return [&]<int... I>(std::integer_sequence<int, I...>) LK_LAMBDA {
    return (call_if_equal(std::integral_constant<int, First + I>{}) || ...);
  }(std::make_integer_sequence<int, Last - First + 1>{});
}

/// Calls `body(x)` at steps of Step that cover 0..n. The last step moves back to end at n, so no
/// pixel takes a scalar path; if n is less than one step, the buffers must have room for it.
template <Index Step, class Body>
LK_INLINE void for_each_step(Index n, const Body& body) {
  const Index last = greater<Index>(n - Step, 0);
  for (Index x = 0; x < last; x += Step) body(x);
  body(last);
}

/// The sum of the lanes in double precision.
template <class T>
LK_INLINE double lane_sum(Vec<T> value) {
  if constexpr (std::is_same_v<T, double>) {
    return xsimd::reduce_add(value);
  } else {
    const auto halves = xsimd::widen(value);
    return xsimd::reduce_add(halves[0] + halves[1]);
  }
}

/// While one lives, results too small to be normal become zero; they are slow on many processors.
class FlushTinyResults {
#if defined(__SSE2__)
 public:
  FlushTinyResults() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushTinyResults() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
 public:
  FlushTinyResults() {}
#endif
};

}  // namespace lk::LK_ISA
