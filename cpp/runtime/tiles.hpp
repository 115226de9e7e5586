// Cuts a batch into boxes, so that a neighbourhood kernel's scratch stays in cache and each
// thread has work.
#pragma once

#include <cstdlib>

#include "runtime/parallel.hpp"
#include "shared/pixel.hpp"

namespace lk {

struct Tile {
  Index image;
  Extent begin, end;
  Index width() const { return end.x - begin.x; }
  Index height() const { return end.y - begin.y; }
  bool holds_row(Index z, Index y) const {
    return z >= begin.z && z < end.z && y >= begin.y && y < end.y;
  }
};

struct TileHints {
  Extent halo{};             ///< how far the kernel reads beyond a tile
  double cycles = 1;         ///< per pixel, roughly
  Index max_width = 2048;    ///< of a tile, unless the halo needs more
  Index plane_bytes = 4;     ///< of scratch per pixel of each plane that a volume kernel holds
  bool holds_plane = false;  ///< in 2-D too
  bool fixed = false;        ///< the same tiles at any thread count, for sums of floats
};

/// The widest tile whose `rows` rows in flight fit the first-level cache.
constexpr Index width_in_cache(Index rows, Index item_size) {
  return clamped<Index>((36 << 10) / (rows * item_size) / 64 * 64, 128, 4096 / item_size);
}

/// True if rows are quicker to reach through a transposed copy than pixel by pixel.
bool is_transposed(const ConstView& view);

class TileGrid {
 public:
  TileGrid(const ConstView& batch, const TileHints& hints);

  Index count() const { return images_ * volume(cuts_); }
  Tile operator[](Index index) const;
  int workers() const { return workers_; }

 private:
  Index images_;
  Extent shape_, size_, cuts_;
  int workers_;
};

/// Calls `body(tile)` for every tile, in parallel.
template <class Body>
void for_each_tile(const ConstView& batch, const TileHints& hints, const Body& body) {
  const TileGrid grid(batch, hints);
  parallel_for(grid.count(), grid.workers(), [&](Index index, int) { body(grid[index]); });
}

/// Calls `body(z, y)` for each row of a tile and of its halo, in raster order.
template <class Body>
void for_each_row(const Tile& tile, Extent halo, const Body& body) {
  for (Index z = tile.begin.z - halo.z; z < tile.end.z + halo.z; ++z)
    for (Index y = tile.begin.y - halo.y; y < tile.end.y + halo.y; ++y) body(z, y);
}

template <class Body>
void for_each_row(const Tile& tile, const Body& body) {
  for_each_row(tile, {}, body);
}

}  // namespace lk
