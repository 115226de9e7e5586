// Reads the map, and chooses the way to resample.
#include "kernels/resampling/sampling.hpp"
#include "kernels/resampling/spline.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

/// Floats hold any value, if only rounded.
bool holds(DType dtype, double value) {
  bool is_held = true;
  visit_pixel_or_label(dtype, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    if (std::is_integral_v<T>)
      is_held = value == std::rint(value) && value >= Limits::min() && value <= Limits::max();
  });
  return is_held;
}

/// The nearest whole number, if taking that `reach` times moves no position by a visible amount.
double tidied(double entry, Index reach) {
  const double whole = std::rint(entry);
  return std::abs(entry - whole) * static_cast<double>(reach) <= grid_tolerance / 4 ? whole : entry;
}

Axes<Coordinate> read_map(const ConstView& images, const View& out, Table<const double> mapping,
                          int order) {
  Axes<Coordinate> map;
  const int first_axis = 3 - images.ndim;
  Index next = 0;
  for (int axis = first_axis; axis < 3; ++axis) {
    Coordinate& coordinate = along(map, axis);
    bool is_whole = true;
    const auto read = [&](Index reach) {
      const double entry = mapping[next++], tidy = reach == 0 ? 0 : tidied(entry, reach);
      is_whole = is_whole && tidy == std::rint(tidy);
      return tidy;
    };
    for (int own = first_axis; own < 3; ++own)
      along(coordinate.step, own) = read(along(out.shape, own) - 1);
    coordinate.offset = read(1);
    coordinate.order = is_whole || along(images.shape, axis) == 1 ? 0 : order;
  }
  return map;
}

/// Crops the source to the voxels that can affect the output. False if there are none.
bool crop_source(Sampling& sampling) {
  Extent begin, end;
  for (int axis = 0; axis < 3; ++axis) {
    Coordinate& coordinate = along(sampling.map, axis);
    double low = coordinate.offset, high = low;
    for (int own = 0; own < 3; ++own) {
      const double travel =
          along(coordinate.step, own) * static_cast<double>(along(sampling.out.shape, own) - 1);
      (travel < 0 ? low : high) += travel;
    }
    const auto length = static_cast<double>(along(sampling.source.shape, axis));
    if (high < -1 || low > length) return false;
    const double margin = coordinate.order == 3 ? 2 + spline_horizon(sampling.out.dtype) : 1;
    const double first = greater(std::floor(low) - margin, 0.0);
    along(begin, axis) = static_cast<Index>(first);
    along(end, axis) = static_cast<Index>(lesser(std::floor(high) + margin + 1, length));
    coordinate.offset -= first;
  }
  sampling.source = crop(sampling.source, begin, end);
  return sampling.source.pixels() > 0;
}

/// The axis of the source that follows each axis of the output and no other, if there is one.
std::optional<AxisOrder> aligned_order(const Axes<Coordinate>& map) {
  AxisOrder order{0, 1, 2};
  const auto follows = [&](int own) {
    const Axes<double> step = along(map, order[own]).step;
    return along(step, (own + 1) % 3) == 0 && along(step, (own + 2) % 3) == 0;
  };
  while (!(follows(0) && follows(1) && follows(2)))
    if (!std::next_permutation(order.begin(), order.end())) return std::nullopt;
  return order;
}

/// Makes z an axis that needs no interpolation, if there is one: oblique maps then take fewer taps,
/// and a spline has no rows of one voxel. The others keep their order, which matters next to NaN.
AxisOrder whole_axis_first(const Axes<Coordinate>& map) {
  if (map.z.order > 0 && map.y.order == 0) return {1, 0, 2};
  if (map.z.order > 0 && map.x.order == 0) return {2, 0, 1};
  return {0, 1, 2};
}

Sampling with_source_axes(Sampling sampling, AxisOrder order) {
  const auto reorder = [&](auto& values) {
    values = {along(values, order[0]), along(values, order[1]), along(values, order[2])};
  };
  reorder(sampling.source.shape);
  reorder(sampling.source.stride);
  reorder(sampling.map);
  return sampling;
}

}  // namespace

void resample(const ConstView& images, const View& out, Table<const double> mapping, int order,
              double fill) {
  require(order == 0 || order == 1 || order == 3, "order", "must be 0, 1 or 3");
  Checks check("images", images, order == 0 ? pixel_or_label_dtypes : pixel_dtypes);
  check.output("out", out, order == 0 ? images.dtype : real_dtype(images.dtype),
               {.shape = out.shape});
  check.table("mapping", mapping, {images.ndim, images.ndim + 1});
  for (Index i = 0; i < mapping.size; ++i) require_finite("mapping", mapping[i]);
  require(holds(out.dtype, fill), "fill", "must be a value of the dtype of out");

  Sampling sampling{images, out, read_map(images, out, mapping, order), fill};
  if (!crop_source(sampling)) return fill_images(out, fill);
  if (!aligned_order(sampling.map) || sampling.source.shape.x == 1)
    sampling = with_source_axes(sampling, whole_axis_first(sampling.map));
  const std::optional<AxisOrder> aligned = aligned_order(sampling.map);
  const auto sample = [&](const Sampling& part) {
    if (aligned) sample_aligned(with_source_axes(part, *aligned));
    else sample_oblique(part);
  };
  if (sampling.order() < 3) return sample(sampling);

  const ConstView& larger = out.pixels() > sampling.source.pixels() ? out : sampling.source;
  for_each_image(larger, aligned ? 5 : 20, [&](Index image) {
    const Spline spline(sampling.source.image(image), sampling.map);
    sample({spline.coefficients(), out.image(image), sampling.map, fill});
  });
}

}  // namespace lk::LK_ISA
