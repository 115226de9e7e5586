// Runs of pixels are numbered by counting bits, and joined wherever two of them first touch.
#include "lesionkit/regions.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"
#include "runtime/sort.hpp"

namespace lk::LK_ISA {
namespace {

/// For each byte, how many of its bits are set up to and including each position.
constexpr auto running_counts = [] {
  std::array<u64, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte)
    for (int bit = 0; bit < 8; ++bit)
      table[byte] |= u64(std::popcount(byte & ((2u << bit) - 1))) << 8 * bit;
  return table;
}();

class Labeller {
 public:
  explicit Labeller(const BitImage& bits)
      : bits_(bits), before_(bits.shape.z * bits.plane_step, Uninitialized{}) {
    for (Index at = 0; at < bits.shape.z * bits.plane_step; ++at) {
      before_[at] = runs_;
      runs_ += std::popcount(starts(at));
    }
    parents_ = Buffer<i32>(runs_ + 1 + lanes<i32>, Uninitialized{});
    std::iota(parents_.data(), parents_.data() + runs_ + 1 + lanes<i32>, 0);
  }

  /// Joins the rows of a layer to their earlier neighbours: within it, or in the layer before.
  /// A layer is a plane of a volume, or a row of an image.
  void join_layer(Index layer, int connectivity, bool within, bool before) {
    if (!bits_.deep) return before ? join_rows(0, layer, 0, -1, connectivity > 1) : void();
    for (Index y = 0; y < bits_.shape.y; ++y) {
      const u64* const row = bits_.row(layer, y);
      if (std::all_of(row, row + bits_.words, std::logical_not{})) continue;
      if (within) join_rows(layer, y, 0, -1, connectivity > 1);
      if (!before) continue;
      join_rows(layer, y, -1, 0, connectivity > 1);
      if (connectivity > 1)
        for (const Index dy : {-1, 1}) join_rows(layer, y, -1, dy, connectivity > 2);
    }
  }

  /// Replaces each run's parent with its label. A parent is always an earlier run.
  i32 number() {
    i32 count = 0;
    for (i32 run = 1; run <= runs_; ++run) {
      check_interrupt_at(run);
      const i32 parent = parents_[run];
      count += parent == run ? 1 : 0;
      parents_[run] = parent == run ? count : parents_[parent];
    }
    return count;
  }

  /// Puts the labels in the raster order of the image with y and x exchanged.
  void renumber_transposed(i32 count) {
    const Extent shape = bits_.shape;
    std::vector<std::pair<Index, i32>> first(count, {volume(shape), 0});
    i32 run = 0;
    for_each_row({0, {}, shape}, [&](Index z, Index y) {
      for (Index w = 0; w < bits_.words; ++w) {
        for_each_bit(starts(bits_.row(z, y) - bits_.data() + w), [&](int bit) LK_LAMBDA {
          const i32 index = parents_[++run] - 1;
          const Index place = (z * shape.x + 64 * w + bit) * shape.y + y;
          first[index] = {lesser(first[index].first, place), index};
        });
      }
    });
    sort_interruptibly(first);
    std::vector<i32> labels(count);
    for (i32 rank = 0; rank < count; ++rank) labels[first[rank].second] = rank + 1;
    for (run = 1; run <= runs_; ++run) parents_[run] = labels[parents_[run] - 1];
  }

  /// Writes whole vectors, from pixel `first` of a row on.
  void paint(Index z, Index y, Index first, Index width, i32* out) const {
    constexpr Index step = lanes<i32>;
    Index at = bits_.row(z, y) - bits_.data() + first / 64;
    for (Index start = 0; start < width; start += 64, ++at) {
      const Index end = lesser(start + 64, width);
      u64 inside = bits_.data()[at], begins = starts(at);
      const i32* labels = &parents_[before_[at]];
      if (!inside) {
        for (Index x = start; x < end; x += step) store(out + x, Vec<i32>(0));
        continue;
      }
      for (Index x = start; x < end; x += step, inside >>= step, begins >>= step) {
        const u64 low = running_counts[begins & 255];
        const u64 counts[] = {low,
                              running_counts[begins >> 8 & 255] + (low >> 56) * 0x0101010101010101};
        const Vec<u32> run = xsimd::bitwise_cast<u32>(load_widened_words(counts));
        store(out + x, xsimd::select(flags_from<i32>(inside), xsimd::swizzle(load(labels), run),
                                     Vec<i32>(0)));
        labels += std::popcount(begins & low_bits(step));
      }
    }
  }

