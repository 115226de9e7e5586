// The two families that compare a pixel with all its neighbours at once.
#include "kernels/radiomics/sizes.hpp"

namespace lk::LK_ISA {
namespace {

/// A pixel has 0 to 26 neighbours.
constexpr Index neighbour_counts = 27;

/// Calls `body(earlier, later)` with the levels of each two opposite neighbours.
template <int First, class Body>
LK_INLINE void for_each_direction(const LevelBlock& block, const u16* at, const Body& body) {
  const Index row = block.row_step, plane = block.plane_step;
  unrolled<13 - First>([&](auto d) LK_LAMBDA {
    constexpr Extent step = earlier_neighbour(First + d);
    const Index offset = step.z * plane + step.y * row + step.x;
    body(load(at + offset), load(at - offset));
  });
}

template <int First>
void count_dependence(const LevelBlock& block, std::span<const Chunk> chunks, SizeCounts& counts) {
  u16 columns[2][1024];
  LaneQueue queue(columns, counts.counter());
  for_each_chunk(chunks, [&](Chunk chunk) LK_LAMBDA {
    const u16* const at = block.data() + chunk.position;
    const Vec<u16> levels = load(at);
    Vec<u16> before(1), after(0);
    for_each_direction<First>(block, at, [&](Vec<u16> earlier, Vec<u16> later) LK_LAMBDA {
      before = xsimd::incr_if(before, earlier == levels);
      after = xsimd::incr_if(after, later == levels);
    });
    queue.add(inside(chunk, levels), {levels, before + after});
  });
  queue.finish();
}

/// Adds |level * n - the sum of the n neighbours| to the cell of (level, n), or 1 if n is 0. These
/// are whole numbers, so the order does not matter. Half of the neighbours' sum fits 16 bits.
template <int First>
void sum_differences(const LevelBlock& block, std::span<const Chunk> chunks, i64* cells) {
  u16 columns[4][1024];
  LaneQueue queue(columns, [cells](Index level, Index n, Index before, Index after) LK_LAMBDA {
    cells[level * neighbour_counts + n] += std::abs(level * n - before - after);
  });
  for_each_chunk(chunks, [&](Chunk chunk) LK_LAMBDA {
    const u16* const at = block.data() + chunk.position;
    const Vec<u16> levels = load(at), one(1);
    Vec<u16> before(0), after(0), n(0);
    for_each_direction<First>(block, at, [&](Vec<u16> earlier, Vec<u16> later) LK_LAMBDA {
      before += earlier;
      after += later;
      n += xsimd::min(earlier, one) + xsimd::min(later, one);
    });
    queue.add(inside(chunk, levels), {levels, n, xsimd::incr_if(before, n == Vec<u16>(0)), after});
  });
  queue.finish();
}

/// A level that occurs among the pixels that have a neighbour.
struct Tone {
  double level, share, difference;
};

FeatureSums tone_features_of(const std::vector<Tone>& tones, double pixels) {
  double differences = 0, weighted = 0;
  for (const Tone& tone : tones) {
    differences += tone.difference;
    weighted += tone.share * tone.difference;
  }
  // Each sum is over both orders of two levels, and so twice what these loops give.
  double spread = 0, imbalance = 0, complexity = 0, strength = 0;
  for (std::size_t i = 0; i < tones.size(); ++i) {
    const Tone a = tones[i];
    for (const Tone& b : std::span(tones).first(i)) {
      const double gap = a.level - b.level, shares = a.share + b.share;
      spread += a.share * b.share * gap * gap;
      imbalance += std::abs(a.level * a.share - b.level * b.share);
      complexity += gap * (a.share * a.difference + b.share * b.difference) / shares;
      strength += shares * gap * gap;
    }
  }
  const double count = static_cast<double>(tones.size());
  constexpr double flat_coarseness = 1e6;  // the IBSI's value
  // Below this, the levels' weights are equal but for rounding.
  const bool is_balanced = imbalance * pixels < 0.5;
  return {{weighted > 0 ? 1 / weighted : flat_coarseness,
           count > 1 ? 2 * spread / (count * (count - 1)) * differences / pixels : 0,
           count == 1    ? 0
           : is_balanced ? NAN
                         : weighted / (2 * imbalance),
           2 * complexity / pixels, differences > 0 ? 2 * strength / differences : 0},
          1};
}

}  // namespace

FeatureSums describe_dependence(const Slab& slab) {
  const LevelBlock& block = slab.block;
  const int workers = workers_for(3 * slab.pixels);
  std::vector<SizeCounts> counts;
  for (int worker = 0; worker < workers; ++worker)
    counts.emplace_back(block.levels, neighbour_counts);
  slab.share_out(workers, [&](auto first, std::span<const Chunk> chunks, int worker) {
    count_dependence<first>(block, chunks, counts[worker]);
  });
  for (int worker = 1; worker < workers; ++worker) counts[0].absorb(counts[worker]);
  return counts[0].describe(slab.pixels);
}

FeatureSums describe_tones(const Slab& slab, bool counts_lone) {
  const LevelBlock& block = slab.block;
  const int workers = workers_for(4 * slab.pixels);
  const Rows<i64> cells(workers, (block.levels + 1) * neighbour_counts);
  slab.share_out(workers, [&](auto first, std::span<const Chunk> chunks, int worker) {
    sum_differences<first>(block, chunks, cells[worker]);
  });

  std::vector<Tone> tones;
  double pixels = 0;
  for (Index level = 1; level <= block.levels; ++level) {
    if (slab.histogram[level] == 0) continue;
    const auto cell = [&](Index n) {
      i64 sum = 0;
      for (int worker = 0; worker < workers; ++worker)
        sum += cells[worker][level * neighbour_counts + n];
      return static_cast<double>(sum);
    };
    Tone tone{static_cast<double>(level), static_cast<double>(slab.histogram[level]), 0};
    if (!counts_lone) tone.share -= cell(0);
    for (Index n = 1; n < neighbour_counts; ++n)
      tone.difference += cell(n) / static_cast<double>(n);
    pixels += tone.share;
    if (tone.share > 0) tones.push_back(tone);
  }
  for (Tone& tone : tones) tone.share /= pixels;
  return tones.empty() ? FeatureSums{} : tone_features_of(tones, pixels);
}

}  // namespace lk::LK_ISA
