// Clustering arithmetic that the CPU and CUDA kernels share.
#pragma once

#include <cmath>

#include "shared/pixel.hpp"
#include "shared/tables.hpp"

namespace lk {

/// A power of two that brings the span low..high near 1. Scaling by it is exact.
LK_SHARED inline double unit_scale(double low, double high) {
  int exponent = 0;
  std::frexp(high / 2 - low / 2, &exponent);
  return high > low ? std::ldexp(1.0, -clamped(exponent + 1, -1000, 1000)) : 1;
}

/// The sum of squares about the mean, from the sums of weights, values and squares.
template <class V>
LK_SHARED V scatter(V weight, V sum, V squares) {
  return squares - sum * sum / weight;
}

/// The threshold between two centres. It is below `upper` even if they are neighbouring doubles.
LK_SHARED inline double midpoint(double lower, double upper) {
  const double middle = lower / 2 + upper / 2;
  return middle < upper ? middle : lower;
}

/// The greatest T that is not above `value`, which lies in T's range.
template <class T>
LK_SHARED T round_down(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::floor(value));
  } else {
    const T rounded = static_cast<T>(value);
    return rounded > value ? std::nextafter(rounded, static_cast<T>(-INFINITY)) : rounded;
  }
}

/// Where K-means++ takes its `i`th sample from among `n` points. Golden-ratio steps cannot fall
/// into step with the rows of an image.
inline constexpr Index seeding_samples = 4096;
LK_SHARED constexpr Index sample_position(Index i, Index n) {
  if (n <= seeding_samples) return i;
  return static_cast<Index>((u64{static_cast<u32>(i * 2654435769)} * static_cast<u64>(n)) >> 32);
}

/// A point this close to its centre, as a squared share of the range, cannot found a new class.
inline constexpr double least_founding_distance = 1e-10;

}  // namespace lk
