// Masks with one bit per pixel.
#pragma once

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// One bit for each of 64 values: `test(vector)`.
template <class T, class Test>
LK_INLINE u64 bits_where(const T* values, const Test& test) {
  u64 bits = 0;
  unrolled<64 / lanes<T>>([&](auto i) LK_LAMBDA {
    bits |= u64{test(load(values + i * lanes<T>)).mask()} << i * lanes<T>;
  });
  return bits;
}

/// One bit for each of 64 values that differs from the value before it.
template <class T>
LK_INLINE u64 bits_where_changed(const T* values) {
  Index before = -1 - lanes<T>;
  return bits_where(
      values, [&](Vec<T> now) LK_LAMBDA { return now != load(values + (before += lanes<T>)); });
}

/// The lowest `count` bits, for `count` from 1 up.
constexpr u64 low_bits(Index count) { return ~u64{0} >> greater<Index>(64 - count, 0); }

template <class Body>
LK_INLINE void for_each_bit(u64 bits, const Body& body) {
  for (; bits; bits &= bits - 1) body(std::countr_zero(bits));
}

/// Bit x % 64 of word x / 64 is pixel x of a row. Zeros surround the image, a word or a row deep.
class BitImage {
 public:
  explicit BitImage(const ConstView& like)
      : shape(like.shape),
        deep(like.ndim == 3),
        words(ceil_div(shape.x, 64)),
        row_step(words + 1),
        plane_step((shape.y + 1) * row_step),
        origin_((deep ? plane_step : 0) + row_step + 1),
        data_(2 * origin_ + shape.z * plane_step) {}

  /// The non-zero pixels of one uint8 image of a batch.
  static BitImage of(const ConstView& masks, Index index);
  /// Writes 0 and 1, or with `invert` 1 and 0, to one uint8 image of a batch.
  void write(const View& out, Index index, bool invert = false) const;

  u64* data() const { return data_.data() + origin_; }
  u64* row(Index z, Index y) const { return data() + z * plane_step + y * row_step; }
  /// The bits of word `w` of a row that are pixels.
  u64 valid(Index w) const { return low_bits(shape.x - 64 * w); }

  const Extent shape;
  const bool deep;
  const Index words, row_step, plane_step;

 private:
  Index origin_;
  Buffer<u64> data_;
};

/// The word whose bit x is pixel x - 1, or pixel x + 1.
LK_INLINE u64 from_left(const u64* word) { return word[0] << 1 | word[-1] >> 63; }
LK_INLINE u64 from_right(const u64* word) { return word[0] >> 1 | word[1] << 63; }

/// Grows `reached` to all of `open` that is connected to it, across corners too if `diagonal`.
void flood(BitImage& reached, const BitImage& open, bool diagonal);

}  // namespace lk::LK_ISA
