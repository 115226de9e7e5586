// Run lengths. Most runs are one pixel long, and those are never visited: they are what the longer
// ones leave of the histogram.
#include "kernels/radiomics/sizes.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index longest_tabled_run = 32;
constexpr int along_rows = 12;

void count_along_rows(const Slab& slab, SizeCounts& counts) {
  const auto count = counts.counter();
  Index start = 0;
  for_each_chunk(slab.chunks(), [&](Chunk chunk) LK_LAMBDA {
    const u16* const at = slab.block.data() + chunk.position;
    const Vec<u16> levels = load(at);
    const u32 own = bits_of(inside(chunk, levels));
    const u32 continues = bits_of(levels == load(at - 1)) & own;
    const u32 goes_on = bits_of(levels == load(at + 1)) & own;
    const Index position = chunk.position;
    u32 starts = goes_on & ~continues;
    const auto take_start = [&]() LK_LAMBDA {
      start = position + std::countr_zero(starts);
      starts &= starts - 1;
    };
    if (!(continues & 1)) take_start();
    for (u32 ends = continues & ~goes_on; ends; ends &= ends - 1) {
      const int end = std::countr_zero(ends);
      count(at[end], position + end + 1 - start);
      take_start();
    }
  });
}

/// Each pixel extends the run of the one before it, a vector at a time. The lengths so far are kept
/// for this plane and the last.
void count_across_rows(const Slab& slab, int direction, SizeCounts& counts) {
  const LevelBlock& block = slab.block;
  const Index step = block.steps[direction], planes = direction < first_in_plane ? 2 : 1;
  const Index margin = block.row_step + lanes<u16>, pitch = block.plane_step + 2 * margin;
  const Buffer<u16> lengths(planes * pitch, Uninitialized{});
  u16 columns[2][1024];
  LaneQueue queue(columns, counts.counter());
  for (Index z = slab.first; z < slab.last; ++z) {
    const Index origin = z * block.plane_step;
    const u16* const plane = block.data() + origin;
    u16* const current = lengths.data() + margin + z % planes * pitch;
    const u16* const earlier =
        lengths.data() + margin + (z + 1) % planes * pitch + step + (planes - 1) * block.plane_step;
    for_each_chunk(block.chunks(z, z + 1), [&](Chunk chunk) LK_LAMBDA {
      const Index at = chunk.position - origin;
      const Vec<u16> levels = load(plane + at);
      const Flags<u16> continues = levels == load(plane + at + step);
      const Vec<u16> length = xsimd::select(continues, load(earlier + at), Vec<u16>(0)) + u16{1};
      store(current + at, length);
      const Flags<u16> ends = levels != load(plane + at - step);
      queue.add(inside(chunk, levels) & continues & ends, {levels, length});
    });
    if (z % 16 == 15) check_interrupt();
  }
  queue.finish();
}

}  // namespace

FeatureSums describe_runs(const Slab& slab, bool merge_directions, int skipped) {
  const LevelBlock& block = slab.block;
  std::vector<int> directions;
  for (int k = block.deep ? 0 : first_in_plane; k <= along_rows; ++k)
    if (!(skipped >> k & 1)) directions.push_back(k);
  if (directions.empty()) return {};
  const Index count = std::ssize(directions);
  const Index longest = greater(greater(block.shape.x, block.shape.y), block.shape.z);
  const double all_pixels = slab.pixels * static_cast<double>(count);

  std::vector<std::optional<SizeCounts>> kept(count);
  std::vector<FeatureSums> found(count);
  parallel_for(count, workers_for(all_pixels), [&](Index d, int) {
    SizeCounts counts(block.levels, lesser(longest, longest_tabled_run));
    if (directions[d] == along_rows) count_along_rows(slab, counts);
    else count_across_rows(slab, directions[d], counts);
    counts.count_rest_as_single(slab.histogram);
    if (merge_directions) kept[d] = std::move(counts);
    else found[d] = counts.describe(slab.pixels);
  });

  for (Index d = 1; d < count; ++d) {
    if (merge_directions) kept[0]->absorb(*kept[d]);
    else found[0].absorb(found[d]);
  }
  return merge_directions ? kept[0]->describe(all_pixels) : found[0];
}

}  // namespace lk::LK_ISA
