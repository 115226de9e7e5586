#include "kernels/median/methods.hpp"
#include "lesionkit/filters.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {
namespace {

void filter(const ConstView& image, const View& out, Extent radius, Border border) {
  const Index count = volume(window_of(radius)), item = size_of(image.dtype);
  const bool counting = image.dtype == DType::u8 && count > 255;
  const double cycles =
      counting ? 20 : 0.01 * static_cast<double>(count * item * (count > 49 ? 8 * item : 1));
  const TileHints hints{.halo = radius,
                        .cycles = cycles,
                        .max_width = counting ? 1024 : (count > 9 ? 2048 : 8192) / item,
                        .plane_bytes = item};
  for_each_tile(image, hints, [&](const Tile& tile) {
    if (counting) median_by_counting(image, out, tile, radius, border);
    else if (!try_median_by_network(image, out, tile, radius, border))
      median_by_bisection(image, out, tile, radius, border);
  });
}

}  // namespace

void median_filter(const ConstView& image, const View& out, Extent radius, Border border) {
  check_filter(image, out).radius("radius", radius, max_median_window);
  require_border(border);

  const Orientation turn(out);
  filter(turn(image), turn(out), turn(radius), border);
}

}  // namespace lk::LK_ISA
