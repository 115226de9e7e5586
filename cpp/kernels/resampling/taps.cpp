#include "kernels/resampling/taps.hpp"

namespace lk::LK_ISA {

AlignedAxis::AlignedAxis(const Sampling& sampling, int axis, bool is_reversed)
    : step_(along(along(sampling.map, axis).step, axis)),
      offset_(along(sampling.map, axis).offset),
      length_(static_cast<double>(along(sampling.source.shape, axis))),
      order_(along(sampling.map, axis).order),
      is_reversed_(is_reversed),
      is_single_precision_(sampling.out.dtype != DType::f64) {
  const auto first_past = [&](double face) {
    return first_index(along(sampling.out.shape, axis),
                       [&](Index index) { return (position(index) >= face) == (step_ >= 0); });
  };
  const Index low = first_past(-0.5), high = first_past(length_ - 0.5);
  begin_ = lesser(low, high);
  end_ = greater(low, high);
}

double AlignedAxis::position(Index index) const {
  const double exact = offset_ + step_ * static_cast<double>(index);
  const double half_steps = std::rint(2 * exact) / 2;
  return std::abs(exact - half_steps) <= grid_tolerance ? half_steps : exact;
}

void AlignedAxis::find_taps(Index index, Taps& taps) const {
  const auto length = static_cast<Index>(length_);
  double at = position(index);
  if (order_ == 0) at += 0.5;
  if (order_ == 1) at = clamped(at, 0.0, length_ - 1);
  const double below = std::floor(at);
  double past = at - below;
  // On this grid the linear weights sum to exactly 1, so flat regions stay flat.
  if (is_single_precision_ && past > 0)
    past = clamped(std::rint(past * 0x1p24), 1.0, 0x1p24 - 1) * 0x1p-24;

  taps.count = order_ == 0 || past > 0 ? order_ + 1 : order_;
  taps.weights = order_ == 3 ? spline_weights(past) : std::array<double, 4>{1 - past, past};
  const Index first = static_cast<Index>(below) - order_ / 2;
  for (int tap = 0; tap <= order_; ++tap) {
    const Index voxel = border_source(first + lesser(tap, taps.count - 1), length, Border::mirror);
    taps.voxels[tap] = static_cast<i32>(is_reversed_ ? length - 1 - voxel : voxel);
  }
}

Stretch AlignedAxis::stretch(Index begin, Index end) const {
  Stretch stretch{begin, end, static_cast<Index>(length_), 0, std::vector<Taps>(end - begin)};
  for (Index index = begin; index < end; ++index) {
    Taps& taps = stretch.taps[index - begin];
    find_taps(index, taps);
    for (int tap = 0; tap <= order_; ++tap) {
      stretch.source_begin = lesser<Index>(stretch.source_begin, taps.voxels[tap]);
      stretch.source_end = greater<Index>(stretch.source_end, taps.voxels[tap] + 1);
    }
  }
  for (Taps& taps : stretch.taps)
    for (int tap = 0; tap <= order_; ++tap) taps.voxels[tap] -= stretch.source_begin;
  return stretch;
}

}  // namespace lk::LK_ISA
