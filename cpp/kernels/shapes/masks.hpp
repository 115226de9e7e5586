// How the kernels of this folder take a mask: as rows of bits.
#pragma once

#include "lesionkit/shapes.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {

inline Checks check_masks(const ConstView& masks, Axes<double> spacing) {
  Checks check("masks", masks, DType::u8);
  const Extent shape = masks.shape;
  require_between("the longest side of masks", std::max({shape.z, shape.y, shape.x}), 1,
                  max_shape_side);
  check.spacing("spacing", spacing);
  return check;
}

/// Swaps x with another axis, or with none. A second swap undoes the first.
struct Swap {
  /// Rows shorter than this waste more time and memory than a transposed copy does.
  static constexpr Index short_row = 16;

  /// Takes the longest axis for rows that would be short. The layout in memory plays no part.
  static Swap for_long_rows(Extent shape) {
    if (shape.x >= short_row || greater(shape.z, shape.y) < 2 * shape.x) return {};
    return {shape.z > shape.y ? 0 : 1};
  }

  template <class T>
  Axes<T> operator()(Axes<T> values) const {
    if (axis != 2) std::swap(values.x, axis == 0 ? values.z : values.y);
    return values;
  }

  /// As a volume, even if it was in 2-D.
  ConstView operator()(ConstView view) const {
    view.ndim = 3;
    view.shape = (*this)(view.shape);
    view.stride = (*this)(view.stride);
    return view;
  }

  int axis = 2;  ///< 0 for z, 1 for y, 2 for x
};

/// At least 57 pixels of a row of bits, from pixel `x` on, which may be -1.
LK_INLINE u64 bits_from(const u64* row, Index x) {
  static_assert(std::endian::native == std::endian::little);
  u64 bits;
  std::memcpy(&bits, reinterpret_cast<const u8*>(row) + (x >> 3), sizeof bits);
  return bits >> (x & 7);
}

/// From a row's first pixel that is set, to just after its last.
struct RowSpan {
  Index begin = 0, end = 0;
  bool empty() const { return begin == end; }
};

/// The span within the words from `first` up to `last`, which `word(w)` gives.
template <class Word>
LK_INLINE RowSpan span_in(Index first, Index last, const Word& word) {
  while (first < last && !word(first)) ++first;
  if (first == last) return {};
  while (!word(last - 1)) --last;
  return {64 * first + std::countr_zero(word(first)), 64 * last - std::countl_zero(word(last - 1))};
}

LK_INLINE RowSpan span_in(const Tile& tile, const u64* row) {
  return span_in(tile.begin.x / 64, ceil_div(tile.end.x, 64), [&](Index w) { return row[w]; });
}

/// Calls `body(z, y, worker)` for each row of `rows.z` planes of `rows.y` rows, in parallel.
template <class Body>
void for_each_row_of(Extent rows, int workers, const Body& body) {
  constexpr Index pixels_per_task = 1 << 18;
  const Index count = rows.z * rows.y,
              share = ceil_div(pixels_per_task, greater<Index>(rows.x, 64));
  parallel_for(ceil_div(count, share), workers, [&](Index task, int worker) {
    Index z = task * share / rows.y, y = task * share % rows.y;
    for (Index left = lesser(share, count - task * share); left > 0; --left) {
      body(z, y, worker);
      if (++y < rows.y) continue;
      y = 0;
      ++z;
    }
  });
}

}  // namespace lk::LK_ISA
