// Separable filters with two results for each axis, a few planes at a time.
//
// A slab is filtered along z into two versions of each plane, and those along y and x in blocks of
// rows. A border commutes with the filters along the other axes, so it is added only to the input
// of its own. Nothing beyond the image is filtered, which matters for a small box.
#pragma once

#include <array>
#include <vector>

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// Rows that follow each other along z or y. Those of the halo have indices below 0.
template <class T>
using Lines = T* const*;

/// Rows that start in different sets of the cache, and pointers to them.
template <class T>
class LineBuffer {
 public:
  LineBuffer(Index count, Index width, Index margin = 0)
      : rows_(count, spread(width + 2 * padded<T>(margin)) - 2 * padded<T>(margin), margin) {
    for (Index i = 0; i < count; ++i) lines_.push_back(rows_[i]);
  }
  Lines<T> lines() const { return lines_.data(); }

  /// The least odd number of cache lines that holds `n` values.
  static Index spread(Index n) { return padded<T>(n) | padded<T>(1); }

 private:
  Rows<T> rows_;
  std::vector<T*> lines_;
};

/// The stretch of one axis that a tile must hold, for its own pixels and their halo.
struct Held {
  Held(Index tile_begin, Index tile_end, Index radius, Index image_length, Border image_border)
      : begin(tile_begin - radius),
        end(tile_end + radius),
        length(image_length),
        border(image_border) {
    if (border == Border::wrap && (begin > 0 || end < length)) return;  // the far side is not held
    begin = greater<Index>(begin, 0);
    end = lesser(end, length);
  }

  bool holds(Index i) const { return i >= begin && i < end; }
  /// Where the value at `i` lies, counted from `begin`; or -1 if it is zero.
  Index place_of(Index i) const {
    if (holds(i)) return i - begin;
    const Index source = border_source(i, length, border);
    return source < 0 ? -1 : source - begin;
  }

  Index begin, end, length;
  Border border;
};

template <class T>
class Slabs {
 public:
  /// Enough for the rows that a block loads into the cache to serve many times.
  static constexpr Index block_rows = 16;
  using Versions = std::array<Lines<T>, 2>;

  static TileHints hints(Extent radius, double cycles) {
    // A halo of one plane keeps tiles several planes deep. The rest of it is never held.
    return {.halo = {lesser<Index>(radius.z, 1), radius.y, radius.x},
            .cycles = cycles,
            .max_width = 2048 / sizeof(T),
            .plane_bytes = sizeof(T),
            .holds_plane = true};
  }

  Slabs(const ConstView& image, const Tile& tile, Extent radius, Border border)
      : tile_(tile),
        radius_(radius),
        y_(tile.begin.y, tile.end.y, radius.y, image.shape.y, border),
        x_(tile.begin.x, tile.end.x, radius.x, image.shape.x, border),
        reader_(image,
                {tile.image, {tile.begin.z, y_.begin, x_.begin}, {tile.end.z, y_.end, x_.end}},
                {radius.z, 0, 0}, border),
        pitch_(LineBuffer<T>::spread(width())),
        plane_(LineBuffer<T>::spread(pitch_ * (y_.end - y_.begin))),
        depth_(depth_of_a_slab()),
        planes_((radius.z > 0 ? 2 : 1) * depth_ * plane_, Uninitialized{}),
        column_(radius.z > 0 ? depth_ + 2 * radius.z : 0, width()),
        zeros_(width()) {
    for (Index x = tile.begin.x - radius.x; x < tile.end.x + radius.x; ++x)
      if (!x_.holds(x)) beyond_.push_back({x - x_.begin, x_.place_of(x)});
  }

  /// Of the lines, in whole vectors.
  Index width() const { return padded<T>(x_.end - x_.begin); }

  /// Room for a block of rows after the filter along y.
  LineBuffer<T> block() const { return {block_rows, width(), radius_.x + padded<T>(1)}; }

  /// Adds the border along x to `count` rows of a `block()`.
  void add_border(Lines<T> rows, Index count) const {
    for (Index i = 0; i < count; ++i) {
      T* const row = rows[i];
      for (const auto& [x, source] : beyond_) row[x] = source < 0 ? 0 : row[source];
    }
  }
  /// Where the tile begins in such a row.
  Index origin() const { return tile_.begin.x - x_.begin; }

