// What the ways of resampling share: the call, its map, and the cutting of the output into tiles.
#pragma once

#include "lesionkit/sampling.hpp"
#include "loops/rows.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {

/// Axis 0 is z, 1 is y and 2 is x.
template <class Values>
constexpr auto& along(Values& values, int axis) {
  return axis == 0 ? values.z : axis == 1 ? values.y : values.x;
}

using AxisOrder = std::array<int, 3>;

/// How the position along one axis of the source follows from an index of the output.
struct Coordinate {
  Axes<double> step;
  double offset = 0;
  /// 0 also where the axis has one voxel, or is met only at its voxels' centres.
  int order = 0;
};

struct Sampling {
  ConstView source;
  View out;
  Axes<Coordinate> map;
  double fill;

  int order() const { return greater(map.z.order, greater(map.y.order, map.x.order)); }
};

/// The weights of the four coefficients around a position that lies `past` the second.
template <class W>
LK_INLINE std::array<W, 4> spline_weights(W past) {
  const W rest = 1 - past, sixth = W(1) / 6, peak = W(2) / 3;
  return {rest * rest * rest * sixth, peak - past * past * (1 - past * W(0.5)),
          peak - rest * rest * (1 - rest * W(0.5)), past * past * past * sixth};
}

/// Calls `body` with a type whose values have the size of `dtype`, to move them unchanged.
template <class Body>
void visit_size(DType dtype, Body&& body) {
  if (size_of(dtype) == 1) body.template operator()<u8>();
  else if (size_of(dtype) == 2) body.template operator()<u16>();
  else visit_real(size_of(dtype) == 4 ? DType::f32 : DType::f64, body);
}

/// The first index below `count` that `is_past`, or `count`. All later ones must be past too.
template <class IsPast>
Index first_index(Index count, const IsPast& is_past) {
  Index low = 0;
  for (Index high = count; low < high;) {
    const Index middle = (low + high) / 2;
    if (is_past(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/// Halves `size` until `fits(size)` or one voxel is left. Each time, the axis that is longest in
/// units of `ideal` is cut.
template <class Fits>
Extent halved_until(Extent size, Extent ideal, const Fits& fits) {
  while (volume(size) > 1 && !fits(size)) {
    const auto excess = [&](int axis) {
      return static_cast<double>(along(size, axis) - 1) / static_cast<double>(along(ideal, axis));
    };
    int longest = 0;
    for (int axis : {1, 2})
      if (excess(axis) > excess(longest)) longest = axis;
    along(size, longest) = ceil_div(along(size, longest), 2);
  }
  return size;
}

/// The place of the box with this number in raster order, among `cuts` along each axis.
constexpr Extent unravelled(Index index, Extent cuts) {
  return {index / (cuts.x * cuts.y) % cuts.z, index / cuts.x % cuts.y, index % cuts.x};
}

/// The part of an image from `begin` up to `end`, cut into boxes of `size`.
class Boxes {
 public:
  Boxes(Extent begin, Extent end, Extent size) : begin_(begin), end_(end), size_(size) {
    for (int axis = 0; axis < 3; ++axis)
      along(cuts_, axis) = ceil_div(along(end, axis) - along(begin, axis), along(size, axis));
  }

  Index count() const { return volume(cuts_); }

  /// Numbers from `count()` on go on to the next images of a batch.
  Tile operator[](Index index) const {
    const Extent place = unravelled(index, cuts_);
    Tile box{.image = index / count()};
    for (int axis = 0; axis < 3; ++axis) {
      along(box.begin, axis) = along(begin_, axis) + along(place, axis) * along(size_, axis);
      along(box.end, axis) = lesser(along(box.begin, axis) + along(size_, axis), along(end_, axis));
    }
    return box;
  }

 private:
  Extent begin_, end_, size_, cuts_;
};

inline int dense_axis(const ConstView& view) {
  return Orientation::by_memory(view)(Axes<int>{0, 1, 2}).x;
}

/// True if whole vectors can be loaded from the rows of a view, or stored to them.
inline bool has_vector_rows(const ConstView& view) {
  const Index item = size_of(view.dtype);
  return view.stride.x == item && view.shape.x * item >= Index{sizeof(Vec<u8>)};
}

/// As `copy_image`, and quick whichever axis is dense in either view.
void copy_box(const ConstView& from, const View& to);

/// Sets each voxel of a batch to `value`.
void fill_images(const View& out, double value);

/// Calls `write(rows)` with a view that stands for the image `out` and takes whole vectors.
template <class Write>
void write_by_rows(const View& out, const Write& write) {
  if (has_vector_rows(out)) return write(out);
  const StagedImage staged(out);
  write(staged.view);
  copy_box(staged.view, out);
}

/// For a map by which each axis of the source follows the same axis of the output, and no other.
void sample_aligned(const Sampling& sampling);

/// For any map. With order 3, the source must be a `Spline`.
void sample_oblique(const Sampling& sampling);

}  // namespace lk::LK_ISA
