// Per-pixel rules that the CPU and CUDA kernels share.
#pragma once

#include <cmath>
#include <stdexcept>

#include "lesionkit/view.hpp"

#define LK_SHARED_INLINE LK_SHARED inline __attribute__((always_inline))

namespace lk {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

template <class T>
LK_SHARED constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
LK_SHARED constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
LK_SHARED constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

LK_SHARED constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
LK_SHARED constexpr Index round_up(Index a, Index step) { return ceil_div(a, step) * step; }
LK_SHARED constexpr Index floor_mod(Index a, Index b) { return (a % b + b) % b; }

/// The floating type in which pixels of type T are worked on.
template <class T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
LK_SHARED constexpr bool is_finite(T value) {
  if constexpr (std::is_floating_point_v<T>) return value - value == 0;
  else return true;
}

/// Converts a value that fits To, rounding to nearest where To is an integer.
template <class To, class From>
LK_SHARED To pixel_cast(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>)
    return static_cast<To>(std::rint(value));
  else return static_cast<To>(value);
}

/// Where position `i` of an axis of `n` pixels takes its value from, or -1 for the constant.
LK_SHARED constexpr Index border_source(Index i, Index n, Border border) {
  if (i >= 0 && i < n) return i;
  if (border == Border::constant) return -1;
  if (border == Border::nearest || n == 1) return i < 0 ? 0 : n - 1;
  if (border == Border::wrap) return floor_mod(i, n);
  const Index repeats_edge = border == Border::reflect ? 1 : 0;
  const Index period = 2 * (n - 1 + repeats_edge);
  if (i < 0) i = -i - repeats_edge;
  if (i >= period) i %= period;
  return i < n ? i : period - repeats_edge - i;
}

/// Calls `body.template operator()<T>()` for the type among Ts that `dtype` names.
template <class... Ts, class Body>
void visit_among(DType dtype, Body&& body) {
  const auto visit_if_named = [&]<class T>() {
    if (dtype != dtype_of<T>()) return false;
    body.template operator()<T>();
    return true;
  };
  if (!(visit_if_named.template operator()<Ts>() || ...))
    throw std::invalid_argument("this kernel does not take that dtype");
}

template <class Body>
void visit_pixel(DType dtype, Body&& body) {
  visit_among<u8, u16, i16, float, double>(dtype, body);
}

template <class Body>
void visit_pixel_or_label(DType dtype, Body&& body) {
  visit_among<u8, u16, i16, i32, float, double>(dtype, body);
}

/// Calls `body` with the floating type that pixels of `dtype` are worked on in.
template <class Body>
void visit_real(DType dtype, Body&& body) {
  if (dtype == DType::f64) body.template operator()<double>();
  else body.template operator()<float>();
}

/// BT.601 luma. Integers round half up, exactly.
template <class T>
LK_SHARED constexpr T luma(T red, T green, T blue) {
  if constexpr (std::is_floating_point_v<T>) {
    return T(0.299) * red + T(0.587) * green + T(0.114) * blue;
  } else {
    constexpr i32 lift = std::is_signed_v<T> ? 32768 : 0;
    const u32 sum = static_cast<u32>(299 * red + 587 * green + 114 * blue + 500 + 1000 * lift);
    return static_cast<T>(static_cast<i32>(sum / 1000) - lift);
  }
}

}  // namespace lk
