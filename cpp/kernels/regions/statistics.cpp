#include "lesionkit/regions.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"
#include "shared/moments.hpp"

namespace lk::LK_ISA {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index most_slabs = 16;

struct Region {
  static constexpr Index far = std::numeric_limits<Index>::max();
  Index pixels = 0;
  std::array<Index, 3> start{far, far, far}, stop{}, twice_sum{};
  double count = 0, shift = 0, sum = 0, squares = 0, least = infinity, greatest = -infinity;

  void add_run(Index z, Index y, Index x, Index length) {
    const Index first[] = {z, y, x}, last[] = {z, y, x + length - 1};
    pixels += length;
    for (int a = 0; a < 3; ++a) {
      start[a] = lesser(start[a], first[a]);
      stop[a] = greater(stop[a], last[a] + 1);
      twice_sum[a] += (first[a] + last[a]) * length;
    }
  }

  void add_values(const double* values, Index length) {
    Index x = 0;
    for (; count == 0 && x < length; ++x)
      if (is_finite(values[x])) {
        count = 1;
        shift = least = greatest = values[x];
      }
    using V = Vec<double>;
    if (length - x >= 2 * lanes<double>) {
      V ones(0), sums(0), squared(0), low(least), high(greatest);
      for (; x + lanes<double> <= length; x += lanes<double>) {
        const V raw = load(values + x);
        const auto finite = raw - raw == 0.0;
        const V value = xsimd::select(finite, raw, V(shift)), offset = value - shift;
        ones += xsimd::select(finite, V(1), V(0));
        sums += offset;
        squared += offset * offset;
        low = xsimd::min(low, value);
        high = xsimd::max(high, value);
      }
      count += lane_sum(ones);
      sum += lane_sum(sums);
      squares += lane_sum(squared);
      least = xsimd::reduce_min(low);
      greatest = xsimd::reduce_max(high);
    }
    for (; x < length; ++x) {
      if (!is_finite(values[x])) continue;
      const double offset = values[x] - shift;
      count += 1;
      sum += offset;
      squares += offset * offset;
      least = lesser(least, values[x]);
      greatest = greater(greatest, values[x]);
    }
  }
};

void gather(const ConstView& labels, const ConstView& image, const Tile& tile, Index highest,
            Region* regions) {
  const Index width = tile.width();
  const RowReader<i32> label_reader(labels, tile);
  std::optional<RowReader<double>> value_reader;
  if (image) value_reader.emplace(image, tile);
  const Buffer<i32> row(round_up(width + 1, 64));
  const Buffer<double> values(width);
  for_each_row(tile, [&](Index z, Index y) {
    label_reader.read(z, y, row.data());
    bool has_values = false;
    Index begin = 0;
    for (Index x = 0; x <= width; x += 64) {
      for_each_bit(bits_where_changed(&row[x]), [&](int bit) {
        const Index end = x + bit, label = row[begin];
        if (end > begin && label > 0 && label <= highest) {
          regions[label - 1].add_run(z, y, tile.begin.x + begin, end - begin);
          if (image && !std::exchange(has_values, true)) value_reader->read(z, y, values.data());
          if (image) regions[label - 1].add_values(&values[begin], end - begin);
        }
        begin = end;
      });
    }
  });
}

/// Writes one row of the table from a region's parts, which lie `stride` apart.
void report(const Region* parts, Index count, Index stride, double* out) {
  using Column = RegionColumn;
  Region whole;
  Spread spread;
  for (const Region* part = parts; part < parts + count * stride; part += stride) {
    whole.pixels += part->pixels;
    for (int a = 0; a < 3; ++a) {
      whole.start[a] = lesser(whole.start[a], part->start[a]);
      whole.stop[a] = greater(whole.stop[a], part->stop[a]);
      whole.twice_sum[a] += part->twice_sum[a];
    }
    whole.least = lesser(whole.least, part->least);
    whole.greatest = greater(whole.greatest, part->greatest);
    spread.absorb(Spread::from_sums(part->count, part->shift, part->sum, part->squares));
  }
  std::fill_n(out, Column::count, NAN);
  out[Column::pixels] = static_cast<double>(whole.pixels);
  for (int a = 0; a < 3 && whole.pixels > 0; ++a) {
    out[Column::start + a] = static_cast<double>(whole.start[a]);
    out[Column::stop + a] = static_cast<double>(whole.stop[a]);
    out[Column::centroid + a] = static_cast<double>(whole.twice_sum[a]) / (2 * out[Column::pixels]);
  }
  if (spread.count == 0) return;
  out[Column::mean] = spread.mean;
  out[Column::deviation] = spread.deviation();
  out[Column::least] = whole.least;
  out[Column::greatest] = whole.greatest;
}

}  // namespace

void region_statistics(const ConstView& labels, const ConstView& image, Table<double> out) {
  Checks check("labels", labels, {DType::u8, DType::u16, DType::i16, DType::i32});
  check.optional_input("image", image, pixel_or_label_dtypes);
  const Index highest = check.open_table("out", out, {labels.count, RegionColumn::count});

  for_each_image(labels, 0.5, [&](Index i) {
    // Each slab has a table of its own, so there are only as many as the pixels make worthwhile.
    const TileGrid grid(labels.image(i), {.cycles = 0.5, .fixed = true});
    const Index slabs =
        clamped<Index>(labels.pixels() / (256 * highest + 1), 1, lesser(most_slabs, grid.count()));
    std::vector<Region> regions(slabs * highest);
    parallel_for(slabs, grid.workers(), [&](Index slab, int) {
      for (Index t = grid.count() * slab / slabs; t < grid.count() * (slab + 1) / slabs; ++t) {
        Tile tile = grid[t];
        tile.image = i;
        gather(labels, image, tile, highest, regions.data() + slab * highest);
      }
    });
    for (Index r = 0; r < highest; ++r)
      report(&regions[r], slabs, highest, &out[(i * highest + r) * RegionColumn::count]);
  });
}

}  // namespace lk::LK_ISA
