// Each column keeps, for every level, minus the number of its values above that level. The cost
// then does not grow with the width or height of the window, and does not depend on the pixels.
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

  /// Adds a row of the image, and if there is one takes another away.
  template <class... Leaving>
  void update(const u8* entering, const Leaving*... leaving) const {
    // The levels are shifted down by 128, since signed comparisons are the quicker ones.
    const Vec<Count> lowest = lane_indices<Count>() - Count{127} - Count{1};
    Count* column = counts_[1];
    for (Index x = 0, span = span_; x < span; ++x, column += level_count) {
      unrolled<parts>([&](auto p) LK_LAMBDA {
        const Vec<Count> levels = lowest + static_cast<Count>(p * step);
        const auto is_below = [&](const u8* row)
                                  LK_LAMBDA { return levels < static_cast<Count>(row[x] - 128); };
        Vec<Count> counts = load(column + p * step);
        counts = xsimd::decr_if(counts, is_below(entering));
        ((counts = xsimd::incr_if(counts, is_below(leaving))), ...);
        store(column + p * step, counts);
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
        else sums[2 * p] += change >> 8, sums[2 * p + 1] += change << 8 >> 8;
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
  Index span_;
  Rows<Count> counts_;  ///< the first column stays empty
};

template <class Count>
void filter(const View& image, const View& out, const Tile& tile, Extent radius, Border border) {
  const RowReader<u8> reader(image, tile, radius, border);
  const RowWriter<u8> writer(out, tile);
  const Columns<Count> columns(tile.width() + 2 * radius.x);
  const Rows<u8> lines(2, tile.width() + 2 * radius.x);
  const auto line = [&](Index slot, Index z, Index y) {
    reader.read(z, y, lines[slot] + radius.x);
    return lines[slot];
  };
  for (Index z = tile.begin.z; z < tile.end.z; ++z) {
    if (z > tile.begin.z) columns.clear();
    for (Index y = tile.begin.y - 2 * radius.y; y < tile.end.y; ++y) {
      for (Index plane = z - radius.z; plane <= z + radius.z; ++plane) {
        const u8* const entering = line(0, plane, y + radius.y);
        if (y > tile.begin.y) columns.update(entering, line(1, plane, y - radius.y - 1));
        else columns.update(entering);
      }
      if (y < tile.begin.y) continue;
      writer.produce(z, y, [&](u8* result) {
        columns.medians(2 * radius.x + 1, volume(window_of(radius)), result);
      });
      check_interrupt();
    }
  }
}

}  // namespace

void median_by_counting(const View& image, const View& out, const Tile& tile, Extent radius,
                        Border border) {
  const Extent size = window_of(radius);
  (size.z * size.y <= 127 ? filter<std::int8_t> : filter<i16>)(image, out, tile, radius, border);
}

}  // namespace lk::LK_ISA
