// Kernels work along rows. One whose result does not depend on the order of the axes can be given
// the best axis as its rows: the one that is dense in memory, unless it is very short.
#pragma once

#include <cstdlib>
#include <utility>

#include "lesionkit/view.hpp"

namespace lk {

class Orientation {
 public:
  /// `layout` is the array whose memory order counts most.
  explicit Orientation(const ConstView& layout) {
    const Extent shape = layout.shape, stride = layout.stride;
    const auto is_denser = [&](Index length, Index step) {
      return length > 1 && std::abs(step) < std::abs(stride.x);
    };
    if (is_denser(shape.z, stride.z) && std::abs(stride.z) < std::abs(stride.y))
      row_axis_ = &Extent::z;
    else if (is_denser(shape.y, stride.y)) row_axis_ = &Extent::y;
    if (shape.*row_axis_ < short_row && shape.y >= long_row) row_axis_ = &Extent::y;
    else if (shape.*row_axis_ < short_row && shape.x >= long_row) row_axis_ = &Extent::x;
  }

  /// For kernels that round floats, whose result must not depend on the layout.
  static Orientation by_shape(ConstView view) {
    view.stride = {};
    return Orientation(view);
  }

  /// The axis that is dense in memory, however short.
  static Orientation by_memory(ConstView view) {
    for (Index* length : {&view.shape.z, &view.shape.y, &view.shape.x})
      if (*length > 1) *length = long_row;
    return Orientation(view);
  }

  template <class T>
  Axes<T> operator()(Axes<T> values) const {
    if (row_axis_ != &Extent::x) std::swap(values.x, row_axis_ == &Extent::y ? values.y : values.z);
    return values;
  }

  template <class Byte>
  BasicView<Byte> operator()(BasicView<Byte> view) const {
    view.shape = (*this)(view.shape);
    view.stride = (*this)(view.stride);
    return view;
  }

 private:
  static constexpr Index short_row = 32, long_row = 256;
  Index Extent::* row_axis_ = &Extent::x;
};

}  // namespace lk
