#include "loops/bits.hpp"

namespace lk::LK_ISA {
namespace {

template <class Body>
void for_each_tile_of(const ConstView& batch, Index index, const Body& body) {
  for_each_tile(batch.image(index), {.cycles = 0.08, .max_width = 8192}, [&](Tile tile) {
    tile.image = index;
    body(tile, tile.begin.x / 64, ceil_div(tile.width(), 64));
  });
}

/// Spreads `seeds` both ways through the runs of `open` that hold them.
LK_INLINE u64 fill_runs(u64 seeds, u64 open) {
  u64 filled = seeds | (((open + seeds) ^ open) & open);  // the carry runs upwards
  unrolled<6>([&](auto i) LK_LAMBDA {
    filled |= open & filled >> (1 << i);
    open &= open >> (1 << i);
  });
  return filled;
}

/// Floods from the words on `pending`, within the words `first` to `last`.
void flood_words(BitImage& reached, const BitImage& open, bool diagonal,
                 std::vector<Index>& pending, Index first, Index last) {
  u64* const seen = reached.data();
  const u64* const allowed = open.data();
  std::vector<Index> steps;
  const Index depth = open.deep ? 1 : 0;
  for (Index dz = -depth; dz <= depth; ++dz)
    for (Index dy = -1; dy <= 1; ++dy)
      if ((dz || dy) && (diagonal || !dz || !dy))
        steps.push_back(dz * open.plane_step + dy * open.row_step);

  const auto offer = [&](Index at, u64 bits) LK_LAMBDA {
    if (at < first || at >= last) return;
    if (const u64 fresh = bits & allowed[at] & ~seen[at]) {
      seen[at] |= fresh;
      pending.push_back(at);
    }
  };
  for (Index done = 1; !pending.empty(); ++done) {
    check_interrupt_at(done);
    const Index at = pending.back();
    pending.pop_back();
    const u64 bits = seen[at] = fill_runs(seen[at], allowed[at]);
    for (const Index step : steps) offer(at + step, diagonal ? bits | bits << 1 | bits >> 1 : bits);
    for (const auto& [side, carry] : {std::pair(-1, bits << 63), std::pair(1, bits >> 63)}) {
      if (!carry) continue;
      offer(at + side, carry);
      if (diagonal)
        for (const Index step : steps) offer(at + step + side, carry);
    }
  }
}

}  // namespace

BitImage BitImage::of(const ConstView& masks, Index index) {
  BitImage bits(masks);
  for_each_tile_of(masks, index, [&](const Tile& tile, Index first, Index count) {
    const RowReader<u8> reader(masks, tile);
    const Buffer<u8> buffer(64 * count);
    const Index whole = tile.width() / 64;
    for_each_row(tile, [&](Index z, Index y) {
      const auto inside = [](Vec<u8> values) { return values != Vec<u8>(0); };
      const u8* const pixels = reader.peek(z, y, buffer.data());
      u64* const row = bits.row(z, y) + first;
      for (Index w = 0; w < whole; ++w) row[w] = bits_where(pixels + 64 * w, inside);
      // The last word overlaps the one before, unless the row is short and so was copied.
      if (whole < count)
        row[whole] =
            whole ? bits_where(pixels + tile.width() - 64, inside) >> (64 * count - tile.width())
                  : bits_where(pixels, inside);
    });
  });
  return bits;
}

void BitImage::write(const View& out, Index index, bool invert) const {
  for_each_tile_of(out, index, [&](const Tile& tile, Index first, Index) {
    const RowWriter<u8> writer(out, tile);
    for_each_row(tile, [&](Index z, Index y) {
      writer.produce(z, y, [&, words = row(z, y) + first](u8* pixels) {
        for_each_step<lanes<u8>>(tile.width(), [&](Index x) LK_LAMBDA {
          const u64 bits = words[x / 64] >> x % 64 | words[x / 64 + 1] << 1 << (63 - x % 64);
          store(pixels + x,
                xsimd::select(flags_from<u8>(invert ? ~bits : bits), Vec<u8>(1), Vec<u8>(0)));
        });
      });
    });
  });
}

void flood(BitImage& reached, const BitImage& open, bool diagonal) {
  const Index layer = open.deep ? open.plane_step : open.row_step;
  const Index layers = open.deep ? open.shape.z : open.shape.y;
  const int bands =
      static_cast<int>(lesser<Index>(workers_for(8.0 * layer * layers), ceil_div(layers, 16)));
  const auto edge = [&](Index band) { return layers * band / bands * layer; };
  const auto add_seeds = [&](std::vector<Index>& pending, Index first, Index last) {
    for (Index at = last - 1; at >= first; --at)
      if (reached.data()[at]) pending.push_back(at);
  };
  parallel_for(bands, bands, [&](Index band, int) {
    std::vector<Index> pending;
    add_seeds(pending, edge(band), edge(band + 1));
    flood_words(reached, open, diagonal, pending, edge(band), edge(band + 1));
  });
  std::vector<Index> seams;
  for (Index band = 1; band < bands; ++band)
    add_seeds(seams, edge(band) - layer, edge(band) + layer);
  flood_words(reached, open, diagonal, seams, 0, edge(bands));
}

}  // namespace lk::LK_ISA