  /// `along_z(lines, versions, count)` filters `count` lines into the two versions. With a radius
  /// of 0 it is not called, and the image is the first version. `in_plane(z, y, versions, count)`
  /// then gets each block of rows, from row y on.
  template <class AlongZ, class InPlane>
  void run(const AlongZ& along_z, const InPlane& in_plane) {
    for (Index z = tile_.begin.z; z < tile_.end.z; z += depth_) {
      const Index depth = lesser(depth_, tile_.end.z - z);
      for (Index y = y_.begin; y < y_.end; ++y) {
        if (radius_.z > 0) filter_column(z, y, depth, along_z);
        else read(z, y, row(0, 0, y - y_.begin));
      }
      for (Index plane = 0; plane < depth; ++plane) {
        const Versions versions{lines_of(0, plane), radius_.z > 0 ? lines_of(1, plane) : nullptr};
        for (Index y = 0; y < tile_.height(); y += block_rows) {
          const Versions from_y{versions[0] + y, versions[1] ? versions[1] + y : nullptr};
          in_plane(z + plane, tile_.begin.y + y, from_y, lesser(block_rows, tile_.height() - y));
          if (radius_.y > long_radius) check_interrupt();
        }
      }
      if (radius_.z > 0) check_interrupt();
    }
  }

 private:
  /// A deeper slab reads its halo less often, but leaves the cache.
  static constexpr Index most_planes = 16, slab_bytes = 4 << 20;
  static constexpr Index long_radius = 64;

  Index depth_of_a_slab() const {
    if (radius_.z == 0) return 1;
    const Index depth = tile_.end.z - tile_.begin.z;
    const Index most = clamped<Index>(slab_bytes / (2 * plane_ * sizeof(T)), 1, most_planes);
    return ceil_div(depth, ceil_div(depth, most));
  }

  T* row(Index version, Index plane, Index place) const {
    return planes_.data() + (version * depth_ + plane) * plane_ + place * pitch_;
  }

  void read(Index z, Index y, T* line) const {
    std::fill_n(line + width() - padded<T>(1), padded<T>(1), 0);
    reader_.read(z, y, line);
  }

  template <class AlongZ>
  void filter_column(Index z, Index y, Index depth, const AlongZ& along_z) const {
    const Lines<T> lines = column_.lines() + radius_.z;
    for (Index i = -radius_.z; i < depth + radius_.z; ++i) reader_.read(z + i, y, lines[i]);
    T* filtered[2][most_planes];
    for (Index plane = 0; plane < depth; ++plane)
      for (const int version : {0, 1}) filtered[version][plane] = row(version, plane, y - y_.begin);
    along_z(lines, Versions{filtered[0], filtered[1]}, depth);
    if (radius_.z > long_radius) check_interrupt();
  }

  Lines<T> lines_of(Index version, Index plane) {
    std::vector<T*>& lines = lines_[version];
    lines.clear();
    for (Index y = tile_.begin.y - radius_.y; y < tile_.end.y + radius_.y; ++y) {
      const Index place = y_.place_of(y);
      lines.push_back(place < 0 ? zeros_.data() : row(version, plane, place));
    }
    return lines.data() + radius_.y;
  }

  const Tile tile_;
  const Extent radius_;
  const Held y_, x_;
  const RowReader<T> reader_;
  const Index pitch_, plane_, depth_;
  const Buffer<T> planes_;
  const LineBuffer<T> column_;
  const Buffer<T> zeros_;
  std::vector<std::pair<Index, Index>> beyond_;  ///< a place in a row, and that of its value
  std::vector<T*> lines_[2];
};

/// Calls `body(group, x)` for strips of a constant `group` of vectors that cover `n` values, which
/// are whole vectors. A strip's rows stay in the first-level cache, however many a filter reads.
template <class T, class Body>
LK_INLINE void for_each_strip(Index n, const Body& body) {
  constexpr int widest = 4;
  for (Index x = 0; x < n; x += widest * lanes<T>)
    with_constant<1, widest>(lesser<Index>((n - x) / lanes<T>, widest),
                             [&](auto group) LK_LAMBDA { body(group, x); });
}

}  // namespace lk::LK_ISA
