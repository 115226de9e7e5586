// Each column keeps, for every level, minus the number of its values above that level. The cost
// then does not grow with the width or height of the window.
#include <map>

#include "kernels/median/methods.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index level_count = 256;

/// `Count` holds the number of values in a column, or a difference of two such numbers.
template <class Count>
class Columns {
  static constexpr int step = lanes<Count>, parts = level_count / step;

 public:
  explicit Columns(Index span) : span_(span), counts_(span + 1, level_count) {}

  void clear() const { std::fill_n(counts_[1], level_count * span_, Count{0}); }

  void add(const u8* row, Count times) const {
    change(0, span_, [=](Vec<Count> counts, const auto& is_below) LK_LAMBDA {
      return xsimd::select(is_below(row), counts - times, counts);
    });
  }

  void exchange(const u8* entering, const u8* leaving) const {
    for (Index x = 0; x < span_; x += 8) {
      if (std::memcmp(entering + x, leaving + x, 8) == 0) continue;
      change(x, lesser(x + 8, span_), [=](Vec<Count> counts, const auto& is_below) LK_LAMBDA {
        return xsimd::incr_if(xsimd::decr_if(counts, is_below(entering)), is_below(leaving));
      });
    }
  }

  /// The medians of windows that are `size` columns wide and hold `pixels` values.
  void medians(Index size, Index pixels, u8* out) const {
    constexpr int sum_count = level_count / lanes<i16>;
    // A sum is negative where most of the window is above the level.
    Vec<i16> sums[sum_count];
    std::fill_n(sums, sum_count, Vec<i16>(static_cast<i16>(pixels / 2)));
    const auto move = [&](const Count* entering, const Count* leaving) LK_LAMBDA {
      unrolled<parts>([&](auto p) LK_LAMBDA {
        const auto change =
            xsimd::bitwise_cast<i16>(load(entering + p * step) - load(leaving + p * step));
        if constexpr (sizeof(Count) == 2) sums[p] += change;
        else {
          sums[2 * p] += change >> 8;
          sums[2 * p + 1] += change << 8 >> 8;
        }
      });
    };
    for (Index x = 1; x < size; ++x) move(counts_[x], counts_[0]);
    const Count* leaving = counts_[0];
    for (Index x = 0, n = span_ - size + 1; x < n; ++x, leaving += level_count) {
      move(leaving + size * level_count, leaving);
      int below = 0;
      unrolled<sum_count / 2>(
          [&](auto p) LK_LAMBDA { below += count_negative(sums[2 * p], sums[2 * p + 1]); });
      out[x] = static_cast<u8>(below);
    }
  }

 private:
  /// `is_below(row)` tells `update` which levels lie below that row's pixel in the column.
  template <class Update>
  LK_INLINE void change(Index first, Index last, const Update update) const {
    // The levels are shifted down by 128, since signed comparisons are the quicker ones.
    const Vec<Count> lowest = lane_indices<Count>() + Count{-128};
    Count* column = counts_[first + 1];
    for (Index x = first; x < last; ++x, column += level_count) {
      Vec<Count> counts[parts];
      unrolled<parts>([&](auto p) LK_LAMBDA {
        const Vec<Count> levels = lowest + static_cast<Count>(p * step);
        counts[p] = update(load(column + p * step), [&](const u8* row) LK_LAMBDA {
          return levels < static_cast<Count>(row[x] - 128);
        });
      });
      unrolled<parts>([&](auto p) LK_LAMBDA { store(column + p * step, counts[p]); });
    }
  }

  Index span_;
  Rows<Count> counts_;  ///< the first column stays empty
};

template <class Count>
void filter(const ConstView& image, const View& out, const Tile& tile, Extent radius,
            Border border) {
  const RowReader<u8> reader(image, tile, radius, border);
  const RowWriter<u8> writer(out, tile);
  const Columns<Count> columns(tile.width() + 2 * radius.x);
  const Rows<u8> lines(2, tile.width() + 2 * radius.x);
  const auto line = [&](Index slot, Index z, Index y) {
    reader.read(z, y, lines[slot] + radius.x);
    return lines[slot];
  };
  // Near the border a window holds some rows several times.
  std::map<Index, Count> first_rows;
  for (Index y = tile.begin.y - radius.y; y <= tile.begin.y + radius.y; ++y)
    ++first_rows[border_source(y, image.shape.y, border)];

  for (Index z = tile.begin.z; z < tile.end.z; ++z) {
    if (z > tile.begin.z) columns.clear();
    for (Index y = tile.begin.y; y < tile.end.y; ++y) {
      for (Index plane = z - radius.z; plane <= z + radius.z; ++plane) {
        if (y > tile.begin.y)
          columns.exchange(line(0, plane, y + radius.y), line(1, plane, y - radius.y - 1));
        else
          for (const auto& [row, times] : first_rows) columns.add(line(0, plane, row), times);
      }
      writer.produce(z, y, [&](u8* result) {
        columns.medians(2 * radius.x + 1, volume(window_of(radius)), result);
      });
      check_interrupt();
    }
  }
}

}  // namespace

void median_by_counting(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                        Border border) {
  const Extent size = window_of(radius);
  (size.z * size.y <= 127 ? filter<std::int8_t> : filter<i16>)(image, out, tile, radius, border);
}

}  // namespace lk::LK_ISA
