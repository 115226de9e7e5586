// The operations that xsimd lacks or does slowly.
#pragma once

#include <cstring>

#include "simd/vec.hpp"

namespace lk::LK_ISA {

/// True if `slide` costs less than a load that straddles two cache lines.
template <class T>
inline constexpr bool slides_cheaply = sizeof(Vec<T>) == 64;

/// Lanes N.. of `low` followed by the first N lanes of `high`.
template <int N, class T>
LK_INLINE Vec<T> slide(Vec<T> low, Vec<T> high) {
  constexpr int bytes = N * sizeof(T);
  if constexpr (N == 0) return low;
  else if constexpr (N == lanes<T>) return high;
  else {
    const auto a = xsimd::bitwise_cast<u8>(low), b = xsimd::bitwise_cast<u8>(high);
#if defined(__AVX512F__)
    Vec<u8> result;
    if constexpr (bytes % 4 == 0) result = _mm512_alignr_epi32(b, a, bytes / 4);
    else if constexpr (bytes < 16)
      result = _mm512_alignr_epi8(_mm512_alignr_epi32(b, a, 4), a, bytes);
    else result = _mm512_alignr_epi8(b, _mm512_alignr_epi32(b, a, 12), bytes - 48);
    static_assert(bytes % 4 == 0 || bytes < 16 || bytes > 48);
#elif defined(__AVX2__)
    Vec<u8> result = _mm256_permute2x128_si256(a, b, 0x21);
    if constexpr (bytes < 16) result = _mm256_alignr_epi8(result, a, bytes);
    if constexpr (bytes > 16) result = _mm256_alignr_epi8(b, result, bytes - 16);
#else
    const Vec<u8> result = xsimd::slide_right<bytes>(a) | xsimd::slide_left<16 - bytes>(b);
#endif
    return xsimd::bitwise_cast<T>(result);
  }
}

/// Transposes the square of `lanes<T>` vectors at `rows`.
template <class T>
LK_INLINE void transpose(Vec<T>* rows) {
#if defined(__AVX512F__)
  // Each round interleaves the two halves of the square.
  using Bits = xsimd::as_integer_t<T>;
  constexpr int side = lanes<T>;
  const Vec<Bits> order = lane_indices<Bits>(), low = (order >> 1) + (order & 1) * side;
  const auto pick = [](Vec<T> a, Vec<Bits> index, Vec<T> b) LK_LAMBDA -> Vec<T> {
    if constexpr (sizeof(T) == 4) return _mm512_permutex2var_ps(a, index, b);
    else return _mm512_permutex2var_pd(a, index, b);
  };
  unrolled<std::countr_zero(unsigned{side})>([&](auto) LK_LAMBDA {
    Vec<T> mixed[side];
    unrolled<side>([&](auto i) LK_LAMBDA {
      mixed[i] = pick(rows[i / 2], low + i % 2 * side / 2, rows[i / 2 + side / 2]);
    });
    unrolled<side>([&](auto i) LK_LAMBDA { rows[i] = mixed[i]; });
  });
#else
  xsimd::transpose(rows, rows + lanes<T>);
#endif
}

/// One vector of W, from as many narrower integers.
template <class W, class T>
LK_INLINE Vec<W> load_widened(const T* from) {
#if defined(__AVX512F__)
  const auto half = [&] { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)); };
  if constexpr (sizeof(W) == 2) return _mm512_cvtepu8_epi16(half());
  else if constexpr (sizeof(T) == 1)
    return _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  else if constexpr (std::is_signed_v<T>) return _mm512_cvtepi16_epi32(half());
  else return _mm512_cvtepu16_epi32(half());
#elif defined(__AVX2__)
  const auto half = [&] { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)); };
  if constexpr (sizeof(W) == 2) return _mm256_cvtepu8_epi16(half());
  else if constexpr (sizeof(T) == 1) return _mm256_cvtepu8_epi32(_mm_loadu_si64(from));
  else if constexpr (std::is_signed_v<T>) return _mm256_cvtepi16_epi32(half());
  else return _mm256_cvtepu16_epi32(half());
