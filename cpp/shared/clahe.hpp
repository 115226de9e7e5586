// The geometry and the curves of CLAHE, which the CPU and CUDA kernels share. They follow OpenCV.
#pragma once

#include "shared/quantize.hpp"
#include "shared/tables.hpp"

namespace lk {

inline constexpr int clahe_bins = 256;

/// The size of a tile. If any axis does not divide evenly, the image is extended along all.
LK_SHARED constexpr Extent clahe_tile_size(const ConstView& image, Extent tiles) {
  const Extent shape = image.shape;
  const bool even = shape.z % tiles.z == 0 && shape.y % tiles.y == 0 && shape.x % tiles.x == 0;
  const Index extra = even ? 0 : 1;
  return {image.ndim == 3 ? shape.z / tiles.z + extra : 1, shape.y / tiles.y + extra,
          shape.x / tiles.x + extra};
}

LK_SHARED inline Quantizer clahe_quantizer(double low, double high) {
  return {low, high > low ? clahe_bins / (high - low) : 0, clahe_bins};
}

/// Clips a tile's histogram, spreads the excess evenly, and writes the cumulative curve. `counts`
/// is used up.
LK_SHARED inline void clahe_curve(u32* counts, double clip_limit, u8* curve) {
  u32 total = 0, excess = 0;
  for (int bin = 0; bin < clahe_bins; ++bin) total += counts[bin];
  const u32 limit =
      clip_limit > 0
          ? static_cast<u32>(clamped<double>(clip_limit * total / clahe_bins, 1, total + 1.0))
          : total;
  for (int bin = 0; bin < clahe_bins; ++bin) excess += counts[bin] - lesser(counts[bin], limit);
  const u32 each = excess / clahe_bins, rest = excess % clahe_bins,
            gap = rest ? clahe_bins / rest : clahe_bins;
  const float scale = 255.0f / static_cast<float>(greater(total, 1u));
  for (int bin = 0; bin < clahe_bins; ++bin) counts[bin] = lesser(counts[bin], limit) + each;
  for (u32 i = 0; i < rest; ++i) ++counts[i * gap];
  u32 sum = 0;
  for (int bin = 0; bin < clahe_bins; ++bin) counts[bin] = sum += counts[bin];
  for (int bin = 0; bin < clahe_bins; ++bin)
    curve[bin] = static_cast<u8>(pixel_cast<i32>(static_cast<float>(counts[bin]) * scale));
}

/// Blends four curve values, packed a byte each: top left, top right, bottom left, bottom right.
template <class T>
LK_SHARED_INLINE T blend_corners(u32 four, T across, T down) {
  const auto corner = [&](int i) { return static_cast<T>(static_cast<i32>(four >> 8 * i & 255)); };
  const T top = corner(0) + (corner(1) - corner(0)) * across,
          bottom = corner(2) + (corner(3) - corner(2)) * across;
  return top + (bottom - top) * down;
}

/// The two tiles whose centres lie on either side of a position, and the second's share.
struct TilePair {
  LK_SHARED TilePair(Index position, Index size, Index tiles) {
    const Index cell = (2 * position + size) / (2 * size);
    first = greater<Index>(cell - 1, 0);
    second = lesser(cell, tiles - 1);
    share =
        static_cast<double>(2 * position + size - 2 * size * cell) / static_cast<double>(2 * size);
    end = ceil_div(2 * size * cell + size, 2);
  }

  Index first, second, end;  ///< the pair holds for positions below `end`
  double share;
};

}  // namespace lk
