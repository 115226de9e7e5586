#include "shared/haar.hpp"

#include "lesionkit/wavelets.hpp"
#include "loops/rows.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

template <int First>
struct EveryOther {
  static constexpr std::size_t get(std::size_t i, std::size_t) { return 2 * i + First; }
};

template <int First, class T>
LK_INLINE Vec<T> every_other(Vec<T> low, Vec<T> high) {
  using Bits = xsimd::as_unsigned_integer_t<T>;
  return xsimd::shuffle(low, high,
                        xsimd::make_batch_constant<Bits, EveryOther<First>, xsimd::default_arch>());
}

/// A reader or a writer for each band of a tile.
template <class Access, class Byte>
std::vector<Access> each_band(const BasicView<Byte>& approximation,
                              const BasicChannelView<Byte>& details, const Tile& tile) {
  std::vector<Access> bands;
  bands.reserve(details.channels + 1);
  bands.emplace_back(approximation, tile);
  for (Index b = 0; b < details.channels; ++b) bands.emplace_back(details.channel(b), tile);
  return bands;
}

/// The pixels that a tile of coefficients covers. They may overhang an odd image by one.
template <int Dims>
Tile doubled(const Tile& tile) {
  const auto twice = [](Extent e) { return Extent{Dims == 3 ? 2 * e.z : e.z, 2 * e.y, 2 * e.x}; };
  return {tile.image, twice(tile.begin), twice(tile.end)};
}

/// The tiles of the coefficients, cut as suits the layout of the image.
template <class Body>
void for_each_coefficient_tile(const ConstView& image, const ConstView& approximation,
                               const Body& body) {
  ConstView grid = image;
  grid.shape = approximation.shape;
  visit_real(approximation.dtype, [&]<class T>() {
    const TileHints hints{.cycles = 0.07 * sizeof(T) * (1 << image.ndim)};
    for_each_tile(grid, hints, [&](const Tile& tile) {
      if (image.ndim == 2) body.template operator()<T, 2>(tile);
      else body.template operator()<T, 3>(tile);
    });
  });
}

Extent halved(Extent shape) {
  return {ceil_div(shape.z, 2), ceil_div(shape.y, 2), ceil_div(shape.x, 2)};
}

Index detail_count(const ConstView& image) { return (Index{1} << image.ndim) - 1; }

}  // namespace

void haar_split(const ConstView& image, const View& approximation, const ChannelView& details) {
  Checks check("image", image, pixel_dtypes);
  const Extent half = halved(image.shape);
  check.output("approximation", approximation, real_dtype(image.dtype), {.shape = half});
  check.output("details", details, approximation.dtype,
               {.channels = detail_count(image), .shape = half});

  for_each_coefficient_tile(image, approximation, [&]<class T, int Dims>(const Tile& tile) {
    constexpr int bands = 1 << Dims, lines = bands / 2;
    const RowReader<T> reader(image, doubled<Dims>(tile), {}, Border::nearest);
    const Rows<T> buffers(lines, 2 * padded<T>(tile.width()));
    const auto writers = each_band<RowWriter<T>>(approximation, details, tile);
    for_each_row(tile, [&](Index z, Index y) {
      const T* from[lines];
      T* to[bands];
      for (int r = 0; r < lines; ++r)
        from[r] = reader.peek(2 * z + r / 2, 2 * y + r % 2, buffers[r]);
      for (int b = 0; b < bands; ++b) to[b] = writers[b].open(z, y);
      for_each_step<lanes<T>>(tile.width(), [&](Index x) LK_LAMBDA {
        Vec<T> block[bands];
        unrolled<lines>([&](auto r) LK_LAMBDA {
          const Vec<T> low = load(from[r] + 2 * x), high = load(from[r] + 2 * x + lanes<T>);
          block[2 * r] = every_other<0>(low, high);
          block[2 * r + 1] = every_other<1>(low, high);
        });
        haar_butterflies<Dims, T>(block);
        unrolled<bands>([&](auto b) LK_LAMBDA { store(to[b] + x, block[b]); });
      });
      for (const RowWriter<T>& writer : writers) writer.close(z, y);
    });
  });
}

void haar_merge(const ConstView& approximation, const ConstChannelView& details, const View& out) {
  Checks check("approximation", approximation, {DType::f32, DType::f64});
  check.input("details", details, approximation.dtype, {.channels = detail_count(approximation)});
  check.output("out", out, pixel_dtypes, {.shape = out.shape});
  require(halved(out.shape) == approximation.shape, "out",
          "has a shape that does not halve to that of the bands");
  require(real_dtype(out.dtype) == approximation.dtype, "out",
          "must have dtype f64 if the bands do, and only then");

  for_each_coefficient_tile(out, approximation, [&]<class T, int Dims>(const Tile& tile) {
    constexpr int bands = 1 << Dims, lines = bands / 2;
    Tile pixels = doubled<Dims>(tile);
    pixels.end = {lesser(pixels.end.z, out.shape.z), lesser(pixels.end.y, out.shape.y),
                  lesser(pixels.end.x, out.shape.x)};
    const RowWriter<T> writer(out, pixels);
    const bool whole =
        writer.is_direct() && pixels.width() == 2 * tile.width() && tile.width() >= lanes<T>;
    const Rows<T> inputs(bands, tile.width()), outputs(lines, 2 * padded<T>(tile.width()));
    const auto readers = each_band<RowReader<T>>(approximation, details, tile);
    for_each_row(tile, [&](Index z, Index y) {
      const T* from[bands];
      T* to[lines];
      for (int b = 0; b < bands; ++b) from[b] = readers[b].peek(z, y, inputs[b]);
      const auto exists = [&](int r) { return pixels.holds_row(2 * z + r / 2, 2 * y + r % 2); };
      for (int r = 0; r < lines; ++r)
        to[r] = whole && exists(r) ? writer.open(2 * z + r / 2, 2 * y + r % 2) : outputs[r];
      for_each_step<lanes<T>>(tile.width(), [&](Index x) LK_LAMBDA {
        Vec<T> block[bands];
        unrolled<bands>([&](auto b) LK_LAMBDA { block[b] = load(from[b] + x); });
        haar_butterflies<Dims, T>(block);
        unrolled<lines>([&](auto r) LK_LAMBDA {
          store(to[r] + 2 * x, xsimd::zip_lo(block[2 * r], block[2 * r + 1]));
          store(to[r] + 2 * x + lanes<T>, xsimd::zip_hi(block[2 * r], block[2 * r + 1]));
        });
      });
      for (int r = 0; r < lines && !whole; ++r)
        if (exists(r)) writer.write(2 * z + r / 2, 2 * y + r % 2, outputs[r]);
    });
  });
}

}  // namespace lk::LK_ISA