 private:
  u64 starts(Index at) const { return bits_.data()[at] & ~from_left(bits_.data() + at); }

  /// The last run that starts at or before `bit`, which is 0 to 64, of word `at`.
  i32 run_at(Index at, int bit) const {
    at += bit / 64;
    return before_[at] + std::popcount(starts(at) << (63 - bit % 64));
  }

  void join_rows(Index z, Index y, Index dz, Index dy, bool diagonal) {
    const Index apart = dz * bits_.plane_step + dy * bits_.row_step;
    for (Index at = bits_.row(z, y) - bits_.data(), end = at + bits_.words; at < end; ++at) {
      const u64 *const own = bits_.data() + at, *const other = own + apart;
      if (!*own) continue;
      const auto join_at = [&](u64 contacts, int dx) LK_LAMBDA {
        for_each_bit(contacts, [&](int bit) LK_LAMBDA {
          unite(run_at(at, bit), run_at(at + apart, bit + dx));
        });
      };
      // A corner to the left needs no shift: its run is the last that starts before here.
      u64 contacts = *own & *other & ~(from_left(own) & from_left(other));
      if (diagonal) contacts |= *own & ~*other & from_left(other) & ~from_left(own);
      join_at(contacts, 0);
      if (diagonal) join_at(*own & ~*other & from_right(other) & ~from_right(own), 1);
    }
  }

  i32 root(i32 run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  void unite(i32 a, i32 b) {
    a = root(a);
    b = root(b);
    parents_[greater(a, b)] = lesser(a, b);
  }

  const BitImage& bits_;
  Buffer<i32> before_, parents_;
  i32 runs_ = 0;
};

}  // namespace

void label(const ConstView& given_mask, int connectivity, const View& given_out) {
  Checks("mask", given_mask, DType::u8).output("out", given_out, DType::i32);
  require_between("connectivity", connectivity, 1, 3);

  const Orientation turn = Orientation::by_shape(given_mask);
  const ConstView mask = turn(given_mask);
  const View out = turn(given_out);
  for_each_image(mask, 1, [&](Index i) {
    const BitImage bits = BitImage::of(mask, i);
    Labeller labeller(bits);
    const Index layers = bits.deep ? mask.shape.z : mask.shape.y;
    const int bands = static_cast<int>(lesser<Index>(workers_for(0.3 * mask.pixels()), layers));
    parallel_for(bands, bands, [&](Index band, int) {
      for (Index first = layers * band / bands, layer = first; layer < layers * (band + 1) / bands;
           ++layer) {
        labeller.join_layer(layer, connectivity, true, layer > first);
        if (bits.deep || layer % 256 == 0) check_interrupt();
      }
    });
    for (Index band = 1; band < bands; ++band)
      labeller.join_layer(layers * band / bands, connectivity, false, true);
    const i32 count = labeller.number();
    if (mask.shape != given_mask.shape) labeller.renumber_transposed(count);

    const View labels = out.image(i);
    for_each_tile(labels, {.cycles = 0.3, .max_width = is_transposed(labels) ? 512 : 8192},
                  [&](const Tile& tile) {
                    const Index whole = tile.width() / 64 * 64;
                    i32 tail[64];
                    const RowWriter<i32> writer(labels, tile);
                    for_each_row(tile, [&](Index z, Index y) {
                      writer.produce(z, y, [&](i32* row) {
                        labeller.paint(z, y, tile.begin.x, whole, row);
                        labeller.paint(z, y, tile.begin.x + whole, tile.width() - whole, tail);
                        std::copy_n(tail, tile.width() - whole, row + whole);
                      });
                    });
                  });
  });
}

}  // namespace lk::LK_ISA
