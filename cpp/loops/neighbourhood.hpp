// The rows around a row, for kernels that stream a tile with its halo in raster order.
#pragma once

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// Holds the latest rows of a stream. The row at offset `delay` behind the newest is the centre.
template <class T>
class RecentRows {
 public:
  /// `height` rows make a plane of the stream, and `reach` rows are kept behind the centre.
  RecentRows(Index height, Extent delay, Extent reach, Index width, Index margin)
      : height_(height),
        delay_(lines(delay)),
        size_(delay_ + lines(reach) + 1),
        rows_(size_, padded<T>(width), margin) {}

  /// For windows of `radius` around the pixels of a tile.
  RecentRows(const Tile& tile, Extent radius)
      : RecentRows(tile.height() + 2 * radius.y, radius, radius, tile.width(), radius.x) {}

  /// Drops the oldest row, and returns it for the newest to be written into.
  T* push() {
    newest_ = newest_ + 1 == size_ ? 0 : newest_ + 1;
    return rows_[newest_];
  }

  /// The centre row's neighbour at `offset`.
  T* at(Extent offset) const {
    const Index index = newest_ - delay_ + lines(offset);
    return rows_[index < 0 ? index + size_ : index] + offset.x;
  }

 private:
  Index lines(Extent offset) const { return offset.z * height_ + offset.y; }

  Index height_, delay_, size_, newest_ = 0;
  Rows<T> rows_;
};

/// The 3 x 3 rows around a centre. `around(x)(dz, dy, dx)` loads a vector of neighbours.
template <int Dims, class T>
class Stencil {
 public:
  explicit Stencil(const RecentRows<T>& recent, Extent centre = {}) {
    for (int dz = -depth; dz <= depth; ++dz)
      for (int dy = -1; dy <= 1; ++dy)
        rows_[dz + depth][dy + 1] = recent.at({centre.z + dz, centre.y + dy, centre.x});
  }

  LK_INLINE auto around(Index x) const {
    return [this, x](int dz, int dy, int dx)
               LK_LAMBDA { return load(rows_[dz + depth][dy + 1] + x + dx); };
  }

 private:
  static constexpr int depth = Dims == 3 ? 1 : 0;
  const T* rows_[2 * depth + 1][3];
};

}  // namespace lk::LK_ISA
