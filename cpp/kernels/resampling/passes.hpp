// One aligned pass: between rows, along z or y, or within rows, along x. Both round alike, so the
// result does not depend on which axis is dense in memory.
#pragma once

#include "kernels/resampling/taps.hpp"

namespace lk::LK_ISA {

/// Writes the weighted sum of `count` rows, which are `width` long. It works in whole vectors.
using RowBlender = void (*)(const std::byte* const* rows, const double* weights, std::byte* out,
                            Index width);

/// For 1 to 4 rows of `dtype`, with a result in float64 for float64 and else in float32. A single
/// row is converted and not weighted.
RowBlender row_blender(DType dtype, int count);

/// Resamples rows along their length. With order 0 it moves values of any dtype.
class RowSampler {
 public:
  static constexpr Index most_rows = 4;

  RowSampler(const Stretch& stretch, int order, DType dtype);

  /// Rows of the output need room for one vector at least.
  void operator()(const std::byte* const* rows, std::byte* const* out, Index count) const {
    sample_(*this, rows, out, count);
  }

 private:
  /// The voxels that a block of a vector takes for one tap lie in up to so many blocks of the row,
  /// or else they are loaded one by one.
  static constexpr int most_windows = 3;

  template <class W>
  void prepare(const Stretch& stretch, int tap_count);
  template <class W, int TapCount, int Windows>
  static void sample(const RowSampler& self, const std::byte* const* rows, std::byte* const* out,
                     Index count);

  Index width_;
  // For each vector of the output, and each tap:
  Buffer<Index> offsets_;      ///< in bytes, of each block's first window, or of each lane's voxel
  Buffer<u8> shuffles_;        ///< a vector for each window
  Buffer<std::byte> weights_;  ///< a vector
  void (*sample_)(const RowSampler&, const std::byte* const*, std::byte* const*, Index);
};

}  // namespace lk::LK_ISA
