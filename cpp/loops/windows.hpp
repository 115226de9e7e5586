// Sums, minima or maxima over a moving box, at a cost that hardly grows with the box. Nothing is
// ever subtracted, so a NaN reaches only the windows that hold it.
#pragma once

#include <vector>

#include "loops/rows.hpp"

namespace lk::LK_ISA {

struct Sum {
  template <class V>
  LK_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Unchanged {
  template <class V>
  LK_INLINE V operator()(V value) const {
    return value;
  }
};

/// out[x] = the reduction of `terms[i][x]` over i.
template <class T, class Op, class Finish = Unchanged>
void reduce_rows(const T* const* terms, Index count, T* out, Index n, const Finish finish = {}) {
  const auto fixed = [&](auto size) LK_LAMBDA {
    const T* rows[size];
    std::copy_n(terms, size(), rows);
    for_each_step<lanes<T>>(n, [&](Index x) LK_LAMBDA {
      Vec<T> total = load(rows[0] + x);
      unrolled<size - 1>([&](auto i) LK_LAMBDA { total = Op{}(total, load(rows[i + 1] + x)); });
      store(out + x, finish(total));
    });
  };
  if (with_constant<1, 9>(count, fixed)) return;
  for_each_step<lanes<T>>(n, [&](Index x) {
    Vec<T> total = load(terms[0] + x);
    for (Index i = 1; i < count; ++i) total = Op{}(total, load(terms[i] + x));
    store(out + x, finish(total));
  });
}

/// Windows of odd size along a row. A long one is pieced together from ever longer windows, each
/// four times the last.
template <class T, class Op>
class WindowAlongRow {
 public:
  WindowAlongRow(Index size, Index width)
      : size_(size), width_(width), levels_(level_count(size) + 2, width + size + lanes<T>) {}

  /// out[x] covers `row[x .. x + size)`.
  template <class Finish>
  void reduce(const T* row, T* out, const Finish finish) const {
    if constexpr (slides_cheaply<T>) {
      const auto from_registers = [&](auto radius) LK_LAMBDA {
        for_each_step<lanes<T>>(width_, [&, row, out](Index x) LK_LAMBDA {
          const Vec<T> low = load(row + x), high = load(row + x + lanes<T>);
          Vec<T> total = low;
          unrolled<2 * radius>([&](auto i)
                                   LK_LAMBDA { total = Op{}(total, slide<i + 1>(low, high)); });
          store(out + x, finish(total));
        });
      };
      if (with_constant<1, direct / 2>(size_ / 2, from_registers)) return;
    }
    const T* terms[24]{};
    Index count = 0, offset = 0, span = 1, pieces = size_;
    if constexpr (sizeof(T) >= 4) {
      if (size_ > direct) {
        reduce_in_registers(row, levels_[0], levels_[1]);
        terms[count++] = levels_[1] + size_ / lanes<T> * lanes<T>;
        row = levels_[0];
        span = lanes<T>;
        pieces /= span;
      }
    }
    for (Index level = 2; pieces > direct; ++level, span *= 4, pieces /= 4) {
      for (Index i = 0; i < pieces % 4; ++i, offset += span) terms[count++] = row + offset;
      const T* quarters[] = {row, row + span, row + 2 * span, row + 3 * span};
      reduce_rows<T, Op>(quarters, 4, levels_[level], width_ + size_ - 4 * span);
      row = levels_[level];
    }
    for (Index i = 0; i < pieces; ++i, offset += span) terms[count++] = row + offset;
    reduce_rows<T, Op>(terms, count, out, width_, finish);
  }

 private:
  static constexpr Index direct = 9;

  /// Writes the windows that are one vector long, and those as long as the rest of `size_`. All
  /// later pieces then lie whole vectors apart, and no load straddles two cache lines.
  void reduce_in_registers(const T* row, T* whole, T* rest) const {
    constexpr int rounds = std::countr_zero(unsigned{lanes<T>});
    Vec<T> later_whole[rounds]{}, later_rest[rounds]{};
    for (Index size = size_, x = (width_ + size - 2) / lanes<T> * lanes<T>; x >= 0; x -= lanes<T>) {
      Vec<T> doubled = load(row + x), part = doubled;
      unrolled<rounds>([&](auto i) LK_LAMBDA {
        const auto after = [&](Vec<T> own, Vec<T>& later)
                               LK_LAMBDA { return slide<1 << i>(own, std::exchange(later, own)); };
        if (i > 0 && size >> i & 1) part = Op{}(doubled, after(part, later_rest[i]));
        doubled = Op{}(doubled, after(doubled, later_whole[i]));
      });
      store(whole + x, doubled);
      store(rest + x, part);
    }
  }

