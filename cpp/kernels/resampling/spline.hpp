// The coefficients of the cubic B-spline through an image's voxels.
#pragma once

#include "kernels/resampling/sampling.hpp"

namespace lk::LK_ISA {

/// The distance at which a voxel's part in a coefficient of this dtype is lost in rounding.
constexpr int spline_horizon(DType dtype) { return dtype == DType::f64 ? 28 : 12; }

class Spline {
 public:
  /// Each row goes on, mirrored, for this many coefficients at both ends.
  static constexpr Index margin = 2;

  /// Filters one image along the axes that have order 3 in `map`.
  Spline(const ConstView& image, const Axes<Coordinate>& map);

  /// Floats in dense rows. They are NaN at the voxels that are not finite.
  ConstView coefficients() const { return coefficients_; }

 private:
  Buffer<std::byte> memory_;
  View coefficients_;
};

}  // namespace lk::LK_ISA
