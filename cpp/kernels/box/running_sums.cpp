// Each column keeps the sum over the window's height. A window's sum is then the difference of two
// running totals along the row. Those may wrap around, which the difference undoes.
//
//   columns   c0  c1     c2        c3
//   totals    c0  c0+c1  c0+c1+c2  c0+c1+c2+c3      c1+c2+c3 = totals[3] - totals[0]
#include "kernels/box/methods.hpp"
#include "loops/neighbourhood.hpp"

namespace lk::LK_ISA {

namespace {

template <class Pixel>
void filter(const ConstView& image, const View& out, const Tile& tile, Extent radius,
            Border border) {
  constexpr int step = lanes<u32>, rounds = std::bit_width(unsigned{step});
  const Index width = tile.width(), size = 2 * radius.x + 1, span = width + size - 1;
  const RowReader<Pixel> reader(image, tile, radius, border);
  const RowWriter<i32> writer(out, tile);
  const auto divide = divider<i32>(volume(window_of(radius)));
  const Buffer<i32> columns(span);
  const Rows<u32> totals(1, span + step, 1);
  for (Index z = tile.begin.z; z < tile.end.z; ++z) {
    RecentRows<Pixel> recent(0, {}, {0, 2 * radius.y + 1, 0}, span, 0);
    std::fill_n(columns.data(), padded<i32>(span), 0);
    for (Index y = tile.begin.y - 2 * radius.y; y < tile.end.y; ++y) {
      reader.read(z, y + radius.y, recent.push() + radius.x);
      const Pixel* const entering = recent.at({});
      const Pixel* const leaving = recent.at({0, -2 * radius.y - 1, 0});
      i32* const sums = columns.data();
      u32* const running = totals[0];
      Vec<u32> earlier[rounds];
      std::ranges::fill(earlier, Vec<u32>(0));
      for (Index x = 0; x < span; x += step) {
        const Vec<i32> column =
            load(sums + x) + load_as<i32>(entering + x) - load_as<i32>(leaving + x);
        store(sums + x, column);
        // Doubling gives each lane the sum of the last `step` columns; the vector before adds the
        // rest.
        Vec<u32> sum = xsimd::bitwise_cast<u32>(column);
        unrolled<rounds>([&](auto i) LK_LAMBDA {
          const Vec<u32> longer = sum + slide<step - (1 << i)>(earlier[i], sum);
          earlier[i] = 1 << i == step ? longer : sum;
          sum = longer;
        });
        store(running + x, sum);
      }
      if (y < tile.begin.y) continue;
      writer.produce(z, y, [&](i32* means) {
        for_each_step<step>(width, [&](Index x) LK_LAMBDA {
          store(means + x, divide(xsimd::bitwise_cast<i32>(load(running + x + size - 1) -
                                                           load(running + x - 1))));
        });
      });
    }
  }
}

}  // namespace

void mean_by_running_sums(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                          Border border) {
  visit_among<u8, u16, i16>(
      image.dtype, [&]<class Pixel>() { filter<Pixel>(image, out, tile, radius, border); });
}

}  // namespace lk::LK_ISA