#elif defined(__SSE2__)
  const __m128i zero = _mm_setzero_si128();
  if constexpr (sizeof(W) == 2) return _mm_unpacklo_epi8(_mm_loadu_si64(from), zero);
  else if constexpr (sizeof(T) == 1) {
    i32 bytes;
    std::memcpy(&bytes, from, 4);
    return _mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(bytes), zero), zero);
  } else if constexpr (std::is_signed_v<T>)
    return _mm_srai_epi32(_mm_unpacklo_epi16(zero, _mm_loadu_si64(from)), 16);
  else return _mm_unpacklo_epi16(_mm_loadu_si64(from), zero);
#else
  W wide[lanes<W>];
  for (Index i = 0; i < lanes<W>; ++i) wide[i] = from[i];
  return load(wide);
#endif
}

/// Stores a vector of W as narrower integers, which its values must fit.
template <class T, class W>
LK_INLINE void store_narrowed(T* to, Vec<W> value) {
#if defined(__AVX512F__)
  const auto half = [&](__m256i v) { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), v); };
  if constexpr (sizeof(W) == 2) half(_mm512_cvtepi16_epi8(value));
  else if constexpr (sizeof(T) == 2) half(_mm512_cvtepi32_epi16(value));
  else _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(value));
#elif defined(__AVX2__)
  const __m128i low = _mm256_castsi256_si128(value), high = _mm256_extracti128_si256(value, 1);
  const auto half = [&](__m128i v) { _mm_storeu_si128(reinterpret_cast<__m128i*>(to), v); };
  if constexpr (sizeof(W) == 2) half(_mm_packus_epi16(low, high));
  else if constexpr (std::is_signed_v<T>) half(_mm_packs_epi32(low, high));
  else if constexpr (sizeof(T) == 2) half(_mm_packus_epi32(low, high));
  else _mm_storeu_si64(to, _mm_packus_epi16(_mm_packs_epi32(low, high), low));
#elif defined(__SSE2__)
  if constexpr (sizeof(W) == 2) _mm_storeu_si64(to, _mm_packus_epi16(value, value));
  else if constexpr (sizeof(T) == 2) {
    const __m128i signed_words = _mm_srai_epi32(_mm_slli_epi32(value, 16), 16);
    _mm_storeu_si64(to, _mm_packs_epi32(signed_words, signed_words));
  } else {
    const i32 bytes = _mm_cvtsi128_si32(_mm_packus_epi16(_mm_packs_epi32(value, value), value));
    std::memcpy(to, &bytes, 4);
  }
#else
  W wide[lanes<W>];
  store(wide, value);
  for (Index i = 0; i < lanes<W>; ++i) to[i] = static_cast<T>(wide[i]);
#endif
}

/// One 32-bit lane from each byte of two words, as far as there are lanes.
LK_INLINE Vec<i32> load_widened_words(const u64 (&words)[2]) {
#if defined(__AVX512F__)
  return _mm512_cvtepu8_epi32(_mm_set_epi64x(words[1], words[0]));
#else
  return load_widened<i32>(reinterpret_cast<const u8*>(words));
#endif
}

#if defined(__AVX2__)
/// Four vectors of values from 0 to 255 as one of bytes.
LK_INLINE Vec<u8> narrowed_to_bytes(Vec<i32> a, Vec<i32> b, Vec<i32> c, Vec<i32> d) {
  constexpr int blocks = sizeof(Vec<u8>) / 16;  // packing works within each of these
  const Vec<i32> order = lane_indices<i32>(),
                 from = (order & (blocks - 1)) * 4 + (order >> blocks / 2);
#if defined(__AVX512F__)
  return _mm512_permutexvar_epi32(
      from, _mm512_packus_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d)));
#else
  return _mm256_permutevar8x32_epi32(
      _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d)), from);
#endif
}

