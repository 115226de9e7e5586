// Grey levels from values, for texture and CLAHE on the CPU and in CUDA.
#pragma once

#include "lesionkit/texture.hpp"
#include "shared/pixel.hpp"

namespace lk {

/// The level of a pixel that is masked out or not finite.
inline constexpr u16 no_level = 0xffff;

struct Quantizer {
  double origin, scale, levels;

  /// Row `image` of a table of bins.
  LK_SHARED static Quantizer of(Table<const double> bins, Index image) {
    const double* const row = &bins[image * BinsColumn::count];
    return {row[BinsColumn::origin], row[BinsColumn::scale], row[BinsColumn::levels]};
  }

  LK_SHARED u16 operator()(double value) const {
    constexpr double nudge = 1e-9;  // a value on an edge must not be rounded into the bin below
    const double position = (value - origin) * scale + nudge;
    const double level = position > 0 ? lesser(position, levels - 1) : 0;
    return static_cast<u16>(static_cast<i32>(is_finite(value) ? level : no_level));
  }
};

}  // namespace lk
