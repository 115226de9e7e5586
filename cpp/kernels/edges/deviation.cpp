#include "lesionkit/edges.hpp"
#include "loops/rows.hpp"
#include "runtime/checks.hpp"
#include "shared/moments.hpp"

namespace lk::LK_ISA {
namespace {

template <class T>
Spread spread_of(const ConstView& image, const Tile& tile) {
  const RowReader<T> reader(image, tile);
  const Index width = tile.width();
  const Buffer<T> row(width);
  std::fill_n(row.data(), padded<T>(width), NAN);
  std::optional<T> shift;
  Vec<double> count(0), sum(0), squares(0);
  for_each_row(tile, [&](Index z, Index y) {
    reader.read(z, y, row.data());
    for (Index x = 0; !shift && x < width; ++x)
      if (is_finite(row[x])) shift = row[x];
    if (!shift) return;
    for (Index x = 0; x < width; x += lanes<T>) {
      const Vec<T> values = load(&row[x]);
      const auto finite = values - values == T(0);
      const Vec<T> offsets = xsimd::select(finite, values - *shift, Vec<T>(0));
      const Vec<T> ones = xsimd::select(finite, Vec<T>(1), Vec<T>(0));
      if constexpr (std::is_same_v<T, double>) {
        count += ones;
        sum += offsets;
        squares = xsimd::fma(offsets, offsets, squares);
      } else {
        const auto wide = xsimd::widen(offsets), counts = xsimd::widen(ones);
        count += counts[0] + counts[1];
        sum += wide[0] + wide[1];
        squares += xsimd::fma(wide[0], wide[0], wide[1] * wide[1]);
      }
    }
  });
  return Spread::from_sums(lane_sum(count), shift.value_or(0), lane_sum(sum), lane_sum(squares));
}

}  // namespace

void standard_deviation(const ConstView& image, Table<double> out) {
  Checks("image", image, pixel_dtypes).table("out", out, {image.count});

  const TileGrid grid(image, {.cycles = 0.4, .fixed = true});
  std::vector<Spread> parts(grid.count()), totals(image.count);
  parallel_for(grid.count(), grid.workers(), [&](Index t, int) {
    visit_real(image.dtype, [&]<class T>() { parts[t] = spread_of<T>(image, grid[t]); });
  });
  for (Index t = 0; t < grid.count(); ++t) totals[grid[t].image].absorb(parts[t]);
  for (Index i = 0; i < image.count; ++i) out[i] = totals[i].deviation();
}

}  // namespace lk::LK_ISA
