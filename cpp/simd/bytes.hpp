// Byte look-ups, bit counts and dot products, which only AVX-512 does fast enough to build on.
#pragma once

#include "simd/vec.hpp"

#if defined(__AVX512VBMI__) && defined(__AVX512VNNI__)
#define LK_HAS_BYTE_TABLES 1

namespace lk::LK_ISA {

/// `table[index]` for each byte.
LK_INLINE Vec<u8> look_up(const u8* table, Vec<u8> index) {
  const __mmask64 upper = _mm512_movepi8_mask(index);
  const __m512i lower = _mm512_permutex2var_epi8(load(table), index, load(table + 64));
  return _mm512_mask_blend_epi8(
      upper, lower, _mm512_permutex2var_epi8(load(table + 128), index, load(table + 192)));
}

/// `table[index]` for each index below 256. The others stay as they are.
LK_INLINE Vec<u16> look_up(const u16* table, Vec<u16> index) {
  const auto quarter = [&](int i) LK_LAMBDA -> Vec<u16> {
    return _mm512_permutex2var_epi16(load(table + 64 * i), index, load(table + 64 * i + 32));
  };
  const auto has = [&](u16 bits) LK_LAMBDA {
    return Flags<u16>(_mm512_test_epi16_mask(index, Vec<u16>(bits)));
  };
  const Vec<u16> found = xsimd::select(has(128), xsimd::select(has(64), quarter(3), quarter(2)),
                                       xsimd::select(has(64), quarter(1), quarter(0)));
  return xsimd::select(has(0xff00), index, found);
}

LK_INLINE Vec<u64> count_bits(Vec<u64> words) { return _mm512_popcnt_epi64(words); }

/// One bit for each byte: whether it has bit `Bit` set.
template <int Bit>
LK_INLINE u64 bit_plane(Vec<u8> bytes) {
  return _mm512_test_epi8_mask(bytes, Vec<u8>(1 << Bit));
}

/// |a - b| of signed bytes.
LK_INLINE Vec<u8> signed_distance(Vec<u8> a, Vec<u8> b) {
  return _mm512_sub_epi8(_mm512_max_epi8(a, b), _mm512_min_epi8(a, b));
}

/// A type of its own: GCC copies and spills a sum that changes its vector type inside a loop.
using DotSums = i32 __attribute__((vector_size(64)));

/// Adds to each lane the dot product of its four unsigned and four signed bytes.
LK_INLINE DotSums add_dot_products(DotSums sums, Vec<u8> unsigned_bytes, Vec<u8> signed_bytes) {
  return DotSums(_mm512_dpbusd_epi32(__m512i(sums), unsigned_bytes, signed_bytes));
}

/// Puts the four bytes of each position into one 32-bit lane. The lanes are in an order of their
/// own, which `gather_signed_bytes` undoes.
LK_INLINE std::array<Vec<u8>, 4> interleave_bytes(Vec<u8> a, Vec<u8> b, Vec<u8> c, Vec<u8> d) {
  const __m512i ab[] = {_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)};
  const __m512i cd[] = {_mm512_unpacklo_epi8(c, d), _mm512_unpackhi_epi8(c, d)};
  return {_mm512_unpacklo_epi16(ab[0], cd[0]), _mm512_unpackhi_epi16(ab[0], cd[0]),
          _mm512_unpacklo_epi16(ab[1], cd[1]), _mm512_unpackhi_epi16(ab[1], cd[1])};
}

LK_INLINE Vec<u8> gather_signed_bytes(const std::array<Vec<i32>, 4>& values) {
  return _mm512_packs_epi16(_mm512_packs_epi32(values[0], values[1]),
                            _mm512_packs_epi32(values[2], values[3]));
}

}  // namespace lk::LK_ISA
#else
#define LK_HAS_BYTE_TABLES 0
#endif
