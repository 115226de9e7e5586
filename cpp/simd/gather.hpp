// Vectors whose lanes come from different places in memory.
#pragma once

#include <cstring>

#include "simd/vec.hpp"

namespace lk::LK_ISA {

/// Bytes can be shuffled within each block of a vector, and not between blocks.
inline constexpr Index block_bytes = 16;
inline constexpr int vector_blocks = sizeof(Vec<u8>) / block_bytes;

#if defined(__AVX2__) || defined(__aarch64__)
inline constexpr bool shuffles_bytes = true;
#else
inline constexpr bool shuffles_bytes = false;
#endif

/// A vector of the blocks `block(0)`, `block(1)` and so on, each a GCC vector of 16 bytes.
template <class Block>
LK_INLINE Vec<u8> join_blocks(const Block& block) {
#if defined(__AVX2__)
  const auto pair = [&](int i) LK_LAMBDA {
    return _mm256_set_m128i(__m128i(block(i + 1)), __m128i(block(i)));
  };
#endif
#if defined(__AVX512F__)
  return _mm512_inserti64x4(_mm512_castsi256_si512(pair(0)), pair(2), 1);
#elif defined(__AVX2__)
  return pair(0);
#else
  return Vec<u8>::register_type(block(0));
#endif
}

/// Block i is the 16 bytes at `from + offsets[i]`.
template <class Offset>
LK_INLINE Vec<u8> load_blocks(const std::byte* from, const Offset* offsets) {
  return join_blocks([&](int i) LK_LAMBDA {
    u8 block __attribute__((vector_size(block_bytes)));
    std::memcpy(&block, from + offsets[i], block_bytes);
    return block;
  });
}

/// `block[index]` within each block, or zero where the index is 128.
LK_INLINE Vec<u8> shuffle_blocks(Vec<u8> blocks, Vec<u8> index) {
#if defined(__AVX512F__)
  return _mm512_shuffle_epi8(blocks, index);
#elif defined(__AVX2__)
  return _mm256_shuffle_epi8(blocks, index);
#elif defined(__aarch64__)
  return vqtbl1q_u8(blocks, index);
#else
  return xsimd::select(index < Vec<u8>(block_bytes), xsimd::swizzle(blocks, index & u8{15}),
                       Vec<u8>(0));
#endif
}

/// Lane i holds, in its low bytes, the Item at `from + offsets[i]`. Single loads beat the gather
/// instructions on most processors.
template <class Lane, class Item = Lane, class Offset>
LK_INLINE Vec<Lane> gather(const std::byte* from, const Offset* offsets) {
  constexpr int count = block_bytes / sizeof(Lane), spread = sizeof(Lane) / sizeof(Item);
  return xsimd::bitwise_cast<Lane>(join_blocks([&](int number) LK_LAMBDA {
    typedef Item Block __attribute__((vector_size(block_bytes)));
    Block block{};
    unrolled<count>([&](int i) LK_LAMBDA {
      Item item;
      std::memcpy(&item, from + offsets[number * count + i], sizeof(Item));
      block[i * spread] = item;
    });
    return block;
  }));
}

/// The floats at `from + offsets[i]`, and the floats that follow them in memory.
LK_INLINE std::array<Vec<float>, 2> gather_float_pairs(const std::byte* from, const i32* offsets) {
  // Each block of `low` has the pairs for a block's first two lanes, and `high` has the rest.
  i32 order[2][lanes<double>];
  unrolled<lanes<float>>([&](int i)
                             LK_LAMBDA { order[i / 2 % 2][i / 4 * 2 + i % 2] = offsets[i]; });
  const auto low = xsimd::bitwise_cast<float>(gather<double>(from, order[0]));
  const auto high = xsimd::bitwise_cast<float>(gather<double>(from, order[1]));
#if defined(__AVX512F__)
  return {_mm512_shuffle_ps(low, high, 0x88), _mm512_shuffle_ps(low, high, 0xdd)};
#elif defined(__AVX2__)
  return {_mm256_shuffle_ps(low, high, 0x88), _mm256_shuffle_ps(low, high, 0xdd)};
#elif defined(__SSE2__)
  return {_mm_shuffle_ps(low, high, 0x88), _mm_shuffle_ps(low, high, 0xdd)};
#else
  return {vuzp1q_f32(low, high), vuzp2q_f32(low, high)};
#endif
}

/// The same for doubles.
LK_INLINE std::array<Vec<double>, 2> gather_double_pairs(const std::byte* from,
                                                         const i32* offsets) {
  i32 order[2][vector_blocks];
  unrolled<lanes<double>>([&](int i) LK_LAMBDA { order[i % 2][i / 2] = offsets[i]; });
  const auto even = xsimd::bitwise_cast<double>(load_blocks(from, order[0]));
  const auto odd = xsimd::bitwise_cast<double>(load_blocks(from, order[1]));
#if defined(__AVX512F__)
  return {_mm512_unpacklo_pd(even, odd), _mm512_unpackhi_pd(even, odd)};
#elif defined(__AVX2__)
  return {_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd)};
#else
  return {xsimd::zip_lo(even, odd), xsimd::zip_hi(even, odd)};
#endif
}

}  // namespace lk::LK_ISA
