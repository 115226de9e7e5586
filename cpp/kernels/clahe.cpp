#include "shared/clahe.hpp"

#include "lesionkit/filters.hpp"
#include "loops/levels.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {
namespace {

struct Curves {
  Extent tiles, size;
  Rows<u8> rows{volume(tiles), clahe_bins};
  u8* at(Index z, Index y, Index x) const { return rows[(z * tiles.y + y) * tiles.x + x]; }
};

void fit_curves(const ConstView& image, Index index, Quantizer quantizer, double clip_limit,
                const Curves& curves) {
  const Extent tiles = curves.tiles, size = curves.size;
  constexpr Index tables = 4, slots = (clahe_bins + 1) * tables;
  parallel_for(tiles.z * tiles.y, workers_for(1.5 * image.pixels()), [&](Index band, int) {
    const Index tz = band / tiles.y, ty = band % tiles.y;
    const Tile tile{index,
                    {tz * size.z, ty * size.y, 0},
                    {(tz + 1) * size.z, (ty + 1) * size.y, tiles.x * size.x}};
    const LevelReader reader(image, {}, quantizer, tile);
    const Buffer<u16> row(tile.width());
    const Rows<u32> counts(tiles.x, slots);
    for_each_row(tile, [&](Index z, Index y) {
      if (y % 64 == 63) check_interrupt();
      reader.read(z, y, row.data());
      // Neighbours go to different tables, so that a repeated level does not wait on one counter.
      const Vec<u16> table = lane_indices<u16>() & u16{tables - 1};
      for (Index x = 0; x < tile.width(); x += lanes<u16>)
        store(&row[x], (xsimd::min(load(&row[x]), Vec<u16>(clahe_bins)) << 2) + table);
      for (Index tx = 0; tx < tiles.x; ++tx) {
        u32* const own = counts[tx];
        const u16* const slot = &row[tx * size.x];
#pragma GCC unroll 8
        for (Index x = 0; x < size.x; ++x) ++own[slot[x]];
      }
    });
    for (Index tx = 0; tx < tiles.x; ++tx) {
      u32 merged[clahe_bins]{};
      for (Index bin = 0; bin < clahe_bins; ++bin)
        for (Index t = 0; t < tables; ++t) merged[bin] += counts[tx][bin * tables + t];
      clahe_curve(merged, clip_limit, curves.at(tz, ty, tx));
    }
  });
}

/// Blends the curves around each pixel. The four curves of a plane are packed into one table, so
/// that a pixel needs one look-up per plane.
template <class T>
void apply_curves(const ConstView& image, const View& out, const Tile& tile, Quantizer quantizer,
                  double span, const Curves& curves) {
  const Extent tiles = curves.tiles, size = curves.size;
  const Index width = tile.width(), planes = tiles.z > 1 ? 2 : 1;
  const LevelReader reader(image, {}, quantizer, tile);
  const RowReader<T> originals(image, tile);
  const RowWriter<T> writer(out, tile);
  const Buffer<u16> levels(width);
  const Buffer<T> across(width), blended(width);
  const Rows<u32> corners(planes, width);
  std::vector<TilePair> cells;
  for (Index x = tile.begin.x; x < tile.end.x; ++x) {
    const TilePair pair(x, size.x, tiles.x);
    across[x - tile.begin.x] = static_cast<T>(pair.share);
    if (cells.empty() || pair.end != cells.back().end) cells.push_back(pair);
  }
  const Rows<u32> packed(planes * std::ssize(cells), clahe_bins);
  std::pair<Index, Index> packed_for{-1, -1};

  for_each_row(tile, [&](Index z, Index y) {
    const TilePair deep(z, size.z, tiles.z), down(y, size.y, tiles.y);
    const bool stale =
        std::exchange(packed_for, {deep.end, down.end}) != std::pair(deep.end, down.end);
    reader.read(z, y, levels.data());
    for (Index p = 0; p < planes; ++p) {
      Index x = 0;
      for (Index c = 0; c < std::ssize(cells); ++c) {
        u32* const __restrict table = packed[p * std::ssize(cells) + c];
        u32* const __restrict found = corners[p];
        if (stale) {
          const Index tz = p ? deep.second : deep.first;
          const u8 *a = curves.at(tz, down.first, cells[c].first),
                   *b = curves.at(tz, down.first, cells[c].second);
          const u8 *d = curves.at(tz, down.second, cells[c].first),
                   *e = curves.at(tz, down.second, cells[c].second);
          for (int bin = 0; bin < clahe_bins; ++bin)
            table[bin] = a[bin] | b[bin] << 8 | d[bin] << 16 | u32{e[bin]} << 24;
        }
        const Index end = lesser(cells[c].end - tile.begin.x, width);
#pragma GCC unroll 8
        for (; x < end; ++x) found[x] = table[static_cast<u8>(levels[x])];
      }
    }
    for (Index p = 0; p < planes; ++p) {
      T* const __restrict sum = blended.data();
      const T below = static_cast<T>(down.share), behind = static_cast<T>(deep.share);
      for (Index x = 0; x < padded<T>(width); ++x) {
        const T value = blend_corners(corners[p][x], across[x], below);
        sum[x] = p == 0 ? value : sum[x] + (value - sum[x]) * behind;
      }
    }
    writer.produce(z, y,
                   [&, low = T(quantizer.origin), unit = T(span / 255)](T* __restrict result) {
                     if (size_of(image.dtype) <= 2) {
                       for (Index x = 0; x < width; ++x) result[x] = low + blended[x] * unit;
                       return;
                     }
                     originals.read(z, y, result);  // NaN and infinity stay as they are
                     for (Index x = 0; x < width; ++x)
                       result[x] = is_finite(result[x]) ? low + blended[x] * unit : result[x];
                   });
  });
}

void equalise(const ConstView& image, const View& out, Table<const double> ranges,
              double clip_limit, Extent tiles) {
  for_each_image(image, 3, [&](Index i) {
    const Bounds range = Bounds::of(ranges.data, i);
    const Quantizer quantizer = clahe_quantizer(range.low, range.high);
    const Curves curves{tiles, clahe_tile_size(image, tiles)};
    fit_curves(image, i, quantizer, clip_limit, curves);
    for_each_tile(image.image(i), {.cycles = 1.5}, [&](Tile tile) {
      tile.image = i;
      visit_real(image.dtype, [&]<class T>() {
        apply_curves<T>(image, out, tile, quantizer, range.high - range.low, curves);
      });
    });
  });
}

void check_range(Bounds range, DType dtype) {
  require_finite("ranges", range.low);
  require_finite("ranges", range.high);
  require(range.low <= range.high, "ranges", "must rise from low to high");
  visit_pixel(dtype, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>)
      require(range.low >= Limits::min() && range.high < Limits::max() + 1, "ranges",
              "must lie within the range of the dtype");
  });
}

}  // namespace

void clahe(const ConstView& image, const View& out, Table<const double> ranges, double clip_limit,
           Extent tiles) {
  Checks check = check_filter(image, out);
  check.table("ranges", ranges, {image.count, BoundsColumn::count});
  for (Index i = 0; i < image.count; ++i) check_range(Bounds::of(ranges.data, i), image.dtype);
  require_finite("clip_limit", clip_limit);
  require_not_negative("clip_limit", clip_limit);
  if (tiles.z == 0) tiles.z = 1;
  require_between("tiles.z", tiles.z, 1, image.shape.z);
  require_between("tiles.y", tiles.y, 1, image.shape.y);
  require_between("tiles.x", tiles.x, 1, image.shape.x);
  require_between("the number of tiles", volume(tiles), 1, max_clahe_tiles);

  const Orientation turn = Orientation::by_shape(out);
  equalise(turn(image), turn(out), ranges, clip_limit, turn(tiles));
}

}  // namespace lk::LK_ISA
