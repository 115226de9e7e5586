// Which voxels of the source, with what weights, make each position along one aligned axis.
#pragma once

#include "kernels/resampling/sampling.hpp"

namespace lk::LK_ISA {

struct Taps {
  /// order + 1, or one less at a voxel's centre, where the last tap has no weight.
  int count;
  /// Relative to the stretch, and within it even beyond `count`.
  std::array<i32, 4> voxels;
  std::array<double, 4> weights;
};

/// A part of one axis of the output, and the part of the source that it draws on.
struct Stretch {
  Index begin, end;
  Index source_begin, source_end;
  /// For each index of the output.
  std::vector<Taps> taps;
};

class AlignedAxis {
 public:
  /// With `is_reversed`, voxels are counted from the source's far end.
  AlignedAxis(const Sampling& sampling, int axis, bool is_reversed);

  /// The indices of the output that lie inside the source.
  Index begin() const { return begin_; }
  Index end() const { return end_; }
  int order() const { return order_; }

  /// The most voxels of the source that `count` neighbours in the output span.
  double span(Index count) const {
    return lesser(std::abs(step_) * static_cast<double>(count - 1) + order_ + 1, length_);
  }

  Stretch stretch(Index begin, Index end) const;

 private:
  double position(Index index) const;
  void find_taps(Index index, Taps& taps) const;

  double step_, offset_, length_;
  int order_;
  bool is_reversed_, is_single_precision_;
  Index begin_, end_;
};

}  // namespace lk::LK_ISA
