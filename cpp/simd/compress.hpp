// Keeps the flagged lanes of vectors of 16-bit values.
#pragma once

#include "simd/vec.hpp"

namespace lk::LK_ISA {

/// Bit i is lane i.
LK_INLINE u32 bits_of(Flags<u16> flags) {
#if defined(__AVX512F__)
  return flags;
#elif defined(__AVX2__)
  return static_cast<u32>(_mm_movemask_epi8(
      _mm_packs_epi16(_mm256_castsi256_si128(flags), _mm256_extracti128_si256(flags, 1))));
#elif defined(__SSE2__)
  return static_cast<u32>(_mm_movemask_epi8(_mm_packs_epi16(flags, _mm_setzero_si128())));
#else
  return vaddvq_u16(vandq_u16(flags, uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128}));
#endif
}

/// For each choice among eight lanes, the order of bytes that puts the chosen first.
inline constexpr auto chosen_first = [] {
  std::array<std::array<u8, 16>, 256> orders{};
  for (int choice = 0; choice < 256; ++choice) {
    int next = 0;
    for (int byte = 0; byte < 16; ++byte)
      if (choice >> byte / 2 & 1) orders[choice][next++] = static_cast<u8>(byte);
  }
  return orders;
}();

/// Stores the lanes whose bits are set side by side. It may write a whole vector.
LK_INLINE void store_chosen(u16* to, Vec<u16> values, u32 bits) {
#if defined(__AVX512F__)
  // Zeroing the other lanes would make Zen wait for the register's old value.
  store(to, Vec<u16>(_mm512_mask_compress_epi16(values, bits, values)));
#elif defined(__AVX2__)
  const auto store_half = [](u16* at, __m128i half, u32 choice) LK_LAMBDA {
    const auto* const order = reinterpret_cast<const __m128i*>(chosen_first[choice].data());
    _mm_storeu_si128(reinterpret_cast<__m128i*>(at),
                     _mm_shuffle_epi8(half, _mm_loadu_si128(order)));
  };
  store_half(to, _mm256_castsi256_si128(values), bits & 255);
  store_half(to + std::popcount(bits & 255), _mm256_extracti128_si256(values, 1), bits >> 8);
#elif defined(__SSE2__)
  u16 all[lanes<u16>];
  store(all, values);
  for (int lane = 0; lane < lanes<u16>; ++lane) {
    *to = all[lane];
    to += bits >> lane & 1;
  }
#else
  const uint8x16_t order = vld1q_u8(chosen_first[bits].data());
  vst1q_u16(to, vreinterpretq_u16_u8(vqtbl1q_u8(vreinterpretq_u8_u16(values), order)));
#endif
}

/// Collects the chosen lanes of N vectors at a time, and calls `take(values...)` for each lane
/// later, in long loops that have no branch to mispredict. `finish` takes the last ones.
template <std::size_t N, class Take>
class LaneQueue {
 public:
  using Columns = u16[N][1024];

  /// The memory lies apart, so that the compiler keeps the size in a register.
  LaneQueue(Columns& columns, const Take& take) : columns_(columns), take_(take) {}

  LK_INLINE void add(Flags<u16> chosen, const std::array<Vec<u16>, N>& values) {
    const u32 bits = bits_of(chosen);
    unrolled<N>([&](auto n) LK_LAMBDA { store_chosen(columns_[n] + size_, values[n], bits); });
    size_ += std::popcount(bits);
    if (size_ > std::ssize(columns_[0]) - lanes<u16>) finish();
  }

  LK_INLINE void finish() {
    [&]<std::size_t... Column>(std::index_sequence<Column...>) LK_LAMBDA {
      for (Index i = 0; i < size_; ++i) take_(Index{columns_[Column][i]}...);
    }(std::make_index_sequence<N>{});
    size_ = 0;
  }

 private:
  Columns& columns_;
  const Take take_;
  Index size_ = 0;
};

}  // namespace lk::LK_ISA
