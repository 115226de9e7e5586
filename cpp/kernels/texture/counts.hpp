// Co-occurrence counts of one image.
#pragma once

#include "loops/bits.hpp"
#include "runtime/orientation.hpp"
#include "shared/texture.hpp"

namespace lk::LK_ISA {

/// A symmetric matrix is held as its upper triangle, in which each pair is counted once.
class PairCounts {
 public:
  PairCounts(const ConstView& image, const ConstView& mask, const Pairing& pairing, Index index,
             std::span<const Extent> offsets);

  /// Calls `body(a, b, count)` for each cell of an offset's matrix that is not zero.
  template <class Body>
  void for_each_cell(Index offset, const Body& body) const {
    for (Index a = 0; a < levels_; ++a) {
      const u32* const row = tables_[offset] + a * levels_;
      for (Index start = symmetric_ ? a / 64 * 64 : 0; start < levels_; start += 64) {
        const u64 used =
            bits_where(row + start, [](Vec<u32> counts) { return counts != Vec<u32>(0); });
        for_each_bit(used & low_bits(levels_ - start),
                     [&](int bit) LK_LAMBDA { body(a, start + bit, row[start + bit]); });
      }
    }
  }

 private:
  Index levels_;
  bool symmetric_;
  Rows<u32> tables_;
};

/// The same pairs, in an image that `turn` has turned.
inline Pairing turned(Pairing pairing, const Orientation& turn) {
  for (Extent& offset : pairing.offsets) offset = turn(offset);
  return pairing;
}

/// Calls `body(counts, offset, position)` for each offset, of which `position` is the place in
/// `counts`. Offsets are counted a few at a time if their matrices are large.
template <class Body>
void for_each_matrix(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                     Index index, const Body& body) {
  const Index total = std::ssize(pairing.offsets);
  const Index group = greater<Index>((Index{1} << 22) / (pairing.levels * pairing.levels + 256), 1);
  for (Index first = 0; first < total; first += group) {
    const Index size = lesser(group, total - first);
    const PairCounts counts(image, mask, pairing, index,
                            std::span(pairing.offsets).subspan(first, size));
    for (Index i = 0; i < size; ++i) body(counts, first + i, i);
  }
}

}  // namespace lk::LK_ISA
