// Each row of a window is sorted, and the rows are merged in pairs. Two windows, one above the
// other, share all their pairs and differ in one outer row each (Adams 2021).
#include "kernels/median/methods.hpp"
#include "loops/direct.hpp"
#include "loops/neighbourhood.hpp"
#include "loops/ordered.hpp"
#include "simd/sorting.hpp"

namespace lk::LK_ISA {
namespace {

/// The median of two sorted lists together, of which `outer` is the shorter.
template <class V, std::size_t N, std::size_t M>
LK_INLINE V median_of(const std::array<V, N>& shared, const std::array<V, M>& outer) {
  constexpr int middle = (N + M) / 2;
  V median = shared[middle];
  unrolled<M>([&](auto i) LK_LAMBDA {
    median = xsimd::min(median, xsimd::max(shared[middle - 1 - i], outer[i]));
  });
  return median;
}

template <class T>
bool try_three_by_three(const ConstView& image, const View& out, const Tile& tile, Border border) {
  using V = Vec<T>;
  const auto across = [](V a, V b, V c) LK_LAMBDA { return sorted(std::array{a, b, c}); };
  const auto down = [](const ThreeRows<std::array<V, 3>>& rows) LK_LAMBDA {
    const auto &a = rows.upper, &b = rows.lower, &c = rows.outer;
    const auto middle = [](V p, V q, V r) LK_LAMBDA {
      return xsimd::max(xsimd::min(p, q), xsimd::min(xsimd::max(p, q), r));
    };
    return middle(xsimd::max(xsimd::max(a[0], b[0]), c[0]), middle(a[1], b[1], c[1]),
                  xsimd::min(xsimd::min(a[2], b[2]), c[2]));
  };
  return try_direct_filter<T, 2>(image, out, tile, border, across, down);
}

/// The medians of two rows, one of which is the centre of `recent` and the other above it.
/// `earlier` carries the merged pairs from one call to the next.
template <int Depth, int Side, class K>
void select_two_rows(const RecentRows<K>& recent, K* earlier, Index n, K* above, K* centre) {
  constexpr int radius = Side / 2, line = Depth * Side, step = lanes<K>;
  using Pair = std::array<Vec<K>, 2 * line>;
  const K* rows[4][Depth];
  unrolled<4 * Depth>([&](auto i) LK_LAMBDA {
    constexpr Index dy[] = {-radius - 1, radius - 2, radius - 1, radius};
    rows[i / Depth][i % Depth] = recent.at({i % Depth - Depth / 2, dy[i / Depth], -radius});
  });
  const Index last = greater<Index>(n - step, 0);
  for (Index start = 0; start < n; start += step) {
    const Index x = lesser(start, last);
    const auto row = [&](int r) LK_LAMBDA {
      std::array<Vec<K>, line> values;
      unrolled<line>([&](auto i)
                         LK_LAMBDA { values[i] = opaque(load(rows[r][i / Side] + x + i % Side)); });
      return sorted(values);
    };
    const auto replace_next = [&](const Pair& pair) LK_LAMBDA {
      Pair before;
      unrolled<2 * line>([&](auto i) LK_LAMBDA {
        before[i] = load(earlier + i * step);
        store(earlier + i * step, pair[i]);
      });
      earlier += 2 * line * step;
      return before;
    };
    const auto shared = [&](const Pair& newest) LK_LAMBDA {
      if constexpr (radius == 1) return newest;
      else if constexpr (radius == 2) return merged(replace_next(newest), newest);
      else {
        const Pair second = replace_next(newest);
        return merged(merged(second, newest), replace_next(second));
      }
    }(merged(row(1), row(2)));
    store(above + x, median_of(shared, row(0)));
    store(centre + x, median_of(shared, row(3)));
  }
}

template <class T>
void filter(const ConstView& image, const View& out, const Tile& tile, Extent radius,
            Border border) {
  if (radius == Extent{0, 1, 1} && try_three_by_three<T>(image, out, tile, border)) return;
  using K = Key<T>;
  const auto select = radius.z == 1   ? select_two_rows<3, 3, K>
                      : radius.y == 1 ? select_two_rows<1, 3, K>
                      : radius.y == 2 ? select_two_rows<1, 5, K>
                                      : select_two_rows<1, 7, K>;
  const KeyRows<T> keys(image, out, tile, radius, border, false);
  Tile even = tile;
  even.end.y += tile.height() % 2;
  const Index width = tile.width();
  RecentRows<K> recent(even.height() + 2 * radius.y, radius, {radius.z, radius.y + 1, 0}, width,
                       radius.x);
  const Buffer<K> pairs((radius.y - 1) * 2 * (2 * radius.x + 1) * padded<K>(width));
  const Rows<K> medians(2, width);
  for_each_row(even, radius, [&](Index z, Index y) {
    keys.read(z, y, recent.push());
    const Index line = y - tile.begin.y + radius.y;
    if (z < tile.begin.z + radius.z || line < 3 || line % 2 == 0) return;
    select(recent, pairs.data(), width, medians[0], medians[1]);
    for (Index r = 0; r < 2; ++r)
      if (const Index row = y - radius.y - 1 + r; tile.holds_row(z - radius.z, row))
        keys.write(z - radius.z, row, medians[r]);
  });
}

}  // namespace

bool try_median_by_network(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                           Border border) {
  const bool is_square = radius.y == radius.x && radius.x >= 1 && radius.x <= 3;
  if (!(radius.z == 0 && is_square) && radius != Extent{1, 1, 1}) return false;
  visit_pixel(image.dtype, [&]<class T>() { filter<T>(image, out, tile, radius, border); });
  return true;
}

}  // namespace lk::LK_ISA
