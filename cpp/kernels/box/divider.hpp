// Turns the sum over a box into its mean.
#pragma once

#include "simd/primitives.hpp"

namespace lk::LK_ISA {

/// Sums of bytes stay below 2^15, and can be divided exactly by one 16-bit multiplication.
inline constexpr Index largest_area_in_16_bits = 127;
/// Up to here, one float product rounds every sum of 16-bit values to the right mean.
inline constexpr Index largest_area_exact_in_floats = 107;
/// Sums of 16-bit values fit an int32.
inline constexpr Index largest_area_in_32_bits = 32767;

/// A function that divides sums by `area`. Integers round to nearest; an odd area leaves no ties.
/// It is static so that the loops made for it are inlined.
template <class T>
static auto divider(Index area) {
  const Vec<T> divisor(static_cast<T>(area)), half(static_cast<T>(area / 2));
  if constexpr (std::is_same_v<T, u16>) {
    const int shift = std::bit_width(static_cast<u32>(area)) - 1;
    const Vec<u16> inverse(static_cast<u16>((Index{1} << (16 + shift)) / area + 1));
    return [=](Vec<T> sum) LK_LAMBDA { return multiply_high(sum + half, inverse) >> shift; };
  } else if constexpr (std::is_same_v<T, i32>) {
    const Vec<float> inverse(1 / static_cast<float>(area));
    return [=](Vec<T> sum) LK_LAMBDA {
      const Vec<T> guess = xsimd::nearbyint_as_int(xsimd::to_float(sum) * inverse);
      if (area <= largest_area_exact_in_floats) return guess;
      const Vec<T> rest = sum - guess * divisor;
      return guess - ((half - rest) >> 31) + ((half + rest) >> 31);
    };
  } else {
    return [=](Vec<T> sum) LK_LAMBDA { return sum / divisor; };
  }
}

}  // namespace lk::LK_ISA
