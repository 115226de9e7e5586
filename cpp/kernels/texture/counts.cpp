#include "kernels/texture/counts.hpp"

#include "kernels/texture/checks.hpp"
#include "loops/levels.hpp"
#include "loops/neighbourhood.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int tables_together = 4;
/// Up to here, one counter can serve two offsets at once, which halves the work.
constexpr Index most_levels_in_triples = 39;

/// Below the diagonal of a symmetric matrix, else past the end.
constexpr Index spare_cell(Index levels, bool symmetric) {
  return symmetric ? levels : levels * levels;
}

/// The cell of each pair. Pairs with a pixel that has no level go to a spare cell.
template <class Cell>
void find_cells(const u16* first, const u16* second, Index n, bool symmetric, Index levels,
                Cell* cells) {
  const auto at = [](const u16* row) LK_LAMBDA {
    if constexpr (sizeof(Cell) == 2) return load(row);
    else return load_widened<Cell>(row);
  };
  const Vec<Cell> row_length(static_cast<Cell>(levels)),
      spare(static_cast<Cell>(spare_cell(levels, symmetric)));
  for (Index x = 0; x < n; x += lanes<Cell>) {
    const Vec<Cell> a = at(first + x), b = at(second + x), high = xsimd::max(a, b);
    const Vec<Cell> cell = symmetric ? xsimd::min(a, b) * row_length + high : a * row_length + b;
    store(cells + x, xsimd::select(high == Vec<Cell>(no_level), spare, cell));
  }
}

/// Tables take turns, so that a repeated cell does not wait on its own counter. A flat stretch is
/// counted at once.
template <int Tables, class Cell>
void count_cells(const Rows<Cell>& rows, Index n, u32* first_table, Index table_pitch) {
  constexpr Index block = 16;
  const Cell* cells[Tables];
  u32* tables[Tables];
  unrolled<Tables>([&](auto o) LK_LAMBDA {
    cells[o] = rows[o];
    tables[o] = first_table + o * table_pitch;
  });
  const auto add = [&](Index x, u32 times) LK_LAMBDA {
    unrolled<Tables>([&](auto o) LK_LAMBDA { tables[o][cells[o][x]] += times; });
  };
  for (Index start = 0; start < n; start += 64) {
    u64 changes = 0;
    unrolled<Tables>([&](auto o) LK_LAMBDA { changes |= bits_where_changed(cells[o] + start); });
    Index x = start;
    if (changes <= 1 && start + 64 <= n) {
      add(x, 64);
      continue;
    }
    for (const Index end = lesser(start + 64, n); x + block <= end; x += block, changes >>= block) {
      if ((changes & low_bits(block)) <= 1) add(x, block);
      else unrolled<block>([&](auto i) LK_LAMBDA { add(x + i, 1); });
    }
    for (; x < lesser(start + 64, n); ++x) add(x, 1);
  }
}

/// The cell of each pixel with two of its neighbours, in a cube with a last level for "none".
void find_triples(const u16* own, const u16* first, const u16* second, Index n, Index levels,
                  u16* cells) {
  const Vec<u16> none(static_cast<u16>(levels)), side = none + u16{1};
  for (Index x = 0; x < n; x += lanes<u16>) {
    const auto at = [&](const u16* row) LK_LAMBDA { return xsimd::min(load(row + x), none); };
    store(cells + x, (at(own) * side + at(first)) * side + at(second));
  }
}

/// Sums a cube of triples into the matrices of its two offsets.
void fold_triples(const u32* cube, Index levels, bool symmetric, u32* first, u32* second) {
  const Index side = levels + 1;
  const auto add = [&](u32* matrix, Index a, Index b, u32 count) {
    matrix[symmetric && b < a ? b * levels + a : a * levels + b] += count;
  };
  const auto in_row = [&](Index c, Index limit) {
    return flags_from<u32>(c < limit ? low_bits(limit - c) : 0);
  };
  constexpr Index parts = (most_levels_in_triples + lanes<u32>) / lanes<u32>;
  for (Index a = 0; a < levels; ++a) {
    Vec<u32> columns[parts];
    std::fill_n(columns, parts, Vec<u32>(0));
    for (Index b = 0; b < side; ++b) {
      Vec<u32> total(0);
      unrolled<parts>([&](auto p) LK_LAMBDA {
        const Vec<u32> counts = load(cube + (a * side + b) * side + p * lanes<u32>);
        columns[p] += counts;
        total += xsimd::select(in_row(p * lanes<u32>, side), counts, Vec<u32>(0));
      });
      if (b < levels) add(first, a, b, xsimd::reduce_add(total));
    }
    u32 sums[parts * lanes<u32>];
    unrolled<parts>([&](auto p) LK_LAMBDA { store(sums + p * lanes<u32>, columns[p]); });
    for (Index b = 0; second && b < levels; ++b) add(second, a, b, sums[b]);
  }
}

