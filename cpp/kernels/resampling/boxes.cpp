// Copies and fills the boxes of an image.
#include "kernels/resampling/sampling.hpp"

namespace lk::LK_ISA {

void copy_box(const ConstView& from, const View& to) {
  const Orientation orient = Orientation::by_memory(to);
  copy_image(orient(from), orient(to));
}

void fill_images(const View& out, double value) {
  if (out.pixels() == 0) return;
  const View rows = Orientation::by_memory(out)(out);
  visit_pixel_or_label(rows.dtype, [&]<class T>() {
    const Index step = rows.stride.x / Index{sizeof(T)};
    for_each_tile(rows, {.cycles = 0.5}, [&](const Tile& tile) {
      for_each_row(tile, [&](Index z, Index y) {
        T* const row = &rows.image(tile.image).at<T>(z, y, tile.begin.x);
        if (step == 1) std::fill_n(row, tile.width(), static_cast<T>(value));
        else
          for (Index x = 0; x < tile.width(); ++x) row[x * step] = static_cast<T>(value);
      });
    });
  });
}

}  // namespace lk::LK_ISA