/// 299 red + 587 green + 114 blue of a vector's worth of byte pixels that lie `Step` bytes apart.
/// It reads up to 16 bytes beyond them.
template <int Step>
LK_INLINE Vec<i32> luma_thousandths(const u8* pixels) {
  const Vec<i32> red_green(299 | 587 << 16), blue(114);
#if defined(__AVX512F__)
  const Vec<i32> first = lane_indices<i32>() * Step;
  const __m512i bytes = load(pixels);
  const auto words = [&](__mmask64 used, Vec<i32> from) {
    return _mm512_maskz_permutexvar_epi8(used, from, bytes);
  };
  return Vec<i32>(
             _mm512_madd_epi16(words(0x5555555555555555, first | (first + 1) << 16), red_green)) +
         Vec<i32>(_mm512_madd_epi16(words(0x1111111111111111, first + 2), blue));
#else
  const Vec<i32> first = (lane_indices<i32>() & 3) * Step;
  const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(pixels + 4 * Step),
                                            reinterpret_cast<const __m128i*>(pixels));
  const auto words = [&](Vec<i32> from) {
    return _mm256_shuffle_epi8(bytes, from | static_cast<i32>(0x80008000));
  };
  return Vec<i32>(_mm256_madd_epi16(words(first | (first + 1) << 16), red_green)) +
         Vec<i32>(_mm256_madd_epi16(words(first + 2), blue));
#endif
}
#endif

/// Lane i is true if bit i is set.
template <class T>
LK_INLINE Flags<T> flags_from(u64 bits) {
#if defined(__AVX512F__)
  return static_cast<typename Flags<T>::register_type>(bits);
#else
  if constexpr (sizeof(T) == 1) {
    const auto spread = [&](int byte) { return (bits >> 8 * byte & 255) * 0x0101010101010101; };
    const Vec<u64> copies = [&]<int... I>(std::integer_sequence<int, I...>) {
      return Vec<u64>(spread(I)...);
    }(std::make_integer_sequence<int, lanes<u64> >{});
    return xsimd::bitwise_cast<T>(copies & u64{0x8040201008040201}) != Vec<T>(0);
  } else {
    using Bits = xsimd::as_integer_t<T>;
    Bits own[lanes<T>];
    for (int i = 0; i < lanes<T>; ++i) own[i] = Bits{1} << i;
    return xsimd::batch_bool_cast<T>((Vec<Bits>(static_cast<Bits>(bits)) & load(own)) !=
                                     Vec<Bits>(0));
  }
#endif
}

/// The number of negative lanes in two vectors.
LK_INLINE int count_negative(Vec<i16> a, Vec<i16> b) {
#if defined(__AVX512F__)
  return std::popcount(_mm512_movepi8_mask(_mm512_packs_epi16(a, b)));
#elif defined(__AVX2__)
  return std::popcount(static_cast<u32>(_mm256_movemask_epi8(_mm256_packs_epi16(a, b))));
#else
  return -xsimd::reduce_add((a >> 15) + (b >> 15));
#endif
}

/// The upper half of each 32-bit product.
LK_INLINE Vec<u16> multiply_high(Vec<u16> a, Vec<u16> b) {
#if defined(__AVX512F__)
  return _mm512_mulhi_epu16(a, b);
#elif defined(__AVX2__)
  return _mm256_mulhi_epu16(a, b);
#elif defined(__SSE2__)
  return _mm_mulhi_epu16(a, b);
#else
  return vcombine_u16(vshrn_n_u32(vmull_u16(vget_low_u16(a), vget_low_u16(b)), 16),
                      vshrn_n_u32(vmull_high_u16(a, b), 16));
#endif
}

/// 2^t for t <= 0, given `mantissa(f)`, which approximates 2^f on [0, 1). Underflow gives zero.
template <class T, class Mantissa>
LK_INLINE Vec<T> exp2_from(Vec<T> t, const Mantissa& mantissa) {
#if defined(__AVX512F__)
  constexpr int down = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
  if constexpr (sizeof(T) == 4) return _mm512_scalef_ps(mantissa(_mm512_reduce_ps(t, down)), t);
  else return _mm512_scalef_pd(mantissa(_mm512_reduce_pd(t, down)), t);
#else
  using Bits = xsimd::as_unsigned_integer_t<T>;
  constexpr int digits = std::numeric_limits<T>::digits - 1;
  constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
  t = xsimd::max(t, Vec<T>(-bias));
  const Vec<T> whole = xsimd::floor(t);
  // Adding 2^digits leaves the biased exponent in the low bits.
  const auto exponent = xsimd::bitwise_cast<Bits>(whole + (bias + T(Bits{1} << digits)));
  return mantissa(t - whole) * xsimd::bitwise_cast<T>(exponent << digits);
#endif
}

}  // namespace lk::LK_ISA
