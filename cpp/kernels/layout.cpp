// A copy between any two layouts. If both run along the same axis in memory it goes row by row,
// and otherwise in tiles that are transposed while they lie in the cache.
#include "lesionkit/layout.hpp"

#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

using Axis = Index Extent::*;

/// The axis along which the pixels lie closest together.
Axis densest_axis(const ConstView& view) {
  const auto gap = [&](Axis axis) {
    const bool moves = view.shape.*axis > 1 && view.stride.*axis != 0;
    return moves ? std::abs(view.stride.*axis) : std::numeric_limits<Index>::max();
  };
  return std::ranges::min({&Extent::x, &Extent::y, &Extent::z}, {}, gap);
}

/// The two sides of a copy. Turning or flipping both alike does not change the result.
struct Sides {
  ConstView from;
  View to;

  void swap(Axis a, Axis b) {
    for (Extent* values : {&from.shape, &from.stride, &to.shape, &to.stride})
      std::swap(values->*a, values->*b);
  }

  void flip(Axis axis) {
    from.data += (from.shape.*axis - 1) * from.stride.*axis;
    to.data += (to.shape.*axis - 1) * to.stride.*axis;
    from.stride.*axis *= -1;
    to.stride.*axis *= -1;
  }
};

template <class T>
LK_INLINE Vec<T> reversed(Vec<T> values) {
  typedef T Lanes __attribute__((vector_size(sizeof values)));
  const auto forwards = std::bit_cast<Lanes>(values.data);
  const Lanes backwards = [&]<int... I>(std::integer_sequence<int, I...>) LK_LAMBDA {
    return Lanes{forwards[lanes<T> - 1 - I]...};
  }(std::make_integer_sequence<int, lanes<T>>{});
  return std::bit_cast<decltype(values.data)>(backwards);
}

template <class T>
void copy_run(const ConstRun& from, const Run& to) {
  constexpr Index item = sizeof(T);
  const Index size = to.size;
  if (to.stride == item && from.stride == item) {
    std::memcpy(to.data, from.data, size * item);
  } else if (to.stride == item && from.stride == -item && size >= lanes<T>) {
    const T* const source = reinterpret_cast<const T*>(from.data) - (lanes<T> - 1);
    T* const target = reinterpret_cast<T*>(to.data);
    for_each_step<lanes<T>>(
        size, [&](Index x) LK_LAMBDA { store(target + x, reversed(load(source - x))); });
  } else {
    for (Index x = 0; x < size; ++x)
      std::memcpy(to.data + x * to.stride, from.data + x * from.stride, item);
  }
}

void copy_rows(const Sides& sides) {
  const Index item = size_of(sides.to.dtype);
  const auto copy = item == 1   ? copy_run<u8>
                    : item == 2 ? copy_run<u16>
                    : item == 4 ? copy_run<u32>
                                : copy_run<u64>;
  const Scan scan(0.1 * static_cast<double>(item), sides.to, sides.from);
  scan.for_each([copy](int, const Run& to, const ConstRun& from) { copy(from, to); });
}

/// `from` is dense along y, and `to` along x.
void copy_tiles(const Sides& sides) {
  const Extent shape = sides.to.shape;
  const Index item = size_of(sides.to.dtype);
  constexpr Index tile_rows = 1024, tile_row_bytes = 256;
  const Extent cuts{shape.z, ceil_div(shape.y, tile_rows),
                    ceil_div(shape.x * item, tile_row_bytes)};
  const Index tiles = volume(cuts), bytes = item * volume(shape);
  const int workers = workers_for(0.2 * static_cast<double>(bytes));
  // Threads that work far apart do not wait for each other's fresh pages.
  const Index tiles_per_task = ceil_div(tiles, greater<Index>(4 * workers, bytes >> 23));

  const auto copy_tile = [&](Index tile) {
    const Extent index{tile / cuts.x / cuts.y, tile / cuts.x % cuts.y, tile % cuts.x};
    const auto corner = [&](Index step) -> Extent {
      return {index.z + step, shape.y * (index.y + step) / cuts.y,
              shape.x * (index.x + step) / cuts.x};
    };
    const Extent begin = corner(0), end = corner(1);
    copy_image(crop(sides.from, begin, end), crop(sides.to, begin, end));
  };
  parallel_for(ceil_div(tiles, tiles_per_task), workers, [&](Index task, int) {
    const Index first = task * tiles_per_task;
    for (Index tile = first; tile < lesser(first + tiles_per_task, tiles); ++tile) copy_tile(tile);
  });
}

}  // namespace

void copy(const ConstView& image, const View& out) {
  Checks("image", image, pixel_or_label_dtypes).output("out", out, image.dtype);

  for_each_image(out, 0.5, [&](Index i) {
    Sides sides{image.image(i), out.image(i)};
    for (const Axis axis : {&Extent::z, &Extent::y, &Extent::x})
      if (sides.to.stride.*axis < 0) sides.flip(axis);
    sides.swap(densest_axis(sides.to), &Extent::x);
    const Axis read_along = densest_axis(sides.from);
    if (read_along == &Extent::x) return copy_rows(sides);
    sides.swap(read_along, &Extent::y);
    if (sides.from.stride.y < 0) sides.flip(&Extent::y);
    copy_tiles(sides);
  });
}

}  // namespace lk::LK_ISA
