// Whether two arrays share memory.
#pragma once

#include <array>

#include "lesionkit/view.hpp"

namespace lk {

struct StridedAxis {
  Index length, stride;
};

inline std::array<StridedAxis, 5> axes_of(const ConstView& view) {
  return {{{view.count, view.image_stride},
           {view.channels, view.channel_stride},
           {view.shape.z, view.stride.z},
           {view.shape.y, view.stride.y},
           {view.shape.x, view.stride.x}}};
}

/// The addresses of the lowest and the highest byte of an array.
struct Span {
  Index first, last;
  bool meets(Span other) const { return first <= other.last && other.first <= last; }
};

inline Span span_of(const ConstView& view) {
  const Index address = reinterpret_cast<std::intptr_t>(view.data);
  Span span{address, address + size_of(view.dtype) - 1};
  for (const auto [length, stride] : axes_of(view)) {
    if (stride < 0) span.first += stride * (length - 1);
    else span.last += stride * (length - 1);
  }
  return span;
}

/// True if some byte belongs to both views. Views that interleave, such as two channels of one
/// picture, do not overlap. Strides too tangled to settle quickly get the benefit of the doubt.
bool share_a_byte(const ConstView& a, const ConstView& b);

}  // namespace lk