  static Index level_count(Index size) { return size > direct ? 1 + level_count(size / 4) : 0; }

  Index size_, width_;
  Rows<T> levels_;
};

/// Windows over a stream of rows, by van Herk's method: each is a suffix of one block of `size`
/// rows joined to a prefix of the next. Blocks are tied to image positions, so float sums do not
/// depend on where a tile starts. Independent `streams` advance together.
template <class T, class Op>
class WindowAcrossRows {
 public:
  WindowAcrossRows(Index size, Index streams, Index width)
      : size_(size), width_(padded<T>(width)), rows_(size > 1 ? (size + 1) * streams : 0, width) {}

  void start_at(Index position) { phase_ = floor_mod(position, size_); }
  void advance() { phase_ = phase_ + 1 == size_ ? 0 : phase_ + 1; }

  /// Where the next row of a stream is to be put.
  T* slot(Index stream) const { return rows_[stream * (size_ + 1) + phase_]; }

  /// Takes in the row at `slot`, and writes the window that ends with it.
  void reduce(Index stream, T* out) const {
    const Index pitch = rows_.pitch(), width = width_, size = size_;
    T* const block = rows_[stream * (size + 1)];
    T* const prefix = block + size * pitch;
    const T* const row = block + phase_ * pitch;
    const T* const earlier = phase_ == 1 ? block : prefix;
    if (phase_ == 0) {
      for (Index x = 0; x < width; x += lanes<T>)
        store(out + x, Op{}(load(row + pitch + x), load(row + x)));
    } else if (phase_ < size - 1) {
      for (Index x = 0; x < width; x += lanes<T>) {
        const Vec<T> head = Op{}(load(earlier + x), load(row + x));
        store(prefix + x, head);
        store(out + x, Op{}(load(row + pitch + x), head));
      }
    } else {
      for (Index x = 0; x < width; x += lanes<T>)
        store(out + x, Op{}(load(earlier + x), load(row + x)));
      for (T* suffix = block + (size - 2) * pitch; suffix > block; suffix -= pitch)
        for (Index x = 0; x < width; x += lanes<T>)
          store(suffix + x, Op{}(load(suffix + x), load(suffix + pitch + x)));
    }
  }

 private:
  Index size_, width_, phase_ = 0;
  Rows<T> rows_;
};

/// Reduces every box of a tile. `read(z, y, row)` supplies `span` values that begin `radius.x`
/// left of the tile; `emit(z, y, reduce)` is given `reduce(row, finish)`, which writes
/// `finish` of each result to a row.
template <class T, class Op, class Read, class Emit>
void reduce_boxes(const Tile& tile, Extent radius, Index span, const Read& read, const Emit& emit) {
  const Extent size = window_of(radius);
  const Index top = tile.begin.y - radius.y, height = tile.height() + 2 * radius.y;
  WindowAcrossRows<T, Op> across_z(size.z, height, span), across_y(size.y, 1, span);
  const WindowAlongRow<T, Op> along_x(size.x, span - 2 * radius.x);
  const Buffer<T> columns(span + size.x);

  across_z.start_at(tile.begin.z - radius.z);
  for (Index z = tile.begin.z - radius.z; z < tile.end.z + radius.z; ++z, across_z.advance()) {
    if (radius.z > 0) check_interrupt();
    across_y.start_at(top);
    for (Index line = 0; line < height; ++line, across_y.advance()) {
      T* const row = radius.y > 0 ? across_y.slot(0) : columns.data();
      read(z, top + line, radius.z > 0 ? across_z.slot(line) : row);
      if (radius.z > 0) across_z.reduce(line, row);
      if (z < tile.begin.z + radius.z) continue;
      if (radius.y > 0) across_y.reduce(0, columns.data());
      if (line < 2 * radius.y) continue;
      emit(z - radius.z, top + line - radius.y,
           [&](T* out, const auto& finish) { along_x.reduce(columns.data(), out, finish); });
    }
  }
}

}  // namespace lk::LK_ISA
