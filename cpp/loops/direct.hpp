// Filters over a few neighbours, read straight from the image. For windows this small, copying
// rows into a buffer would cost more than the filter.
#pragma once

#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// What `across` gave for the three rows of a window. `upper` and `lower` are in the window of the
/// next or the previous row too, so the compiler shares whatever is made of them alone.
template <class Row>
struct ThreeRows {
  const Row &outer, &upper, &lower, &centre;
};

/// Writes `down(ThreeRows)` for each pixel of a tile, where each row is `across(left, centre,
/// right)`. In 3-D, `down` also gets the pixels in front and behind. Returns false if the layout,
/// the border or a NaN needs the general path.
template <class T, int Dims, class W = T, class Across, class Down>
bool try_direct_filter(const ConstView& images, const View& outputs, const Tile& tile,
                       Border border, const Across& across, const Down down) {
  constexpr int step = lanes<W>, band = 4;
  const ConstView image = images.image(tile.image);
  const View out = outputs.image(tile.image);
  const Index begin = tile.begin.x, last = tile.end.x - step;
  if (image.stride.x != sizeof(T) || out.stride.x != sizeof(T) || last <= begin ||
      tile.height() < band || border == Border::constant)
    return false;

  const Index before = border_source(begin - 1, image.shape.x, border),
              after = border_source(tile.end.x, image.shape.x, border);
  const Index ahead = (band + 1) * image.stride.y / Index{sizeof(T)};
  Vec<W> faults(0);
  const auto filter_band = [&](Index z, Index y) LK_LAMBDA {
    const T* rows[band + 2];
    T* results[band];
    unrolled<band + 2>([&](auto r) LK_LAMBDA {
      rows[r] = &image.at<T>(z, border_source(y + r - 1, image.shape.y, border));
    });
    unrolled<band>([&](auto r) LK_LAMBDA { results[r] = &out.at<T>(z, y + r); });
    const auto plane = [&](Index dz) {
      return (border_source(z + dz, image.shape.z, border) - z) * image.stride.z / Index{sizeof(T)};
    };
    const Index front = plane(-1), back = plane(1);

    // The side is -1 for the first vector of a row, 1 for the last, and otherwise 0.
    const auto filter_at = [&]<int Side>(Index x) LK_LAMBDA {
      Vec<W> seen(0);
      const auto watched = [&](Vec<W> values) LK_LAMBDA {
        if constexpr (std::is_floating_point_v<T>) seen += values;
        return values;
      };
      const auto row = [&](const T* pixels) LK_LAMBDA {
        const auto at = [&](Index dx) LK_LAMBDA { return opaque(load_as<W>(pixels + x + dx)); };
        const Vec<W> centre = watched(at(0));
        return across(Side < 0 ? slide<step - 1>(watched(Vec<W>(pixels[before])), centre) : at(-1),
                      centre, Side > 0 ? slide<1>(centre, watched(Vec<W>(pixels[after]))) : at(1));
      };
      using Row = decltype(row(nullptr));
      Row done[band + 2];
      unrolled<band + 2>([&](auto r) LK_LAMBDA { done[r] = row(rows[r]); });
      unrolled<band>([&](auto r) LK_LAMBDA {
        constexpr int upper = r / 2 * 2 + 1;
        const ThreeRows<Row> window{done[r % 2 ? r + 2 : r], done[upper], done[upper + 1],
                                    done[r + 1]};
        const T* const centre = rows[r + 1] + x;
        __builtin_prefetch(centre + ahead);
        if constexpr (Dims == 2) store_as(results[r] + x, down(window));
        else
          store_as(results[r] + x,
                   down(window, watched(load(centre + front)), watched(load(centre + back))));
      });
      if constexpr (std::is_floating_point_v<T>) faults = faults | (seen - seen);
    };
    filter_at.template operator()<-1>(begin);
    for (Index x = begin + step; x < last; x += step) filter_at.template operator()<0>(x);
    filter_at.template operator()<1>(last);
  };
  for (Index z = tile.begin.z; z < tile.end.z; ++z)
    for (Index y = tile.begin.y; y < tile.end.y; y += band)
      filter_band(z, lesser(y, tile.end.y - band));
  return xsimd::all(faults == Vec<W>(0));
}

}  // namespace lk::LK_ISA
