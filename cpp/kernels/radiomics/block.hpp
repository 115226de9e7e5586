// A region's grey levels in one padded block, which every family of features reads.
#pragma once

#include "loops/rows.hpp"
#include "shared/quantize.hpp"
#include "simd/compress.hpp"

namespace lk::LK_ISA {

/// Up to a vector of one row, from a pixel of the region to a pixel of the region.
struct Chunk {
  u64 position : 48;
  u64 length : 8;
  u64 pixels : 8;  ///< of the region
};

/// Levels count from 1, and 0 is outside. Zeros surround the block, so each pixel's neighbours lie
/// at fixed steps from it.
class LevelBlock {
 public:
  /// For one image. Unless it `is_deep`, there are neighbours only within a plane.
  LevelBlock(const ConstView& image, const ConstView& mask, Quantizer quantizer, bool is_deep);

  const u16* data() const { return memory_.data() + margin; }
  /// The chunks that cover the region in the planes from `first` up to `last`, in raster order.
  std::span<const Chunk> chunks(Index first, Index last) const {
    return {chunks_.data() + plane_starts_[first], chunks_.data() + plane_starts_[last]};
  }
  std::span<const Chunk> chunks() const { return chunks(0, shape.z); }

  const Extent shape;
  const bool deep;
  const Index levels, row_step, plane_step;
  /// The zeros before the first plane and after the last.
  const Index margin;
  /// The steps to the 13 neighbours that come earlier in raster order. The last 4 are in the plane.
  std::array<Index, 13> steps;

 private:
  void find_chunks();

  Buffer<u16> memory_;
  std::vector<Chunk> chunks_;
  std::vector<Index> plane_starts_;
};

/// The direction of `LevelBlock::steps[k]`.
constexpr Extent earlier_neighbour(int k) { return {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1}; }
inline constexpr int first_in_plane = 9;

/// Calls `body(first)` with the first of the block's steps that counts, as a constant.
template <class Body>
LK_INLINE void with_first_step(const LevelBlock& block, const Body& body) {
  if (block.deep) body(std::integral_constant<int, 0>{});
  else body(std::integral_constant<int, first_in_plane>{});
}

/// Calls `body(chunk)` for each, and lets Ctrl-C in.
template <class Body>
LK_INLINE void for_each_chunk(std::span<const Chunk> chunks, const Body& body) {
  constexpr std::size_t between_checks = 1 << 14;
  for (std::size_t first = 0; first < chunks.size(); first += between_checks) {
    if (first > 0) check_interrupt();
    for (const Chunk chunk : chunks.subspan(first, lesser(between_checks, chunks.size() - first)))
      body(chunk);
  }
}

/// The lanes of a chunk that are pixels of the region, given its `levels`.
LK_INLINE Flags<u16> inside(Chunk chunk, Vec<u16> levels) {
  const Vec<i16> length(static_cast<i16>(chunk.length));
  return xsimd::batch_bool_cast<u16>(lane_indices<i16>() < length) & (levels != Vec<u16>(0));
}

/// The planes of a block that make one set of matrices.
struct Slab {
  Slab(const LevelBlock& of, Index first_plane, Index last_plane);

  const LevelBlock& block;
  Index first, last;
  double pixels = 0;  ///< of the region
  /// The pixels at each level. Only the families that need it may count on it.
  std::vector<i64> histogram;

  std::span<const Chunk> chunks() const { return block.chunks(first, last); }

  /// Calls `body(first_step, chunks, worker)` in parallel on shares of the chunks. `first_step` is
  /// the first of the block's steps that counts, as a constant.
  template <class Body>
  void share_out(int workers, const Body& body) const {
    const Index size = std::ssize(chunks()), shares = workers == 1 ? 1 : 4 * workers;
    parallel_for(shares, workers, [&](Index index, int worker) {
      const Index begin = size * index / shares, end = size * (index + 1) / shares;
      with_first_step(block, [&](auto first_step) {
        body(first_step, chunks().subspan(begin, end - begin), worker);
      });
    });
  }
};

}  // namespace lk::LK_ISA
