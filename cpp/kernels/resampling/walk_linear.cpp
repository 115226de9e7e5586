// Linear interpolation along an oblique row. One loop finds the cell around each position, and a
// second loads the cell's corners and blends them along x, then y, then z.
#include "kernels/resampling/walk.hpp"
#include "simd/gather.hpp"

namespace lk::LK_ISA {
namespace {

template <class W>
struct Cells {
  /// Of the first corner, in bytes from the anchor.
  alignas(cache_line) WalkRow<i32> offsets;
  /// For each axis, the weight of the far side, from 0 to 1.
  alignas(cache_line) WalkRow<W> past[3];
};

/// A cell never overhangs the image: a position beyond the last centre is at its cell's far side.
/// With `Depth` 1, the cell is the nearest plane along z.
template <class W, int Depth>
void locate(const Walk& walk, Cells<W>* __restrict cells) {
  const auto offset = [&](int axis, Index i) LK_LAMBDA {
    const Place place = along(walk.tracks, axis).place(walk.begin + i);
    const auto length = static_cast<i32>(along(walk.source.shape, axis));
    const bool is_flat = axis == 0 && Depth == 1;
    const i32 first = clamped(place.below, 0, is_flat ? length - 1 : greater(length - 2, 0));
    if (!is_flat) cells->past[axis][i] = place.past<W>(first);
    return static_cast<u32>(first - along(walk.anchor, axis)) *
           static_cast<u32>(along(walk.source.stride, axis));
  };
  const Index count = round_up(walk.end - walk.begin, walk_step);
  for (Index i = 0; i < count; ++i)
    cells->offsets[i] = static_cast<i32>(offset(0, i) + offset(1, i) + offset(2, i));
}

template <class T>
LK_INLINE Vec<Real<T>> gather_voxels(const std::byte* from, const i32* offsets) {
  if constexpr (std::is_floating_point_v<T>) return gather<T>(from, offsets);
  else if constexpr (std::is_signed_v<T>)
    return xsimd::to_float(gather<i32, T>(from, offsets) << 16 >> 16);
  else return xsimd::to_float(gather<i32, T>(from, offsets));
}

/// The voxels at the offsets, and those that follow them in memory. One load takes both.
template <class T>
LK_INLINE std::array<Vec<Real<T>>, 2> gather_pairs(const std::byte* from, const i32* offsets) {
  if constexpr (std::is_same_v<T, double>) {
    return gather_double_pairs(from, offsets);
  } else if constexpr (std::is_same_v<T, float>) {
    return gather_float_pairs(from, offsets);
  } else if constexpr (std::is_signed_v<T>) {
    const Vec<i32> pairs = gather<i32>(from, offsets);
    return {xsimd::to_float(pairs << 16 >> 16), xsimd::to_float(pairs >> 16)};
  } else {
    constexpr int bits = 8 * sizeof(T);
    constexpr i32 mask = std::numeric_limits<T>::max();
    const Vec<i32> pairs = gather<i32, std::conditional_t<bits == 8, u16, i32>>(from, offsets);
    return {xsimd::to_float(pairs & mask), xsimd::to_float(pairs >> bits & mask)};
  }
}

/// Bit 0 of a corner's number is set on the far side along x, bit 1 along y, and bit 2 along z.
/// With `SkipsWeightless`, NaN or infinity on a side without weight has no effect.
template <int Depth, bool SkipsWeightless, class W>
LK_INLINE Vec<W> blend_corners(const Vec<W>* corners, const Cells<W>& cells, Index i) {
  Vec<W> blended[2 * Depth];
  unrolled<Depth + 1>([&](auto bit) LK_LAMBDA {
    const Vec<W>* const sides = bit == 0 ? corners : blended;
    const Vec<W> past = load(&cells.past[2 - bit][i]), rest = W(1) - past;
    unrolled<(2 * Depth >> bit)>([&](int pair) LK_LAMBDA {
      Vec<W> near = sides[2 * pair], far = sides[2 * pair + 1];
      if constexpr (SkipsWeightless) {
        near &= xsimd::bitwise_cast(rest > W(0));
        far &= xsimd::bitwise_cast(past > W(0));
      }
      blended[pair] = xsimd::fma(past, far, rest * near);
    });
  });
  return blended[0];
}

/// Corners that differ in `PairBit` are neighbours in memory; it is 0 if none are.
template <class T, int Depth, int PairBit>
void blend_cells(const Walk& walk, const Cells<Real<T>>& cells) {
  using W = Real<T>;
  const Extent shape = walk.source.shape, anchor = walk.anchor;
  const std::byte* origins[4 * Depth];
  unrolled<4 * Depth>([&](int corner) LK_LAMBDA {
    const auto side = [&](int bit, Index length) { return corner & bit && length > 1 ? 1 : 0; };
    origins[corner] = walk.source.address(anchor.z + side(4, shape.z), anchor.y + side(2, shape.y),
                                          anchor.x + side(1, shape.x));
  });
  const Index ahead = walk.ahead;
  W* const out = reinterpret_cast<W*>(walk.out) + walk.begin;
  for_each_step<lanes<W>>(walk.end - walk.begin, [&](Index i) LK_LAMBDA {
    for (Index lane = 0; lane < lanes<W>; lane += sizeof(T) == 8 ? 2 : 4)
      prefetch(origins[0], ahead + cells.offsets[i + lane]);
    Vec<W> values[4 * Depth];
    unrolled<4 * Depth>([&](auto corner) LK_LAMBDA {
      if constexpr (PairBit == 0) {
        values[corner] = gather_voxels<T>(origins[corner], &cells.offsets[i]);
      } else if constexpr ((corner & PairBit) == 0) {
        const auto [near, far] = gather_pairs<T>(origins[corner], &cells.offsets[i]);
        values[corner] = near;
        values[corner + PairBit] = far;
      }
    });
    Vec<W> value = blend_corners<Depth, false>(values, cells, i);
    if constexpr (std::is_floating_point_v<T>) {
      if (const Flags<W> is_nan = xsimd::isnan(value); xsimd::any(is_nan))
        value = xsimd::select(is_nan, blend_corners<Depth, true>(values, cells, i), value);
    }
    store(out + i, value);
  });
}

template <class T, int Depth>
RowWalker walker_for(const Sampling& sampling) {
  using W = Real<T>;
  auto blend_row = blend_cells<T, Depth, 0>;
  unrolled<Depth + 1>([&](auto bit) {
    if (along(sampling.source.stride, 2 - bit) == sizeof(T) &&
        along(sampling.source.shape, 2 - bit) > 1)
      blend_row = blend_cells<T, Depth, 1 << bit>;
  });
  return [=](const Walk& walk) {
    Cells<W> cells;
    locate<W, Depth>(walk, &cells);
    blend_row(walk, cells);
  };
}

}  // namespace

RowWalker linear_walker(const Sampling& sampling) {
  RowWalker walker;
  visit_pixel(sampling.source.dtype, [&]<class T>() {
    walker = sampling.map.z.order == 0 ? walker_for<T, 1>(sampling) : walker_for<T, 2>(sampling);
  });
  return walker;
}

}  // namespace lk::LK_ISA
