#include "lesionkit/filters.hpp"
#include "loops/direct.hpp"
#include "loops/neighbourhood.hpp"
#include "loops/windows.hpp"

namespace lk::LK_ISA {
namespace {

// Sums below 2^15 can be divided exactly by one 16-bit multiplication.
constexpr Index largest_area_in_16_bits = 127;
// Up to here, one float product rounds every sum of 16-bit values to the right mean.
constexpr Index largest_area_exact_in_floats = 107;
constexpr Index largest_area_in_32_bits = 32767;

/// A function that divides sums by `area`. Integers round to nearest; an odd area leaves no ties.
template <class T>
auto divider(Index area) {
  const Vec<T> divisor(static_cast<T>(area)), half(static_cast<T>(area / 2));
  if constexpr (std::is_same_v<T, u16>) {
    const int shift = std::bit_width(static_cast<u32>(area)) - 1;
    const Vec<u16> inverse(static_cast<u16>((Index{1} << (16 + shift)) / area + 1));
    return [=](Vec<T> sum) LK_LAMBDA { return multiply_high(sum + half, inverse) >> shift; };
  } else if constexpr (std::is_same_v<T, i32>) {
    const Vec<float> inverse(1 / static_cast<float>(area));
    return [=](Vec<T> sum) LK_LAMBDA {
      const Vec<T> guess = xsimd::nearbyint_as_int(xsimd::to_float(sum) * inverse);
      if (area <= largest_area_exact_in_floats) return guess;
      const Vec<T> rest = sum - guess * divisor;
      return guess - ((half - rest) >> 31) + ((half + rest) >> 31);
    };
  } else {
    return [=](Vec<T> sum) LK_LAMBDA { return sum / divisor; };
  }
}

template <class T>
bool try_three_by_three(const View& image, const View& out, const Tile& tile, Border border) {
  const auto across = [](Vec<T> a, Vec<T> b, Vec<T> c) LK_LAMBDA { return a + b + c; };
  const auto mean = [divide = divider<T>(9)](const ThreeRows<Vec<T>>& rows)
                        LK_LAMBDA { return divide(rows.upper + rows.lower + rows.outer); };
  if constexpr (std::is_same_v<T, u16>)
    return try_direct_filter<u8, 2, T>(image, out, tile, border, across, mean);
  else if (image.dtype == DType::u16)
    return try_direct_filter<u16, 2, T>(image, out, tile, border, across, mean);
  else return try_direct_filter<i16, 2, T>(image, out, tile, border, across, mean);
}

/// Integers in wide 2-D windows: a running sum down each column, and differences of running sums
/// along the row. Those may wrap around, which the difference undoes.
template <class Pixel>
void filter_by_running_sums(const View& image, const View& out, const Tile& tile, Extent radius,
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
      const Pixel *const entering = recent.at({}), *const leaving =
                                                       recent.at({0, -2 * radius.y - 1, 0});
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

template <class T>
void filter(const View& image, const View& out, Extent radius, Border border) {
  const Index area = volume(window_of(radius));
  const TileHints hints{
      .halo = radius,
      .cycles = 0.15 * sizeof(T) * image.ndim,
      .max_width = greater<Index>(width_in_cache(2 * radius.y + 5, sizeof(T)), 512),
      .plane_bytes = sizeof(T)};
  for_each_tile(image, hints, [&](const Tile& tile) {
    if constexpr (std::is_integral_v<T>)
      if (radius == Extent{0, 1, 1} && try_three_by_three<T>(image, out, tile, border)) return;
    const RowReader<T> reader(image, tile, radius, border);
    const RowWriter<T> writer(out, tile);
    const Index width = tile.width();
    const auto divide = divider<T>(area);
    reduce_boxes<T, Sum>(
        tile, radius, width + 2 * radius.x,
        [&](Index z, Index y, T* row) { reader.read(z, y, row + radius.x); },
        [&](Index z, Index y, const auto& reduce) {
          writer.produce(z, y, [&](T* means) { reduce(means, divide); });
        });
  });
}

}  // namespace

void box_filter(const View& image, const View& out, Extent radius, Border border) {
  const Index area = volume(window_of(radius));
  if (image.dtype == DType::u8 && area > 1 && area <= largest_area_in_16_bits)
    filter<u16>(image, out, radius, border);
  else if (size_of(image.dtype) <= 2 && area <= largest_area_in_32_bits && radius.z == 0 &&
           radius.x > 4)
    for_each_tile(image, {.halo = radius, .cycles = 1, .max_width = 1024}, [&](const Tile& tile) {
      visit_among<u8, u16, i16>(image.dtype, [&]<class Pixel>() {
        filter_by_running_sums<Pixel>(image, out, tile, radius, border);
      });
    });
  else if (size_of(image.dtype) <= 2 && area <= largest_area_in_32_bits)
    filter<i32>(image, out, radius, border);
  else if (image.dtype == DType::f32) filter<float>(image, out, radius, border);
  else filter<double>(image, out, radius, border);
}

}  // namespace lk::LK_ISA
