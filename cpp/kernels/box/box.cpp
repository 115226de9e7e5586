// The mean filter's choice of method, and the tiles that suit each.
#include "kernels/box/methods.hpp"
#include "lesionkit/filters.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {

namespace {

/// From this radius along x, running sums are quicker than adding up each window.
constexpr Index least_radius_for_running_sums = 5;

template <class T>
void filter_by_axes(const ConstView& image, const View& out, Extent radius, Border border) {
  const TileHints hints{
      .halo = radius,
      .cycles = 0.15 * sizeof(T) * image.ndim,
      .max_width = greater<Index>(width_in_cache(2 * radius.y + 5, sizeof(T)), 512),
      .plane_bytes = sizeof(T)};
  for_each_tile(image, hints, [&](const Tile& tile) {
    if constexpr (std::is_integral_v<T>)
      if (radius == Extent{0, 1, 1} && try_mean_of_nine<T>(image, out, tile, border)) return;
    mean_by_axes<T>(image, out, tile, radius, border);
  });
}

void filter_by_running_sums(const ConstView& image, const View& out, Extent radius, Border border) {
  for_each_tile(image, {.halo = radius, .cycles = 1, .max_width = 1024},
                [&](const Tile& tile) { mean_by_running_sums(image, out, tile, radius, border); });
}

/// The narrowest sums that are exact, and floats for the rest.
auto method_for(DType dtype, Extent radius) {
  const Index area = volume(window_of(radius));
  if (dtype == DType::u8 && area > 1 && area <= largest_area_in_16_bits)
    return &filter_by_axes<u16>;
  if (size_of(dtype) <= 2 && area <= largest_area_in_32_bits) {
    const bool is_wide = radius.z == 0 && radius.x >= least_radius_for_running_sums;
    return is_wide ? &filter_by_running_sums : &filter_by_axes<i32>;
  }
  return dtype == DType::f32 ? &filter_by_axes<float> : &filter_by_axes<double>;
}

}  // namespace

void box_filter(const ConstView& image, const View& out, Extent radius, Border border) {
  check_filter(image, out).radius("radius", radius);
  require_border(border);

  const Orientation turn = Orientation::by_shape(out);
  method_for(image.dtype, turn(radius))(turn(image), turn(out), turn(radius), border);
}

}  // namespace lk::LK_ISA
