// The positions in the source that the rows of a tile pass through, under any map. They are sums
// of fixed-point terms, one for each axis of the output. Such a sum is exact, so a position does
// not depend on the tile, or on which axis the rows lie along.
#pragma once

#include <functional>

#include "kernels/resampling/sampling.hpp"

namespace lk::LK_ISA {

/// The widest tile.
inline constexpr Index longest_walk = 256;
/// Loops over a row may run on to a multiple of this, so that they need no scalar end.
inline constexpr Index walk_step = lanes<float>;
template <class T>
using WalkRow = std::array<T, longest_walk + 2 * walk_step>;

/// A position lies past the centre of the voxel `below`, by from 0 up to but not including 1. Its
/// methods are written so that the loops that call them vectorise.
struct Place {
  i32 below;
  u32 fraction;  ///< in units of 2^-32, and raised by `grid_tolerance`
  i32 residue;   ///< what the fraction leaves out, in units of 2^-60

  LK_INLINE bool is_central() const { return fraction >> central_bits == 0; }

  /// How far the position lies past the centre of `voxel`, which is at most 1 from `below`,
  /// limited to between 0 and 1.
  template <class W>
  LK_INLINE W past(i32 voxel) const {
    // With 24 bits the linear weights of floats sum to exactly 1.
    constexpr int bits = std::is_same_v<W, float> ? 24 : 30;
    const u32 own = greater(fraction >> (32 - bits), 1u) & (is_central() ? 0 : ~0u);
    const auto steps = static_cast<i32>(own + (static_cast<u32>(below - voxel) << bits));
    const W coarse = static_cast<W>(clamped(steps, 0, 1 << bits)) / (1 << bits);
    if constexpr (std::is_same_v<W, float>) return coarse;
    constexpr auto raised_by = static_cast<i32>(grid_tolerance * 0x1p60);
    const i32 fine = static_cast<i32>((fraction & 3) << 28) + residue - raised_by;
    const i32 counts = -static_cast<i32>(!is_central() & (below == voxel));
    return coarse + static_cast<W>(fine & counts) * W(0x1p-60);
  }

 private:
  static constexpr int central_bits = 3;
  static_assert(2 * grid_tolerance * 0x1p32 == 1 << central_bits);
};

/// Follows one axis of the source along a row. Positions are raised by `grid_tolerance`, so that
/// rounding down treats those just short of a centre or a face as if they were on it.
class Track {
 public:
  /// The most that an offset and the travel from it may add up to, in voxels.
  static constexpr double most_reach = 0x1p30;

  /// With `is_nearest`, positions are raised by half a voxel too.
  Track(const Coordinate& coordinate, Index length, bool is_nearest, const Tile& tile)
      : step_(coordinate.step), origin_(coordinate.offset, 1) {
    constexpr i64 half = i64{1} << 31;
    origin_.fixed += Term(grid_tolerance, 1).fixed + (is_nearest ? half : 0);
    first_face_ = is_nearest ? 0 : -half;
    last_face_ = first_face_ + 2 * half * length;
    const Index width = tile.width();
    for (Index x = 0; x < round_up(width, walk_step) + walk_step; ++x) {
      const Term term(step_.x, tile.begin.x + lesser(x, width - 1));
      terms_[x] = term.fixed;
      wholes_[x] = static_cast<i32>(term.fixed >> 32);
      fractions_[x] = static_cast<u32>(term.fixed);
      residues_[x] = term.residue;
    }
  }

  void go_to_plane(Index z) { plane_ = origin_ + Term(step_.z, z); }
  void go_to_row(Index y) { row_ = plane_ + Term(step_.y, y); }

  /// Narrows the columns from `begin` to `end` to those that lie inside the source.
  void clip(Index& begin, Index& end) const {
    if (begin == end) return;
    const bool rises = step_.x >= 0;
    const i64 entry = (rises ? first_face_ : last_face_) - row_.fixed;
    const i64 exit = (rises ? last_face_ : first_face_) - row_.fixed;
    const auto is_past = [&](i64 face, Index x) { return (terms_[x] >= face) == rises; };
    const auto first_past = [&](i64 face) {
      return begin + first_index(end - begin, [&](Index i) { return is_past(face, begin + i); });
    };
    if (is_past(exit, end - 1)) end = first_past(exit);
    if (!is_past(entry, begin)) begin = first_past(entry);
  }

  LK_INLINE Place place(Index x) const {
    const u32 fraction = static_cast<u32>(row_.fixed) + fractions_[x];
    const i32 carry = fraction < static_cast<u32>(row_.fixed) ? 1 : 0;
    return {static_cast<i32>(row_.fixed >> 32) + wholes_[x] + carry, fraction,
            row_.residue + residues_[x]};
  }

 private:
  struct Term {
    Term() = default;
    Term(double step, Index count) {
      const double scaled = step * static_cast<double>(count) * 0x1p32;
      fixed = std::llrint(scaled);
      residue = static_cast<i32>((scaled - static_cast<double>(fixed)) * 0x1p28);
    }
    friend Term operator+(Term a, Term b) {
      a.fixed += b.fixed;
      a.residue += b.residue;
      return a;
    }

    i64 fixed = 0;  ///< with 32 bits of fraction
    i32 residue = 0;
  };

  Axes<double> step_;
  Term origin_, plane_, row_;
  i64 first_face_, last_face_;
  // The terms along x, whole and in the pieces that vectors take.
  WalkRow<i64> terms_;
  alignas(cache_line) WalkRow<i32> wholes_, residues_;
  alignas(cache_line) WalkRow<u32> fractions_;
};

/// A row of a tile, to be sampled from `begin` to `end`. That is one vector's length at least,
/// unless the row is shorter; so some of those positions may lie outside the source.
struct Walk {
  const Axes<Track>& tracks;
  const ConstView& source;
  /// A voxel of the source from which 32 bits reach all that the tile needs.
  Extent anchor;
  /// In bytes, from the voxel below a position to one that a later row will be the first to need.
  Index ahead;
  Index begin, end;
  std::byte* out;
};

/// The address may lie anywhere.
LK_INLINE void prefetch(const std::byte* origin, Index offset) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(origin) + offset));
}

/// Samples rows in one way.
using RowWalker = std::function<void(const Walk&)>;

RowWalker nearest_walker(const Sampling& sampling);
RowWalker linear_walker(const Sampling& sampling);
RowWalker cubic_walker(const Sampling& sampling);

}  // namespace lk::LK_ISA