/// Calls `find(recent, table, cells)` for each table and row, and counts the cells.
template <class Cell, class Find>
void count_tile(const LevelReader& reader, const Tile& tile, Extent halo, const Rows<u32>& tables,
                Index first_table, Index count, const Find& find) {
  RecentRows<u16> recent(tile, halo);
  const Index width = tile.width(), delay = halo.z * (tile.height() + 2 * halo.y) + halo.y;
  const Rows<Cell> cells(tables_together, round_up(width, 64));
  std::vector<bool> occupied;
  for_each_row(tile, halo, [&](Index z, Index y) {
    occupied.push_back(reader.read(z, y, recent.push()));
    if (!tile.holds_row(z - halo.z, y - halo.y) || !occupied.end()[-1 - delay]) return;
    for (Index first = 0; first < count; first += tables_together) {
      const Index group = lesser<Index>(tables_together, count - first);
      for (Index t = 0; t < group; ++t) find(recent, first + t, cells[t]);
      with_constant<1, tables_together>(group, [&](auto size) {
        count_cells<size>(cells, width, tables[first_table + first], tables.pitch());
      });
    }
  });
}

void count_pairs(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                 Table<i64> out) {
  const Index levels = pairing.levels, offsets = std::ssize(pairing.offsets);
  for_each_image(image, static_cast<double>(offsets), [&](Index i) {
    for_each_matrix(image, mask, pairing, i,
                    [&](const PairCounts& counts, Index offset, Index position) {
                      i64* const matrix = &out[(i * offsets + offset) * levels * levels];
                      std::fill_n(matrix, levels * levels, 0);
                      counts.for_each_cell(position, [&](Index a, Index b, u32 count) {
                        matrix[a * levels + b] += count;
                        if (pairing.symmetric) matrix[b * levels + a] += count;
                      });
                    });
  });
}

}  // namespace

PairCounts::PairCounts(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                       Index index, std::span<const Extent> offsets)
    : levels_(pairing.levels), symmetric_(pairing.symmetric), tables_(0, 0) {
  const Index count = std::ssize(offsets), levels = levels_, spare = spare_cell(levels, symmetric_);
  const Index cube = (levels + 1) * (levels + 1) * (levels + 1);
  const bool triples =
      levels <= most_levels_in_triples && count > 1 && count < 16 && image.pixels() > 3 * cube;
  const Index tables = triples ? ceil_div(count, 2) : count,
              size = triples ? cube : levels * levels + 1;
  const Extent halo = reach_of({offsets.begin(), offsets.end()});
  const TileGrid grid(image.image(index),
                      {.halo = halo, .cycles = 0.5 + 0.6 * count, .plane_bytes = 2});
  const int workers = static_cast<int>(clamped<Index>(image.pixels() / size, 1, grid.workers()));
  Rows<u32> counts(workers * tables, size + 64);

  parallel_for(grid.count(), workers, [&](Index t, int worker) {
    Tile tile = grid[t];
    tile.image = index;
    const LevelReader reader(image, mask, Quantizer::of(pairing.bins, index), tile, halo,
                             Border::constant);
    const auto find_pairs = [&](const RecentRows<u16>& recent, Index o, auto* cells) {
      find_cells(recent.at({}), recent.at(offsets[o]), tile.width(), symmetric_, levels, cells);
    };
    const auto find = [&](const RecentRows<u16>& recent, Index table, u16* cells) {
      if (!triples) return find_pairs(recent, table, cells);
      find_triples(recent.at({}), recent.at(offsets[2 * table]),
                   recent.at(offsets[lesser(2 * table + 1, count - 1)]), tile.width(), levels,
                   cells);
    };
    if (levels <= 256 && spare < 65536)
      count_tile<u16>(reader, tile, halo, counts, worker * tables, tables, find);
    else count_tile<i32>(reader, tile, halo, counts, worker * tables, tables, find_pairs);
  });
  for (Index t = tables; t < workers * tables; ++t) {
    u32* const __restrict total = counts[t % tables];
    const u32* const __restrict part = counts[t];
    for (Index i = 0; i < size; ++i) total[i] += part[i];
  }

  if (triples) {
    tables_ = Rows<u32>(count, levels * levels + 64);
    for (Index o = 0; o < count; o += 2)
      fold_triples(counts[o / 2], levels, symmetric_, tables_[o],
                   o + 1 < count ? tables_[o + 1] : nullptr);
  } else {
    tables_ = std::move(counts);
    for (Index o = 0; o < count; ++o) tables_[o][spare] = 0;
  }
}

void glcm(const ConstView& image, const ConstView& mask, const Pairing& pairing, Table<i64> out) {
  Checks check = check_pairing(image, mask, pairing, max_levels);
  check.table("out", out,
              {image.count, std::ssize(pairing.offsets), pairing.levels, pairing.levels});

  const Orientation turn(image);
  count_pairs(turn(image), turn(mask), turned(pairing, turn), out);
}

}  // namespace lk::LK_ISA
