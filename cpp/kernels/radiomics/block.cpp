#include "kernels/radiomics/block.hpp"

#include "loops/bits.hpp"
#include "loops/levels.hpp"

namespace lk::LK_ISA {

LevelBlock::LevelBlock(const ConstView& image, const ConstView& mask, Quantizer quantizer,
                       bool is_deep)
    : shape(image.shape),
      deep(is_deep),
      levels(static_cast<Index>(quantizer.levels)),
      row_step(shape.x + 1),
      plane_step((shape.y + 1) * row_step),
      margin((deep ? plane_step : 0) + row_step + 1),
      memory_(shape.z * plane_step + 2 * margin) {
  for (int k = 0; k < std::ssize(steps); ++k) {
    const Extent step = earlier_neighbour(k);
    steps[k] = step.z * plane_step + step.y * row_step + step.x;
  }
  for_each_tile(image, {.cycles = 1}, [&](const Tile& tile) {
    const LevelReader reader(image, mask, quantizer, tile);
    const Index width = tile.width();
    const Buffer<u16> row(width, Uninitialized{});
    for_each_row(tile, [&](Index z, Index y) {
      if (!reader.read(z, y, row.data())) return;
      u16* const __restrict to =
          memory_.data() + margin + z * plane_step + y * row_step + tile.begin.x;
      for (Index x = 0; x < width; ++x) to[x] = static_cast<u16>(row[x] + 1);  // no_level gives 0
    });
  });
  find_chunks();
}

void LevelBlock::find_chunks() {
  plane_starts_.reserve(shape.z + 1);
  plane_starts_.push_back(0);
  for (Index z = 0; z < shape.z; ++z) {
    for (Index y = 0; y < shape.y; ++y) {
      const Index start = z * plane_step + y * row_step, end = start + shape.x;
      const auto used_from = [&](Index position) LK_LAMBDA {
        return bits_of(load(data() + position) != Vec<u16>(0)) & low_bits(end - position);
      };
      for (Index position = start; position < end; position += lanes<u16>) {
        const u64 used = used_from(position);
        if (!used) continue;
        position += std::countr_zero(used);
        const u64 own = used_from(position);
        chunks_.push_back({static_cast<u64>(position), static_cast<u64>(std::bit_width(own)),
                           static_cast<u64>(std::popcount(own))});
      }
      check_interrupt_at(z * shape.y + y);
    }
    plane_starts_.push_back(std::ssize(chunks_));
  }
}

Slab::Slab(const LevelBlock& of, Index first_plane, Index last_plane)
    : block(of), first(first_plane), last(last_plane) {
  Index count = 0;
  for (const Chunk chunk : chunks()) count += chunk.pixels;
  pixels = static_cast<double>(count);
}

}  // namespace lk::LK_ISA
