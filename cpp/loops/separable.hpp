// What separable filters share: the latest rows and planes of a tile, as they stream by.
#pragma once

#include <vector>

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// The last `size` rows of a stream, addressed by their offset from the middle one.
template <class T>
class RowRing {
 public:
  RowRing(Index size, Index width, Index margin) : size_(size), rows_(size, width, margin) {
    for (Index i = 0; i < 2 * size; ++i) order_.push_back(rows_[i < size ? i : i - size]);
  }

  /// Drops the oldest row, and returns it for the newest to be written into.
  T* push() {
    T* const row = order_[oldest_];
    oldest_ = oldest_ + 1 == size_ ? 0 : oldest_ + 1;
    return row;
  }
  T* const* middle() const { return order_.data() + oldest_ + size_ / 2; }

 private:
  Index size_, oldest_ = 0;
  Rows<T> rows_;
  std::vector<T*> order_;
};

/// Reads a tile with its halo, and keeps the planes that a filter along z needs.
template <class T>
class PlaneStream {
 public:
  PlaneStream(const ConstView& image, const Tile& tile, Extent radius, Border border)
      : margin(padded<T>(greater<Index>(radius.x, 1))),
        pitch(padded<T>(tile.width()) + 2 * margin),
        tile_(tile),
        radius_(radius),
        reader_(image, tile, radius, border),
        planes_(radius.z > 0 ? 2 * radius.z + 1 : 0, pitch * (tile.height() + 2 * radius.y), 0) {}

  /// Goes through the tile's planes, and through their rows with the halo along y. For each row it
  /// calls `along_z(line)`, where `line(i)` is that row i planes on, from its left margin; or if
  /// the radius along z is 0, it reads the row into `place()`. Then it calls `next(z, y)`.
  template <class Place, class AlongZ, class Next>
  LK_INLINE void run(const Place& place, const AlongZ& along_z, const Next& next) {
    const Index top = tile_.begin.y - radius_.y;
    for (Index z = tile_.begin.z - radius_.z; z < tile_.end.z + radius_.z; ++z) {
      T* const plane = radius_.z > 0 ? planes_.push() : nullptr;
      for (Index y = top; y < tile_.end.y + radius_.y; ++y) {
        const Index offset = (y - top) * pitch;
        reader_.read(z, y, plane ? plane + offset + margin : place());
        if (z < tile_.begin.z + radius_.z) continue;
        if (plane)
          along_z([planes = planes_.middle(), offset](Index i) { return planes[i] + offset; });
        next(z - radius_.z, y);
      }
      if (plane) check_interrupt();
    }
  }

  /// Of a row: the room on each side, and its length with that room. Both are whole vectors.
  const Index margin, pitch;

 private:
  const Tile tile_;
  const Extent radius_;
  const RowReader<T> reader_;
  RowRing<T> planes_;
};

/// Calls `body(group, x)` to cover a row of `n` values, where `group` is a constant number of
/// vectors from x on. Sums for several vectors hide each other's latency.
template <class T, class Body>
LK_INLINE void for_each_group(Index n, const Body& body) {
  constexpr int most = 4;
  constexpr Index step = lanes<T>;
  Index x = 0;
  for (; x + most * step <= n; x += most * step) body(std::integral_constant<int, most>{}, x);
  // The rest moves back to end at n. If there is no room for that, its last vector goes alone.
  Index rest = ceil_div(n - x, step);
  if (x == 0 && rest * step > n) {
    with_constant<1, most - 1>(rest - 1, [&](auto group) LK_LAMBDA { body(group, 0); });
    rest = 1;
  }
  with_constant<1, most>(
      rest, [&](auto group) LK_LAMBDA { body(group, greater<Index>(n - group * step, 0)); });
}

}  // namespace lk::LK_ISA
