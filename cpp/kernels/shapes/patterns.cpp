// Counts the cubes that the mesh crosses. Four rows of bits hold the corners of a row of cubes.
#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

struct alignas(32) Tally {
  i64 cubes, z, y, x;
};
using Tallies = std::array<Tally, cube_patterns>;

void count_row(const BitImage& bits, Index z, Index y, Tallies& tallies) {
  constexpr Index step = 56;
  constexpr u64 whole = low_bits(step);
  const u64* const rows[] = {bits.row(z - 1, y - 1), bits.row(z - 1, y), bits.row(z, y - 1),
                             bits.row(z, y)};
  for (Index first = 0, last = bits.shape.x; first <= last; first += step) {
    const u64 a = bits_from(rows[0], first - 1), b = bits_from(rows[1], first - 1);
    const u64 c = bits_from(rows[2], first - 1), d = bits_from(rows[3], first - 1);
    const auto add = [&](int x, i64 count) LK_LAMBDA {
      Tally& tally =
          tallies[(a >> x & 3) + 4 * (b >> x & 3) + 16 * ((c >> x & 3) + 4 * (d >> x & 3))];
      tally = {tally.cubes + count, tally.z + count * z, tally.y + count * y,
               tally.x + count * (first + x) + count * (count - 1) / 2};
    };
    const u64 any = a | b | c | d, all = a & b & c & d;
    const u64 crossed = (any | any >> 1) & ~(all & all >> 1) & whole;
    // A flat side, such as the whole of a mask in 2-D, repeats one pattern.
    if (crossed == whole && !(((a ^ a >> 1) | (b ^ b >> 1) | (c ^ c >> 1) | (d ^ d >> 1)) & whole))
      add(0, step);
    else for_each_bit(crossed, [&](int x) LK_LAMBDA { add(x, 1); });
  }
}

Index swapped_pattern(Index pattern, Swap swap) {
  if (swap.axis == 2) return pattern;
  Index swapped = 0;
  for_each_bit(pattern, [&](int bit) {
    const Extent corner = swap(Extent{bit >> 2, bit >> 1 & 1, bit & 1});
    swapped |= Index{1} << (4 * corner.z + 2 * corner.y + corner.x);
  });
  return swapped;
}

}  // namespace

void count_patterns(const BitImage& bits, Swap swap, i64* patterns) {
  const Extent cubes{bits.shape.z + 1, bits.shape.y + 1, bits.shape.x + 1};
  const int workers = workers_for(static_cast<double>(cubes.z * cubes.y * (80 + cubes.x / 4)));
  std::vector<Tallies> parts(workers);
  for_each_row_of(cubes, workers,
                  [&](Index z, Index y, int worker) { count_row(bits, z, y, parts[worker]); });

  std::fill_n(patterns, cube_patterns * PatternColumn::count, 0);
  for (const Tallies& part : parts) {
    for (Index pattern = 0; pattern < cube_patterns; ++pattern) {
      const Tally& tally = part[pattern];
      if (tally.cubes == 0) continue;
      i64* const row = patterns + swapped_pattern(pattern, swap) * PatternColumn::count;
      const Extent sums = swap(Extent{tally.z, tally.y, tally.x});
      row[PatternColumn::cubes] += tally.cubes;
      row[PatternColumn::positions] += sums.z;
      row[PatternColumn::positions + 1] += sums.y;
      row[PatternColumn::positions + 2] += sums.x;
    }
  }
}

}  // namespace lk::LK_ISA
