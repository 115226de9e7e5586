// Co-occurrence of neighbours in a region, in all directions.
#include <cstdlib>

#include "kernels/radiomics/families.hpp"
#include "kernels/texture/summary.hpp"

namespace lk::LK_ISA {
namespace {

/// A pair of levels has a cache line, with a counter for each direction.
constexpr Index slots = 16;
constexpr Index most_levels_in_lines = 256;

template <class Cells>
FeatureSums describe_cells(const LevelBlock& block, const Cells& cells) {
  static const FeatureRequest request = [] {
    FeatureRequest all;
    for (int f = 0; f < feature_count; ++f) all.features.push_back(static_cast<Feature>(f));
    return all;
  }();
  static const StatisticSet needed(request.features, true);
  Summary summary(block.levels, true);
  summary.take(cells);
  FeatureSums found;
  found.matrices =
      summary.write(request, needed, static_cast<double>(block.levels), found.values.data());
  return found;
}

template <int First>
void count_into_lines(const LevelBlock& block, std::span<const Chunk> chunks, u32* lines) {
  const Index row = block.row_step, plane = block.plane_step, pitch = (block.levels + 1) * slots;
  for_each_chunk(chunks, [&](Chunk chunk) LK_LAMBDA {
    const u16* at = block.data() + chunk.position;
    for (const u16* const end = at + chunk.length; at < end; ++at) {
      u32* const own = lines + *at * pitch;
      unrolled<13 - First>([&](auto d) LK_LAMBDA {
        constexpr Extent step = earlier_neighbour(First + d);
        ++own[at[step.z * plane + step.y * row + step.x] * slots + d];
      });
    }
  });
}

/// For many pixels and few levels: one pass counts every direction.
FeatureSums describe_by_lines(const Slab& slab, Index directions, bool merge_directions) {
  const LevelBlock& block = slab.block;
  const Index side = block.levels + 1, size = side * side * slots;
  const double work = slab.pixels * static_cast<double>(directions);
  const int workers = lesser(workers_for(work), static_cast<int>(1 + work / size / 4));
  const Rows<u32> tables(workers, size);
  slab.share_out(workers, [&](auto first, std::span<const Chunk> chunks, int worker) {
    count_into_lines<first>(block, chunks, tables[worker]);
  });
  u32* const __restrict lines = tables[0];
  for (int worker = 1; worker < workers; ++worker) {
    const u32* const __restrict more = tables[worker];
    for (Index i = 0; i < size; ++i) lines[i] += more[i];
  }

  struct Cell {
    Index a, b;
    std::array<u32, slots> counts;
  };
  std::vector<Cell> used;
  used.reserve(side * side / 2);
  for (Index a = 1; a < side; ++a) {
    for (Index b = a; b < side; ++b) {
      const u32 *const upper = lines + (a * side + b) * slots, *const lower =
                                                                   lines + (b * side + a) * slots;
      Cell cell{a - 1, b - 1, {}};
      u32 any = 0;
      for (Index d = 0; d < slots; ++d) any |= cell.counts[d] = upper[d] + (a != b ? lower[d] : 0);
      if (any) used.push_back(cell);
    }
  }
  FeatureSums sums;
  for (Index d = 0; d < (merge_directions ? 1 : directions); ++d) {
    sums.absorb(describe_cells(block, [&](const auto& add) {
      for (const Cell& cell : used)
        add(cell.a, cell.b,
            merge_directions ? std::reduce(cell.counts.begin(), cell.counts.end(), i64{0})
                             : i64{cell.counts[d]});
    }));
  }
  return sums;
}

/// The upper triangle of a matrix with a list of its used cells, so that the empty ones cost no
/// time, and no memory until they are touched.
class SparsePairs {
 public:
  SparsePairs(Index levels, double pairs)
      : counts_(static_cast<i64*>(std::calloc(cell_of(levels, levels) + 1, sizeof(i64))),
                std::free),
        used_(lesser(cell_of(levels, levels), static_cast<Index>(pairs)) + 1, Uninitialized{}) {
    if (!counts_) throw std::bad_alloc();
  }

  void count(const Slab& slab, Index step) {
    Index size = size_;
    u16 columns[2][1024];
    LaneQueue queue(columns, [&, counts = counts_.get()](Index low, Index high) LK_LAMBDA {
      used_[size] = {static_cast<u16>(low), static_cast<u16>(high)};
      size += counts[cell_of(low, high)]++ == 0 ? 1 : 0;
    });
    for_each_chunk(slab.chunks(), [&](Chunk chunk) LK_LAMBDA {
      const u16* const at = slab.block.data() + chunk.position;
      const Vec<u16> own = load(at), other = load(at + step), low = xsimd::min(own, other);
      queue.add(inside(chunk, low), {low, xsimd::max(own, other)});
    });
    queue.finish();
    size_ = size;
  }

  /// It is empty afterwards.
  FeatureSums describe(const LevelBlock& block) {
    return describe_cells(block, [&](const auto& add) {
      for (const auto [low, high] : std::span(used_.data(), std::exchange(size_, 0)))
        add(low - 1, high - 1, std::exchange(counts_[cell_of(low, high)], 0));
    });
  }

 private:
  static Index cell_of(Index low, Index high) { return (high * (high - 1) >> 1) + low; }

  std::unique_ptr<i64[], decltype(&std::free)> counts_;
  Buffer<std::array<u16, 2>> used_;
  Index size_ = 0;
};

FeatureSums describe_sparsely(const Slab& slab, Index directions, bool merge_directions) {
  const LevelBlock& block = slab.block;
  const std::span steps = std::span(block.steps).last(directions);
  const double pairs = slab.pixels * static_cast<double>(directions);
  if (merge_directions) {
    SparsePairs matrix(block.levels, pairs);
    for (const Index step : steps) matrix.count(slab, step);
    return matrix.describe(block);
  }
  const int workers = workers_for(4 * pairs);
  std::vector<std::optional<SparsePairs>> matrices(workers);
  std::vector<FeatureSums> found(directions);
  parallel_for(directions, workers, [&](Index d, int worker) {
    if (!matrices[worker]) matrices[worker].emplace(block.levels, slab.pixels);
    matrices[worker]->count(slab, steps[d]);
    found[d] = matrices[worker]->describe(block);
  });
  for (Index d = 1; d < directions; ++d) found[0].absorb(found[d]);
  return found[0];
}

}  // namespace

FeatureSums describe_pairs(const Slab& slab, bool merge_directions) {
  const Index levels = slab.block.levels, directions = slab.block.deep ? 13 : 4;
  const bool is_dense =
      levels <= most_levels_in_lines && slab.pixels >= static_cast<double>(2 * levels * levels);
  return (is_dense ? describe_by_lines : describe_sparsely)(slab, directions, merge_directions);
}

}  // namespace lk::LK_ISA
