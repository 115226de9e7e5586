// Integers are summed exactly, and so in any order. Floats are summed about a value of their own,
// in tiles that depend on the shape alone.
#include "shared/moments.hpp"

#include "kernels/clustering/histogram.hpp"
#include "lesionkit/intensity.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

/// The spread of (value - origin) * scale. Keeping the origin apart saves the mean's last digits.
struct Moments {
  double origin = 0, scale = 1;
  Spread spread;

  void absorb(Moments other) {
    if (spread.count == 0) origin = other.origin;
    other.spread.mean += other.origin * scale - origin * scale;
    spread.absorb(other.spread);
  }
};

struct alignas(cache_line) IntegerSums {
  i64 count = 0, sum = 0, squares = 0;

  void add(const u8* values, Index n) {
    alignas(cache_line) i16 words[max_run];  // these are multiplied and added in one instruction
    convert(values, words, n);
    i32 run_sum = 0, run_squares = 0;
    for (Index x = 0; x < n; ++x) {
      run_sum += words[x];
      run_squares += words[x] * words[x];
    }
    count += n;
    sum += run_sum;
    squares += run_squares;
  }

  /// Adds each value less `centre<T>`. Products of a value and one of its bytes are summed in 32
  /// bits, which hold those of a block.
  template <class T>
  void add(const T* values, Index n) {
    constexpr Index block = 256;
    for (Index first = 0; first < n; first += block) {
      i32 block_sum = 0, by_high_byte = 0, by_low_byte = 0;
      for (Index x = first; x < lesser(first + block, n); ++x) {
        const i16 value = static_cast<i16>(values[x] - centre<T>);
        block_sum += value;
        by_high_byte += value * static_cast<i16>(value >> 8);
        by_low_byte += value * static_cast<i16>(value & 255);
      }
      sum += block_sum;
      squares += i64{by_high_byte} * 256 + by_low_byte;
    }
    count += n;
  }

  template <class T>
  static constexpr i32 centre = std::is_same_v<T, u16> ? 32768 : 0;
};

template <class T>
Moments integer_moments(const ConstView& image, const ConstView& mask) {
  const OrderedMask ordered(mask, image);
  const Samples<T> samples(image, ordered, 0.2);
  std::vector<IntegerSums> parts(samples.workers());
  samples.for_each([&](const T* values, Index n, int worker) { parts[worker].add(values, n); });

  IntegerSums all;
  for (const IntegerSums& part : parts) {
    all.count += part.count;
    all.sum += part.sum;
    all.squares += part.squares;
  }
  if (all.count == 0) return {};
  // About the whole number nearest to the mean, the sums are still exact and cannot cancel.
  const double count = static_cast<double>(all.count);
  const i64 origin = std::llrint(static_cast<double>(all.sum) / count);
  const i64 sum = all.sum - origin * all.count, squares = all.squares - origin * (all.sum + sum);
  return {static_cast<double>(origin + IntegerSums::centre<T>), 1,
          Spread::from_sums(count, 0, static_cast<double>(sum), static_cast<double>(squares))};
}

/// Sums about the first value that it is given.
template <class T>
class FloatSums {
 public:
  explicit FloatSums(double scale) : scale_(scale) {}

  LK_INLINE void add(const T* values, Index n) {
    if (count_ == 0) origin_ = values[0];
    count_ += n;
    Index x = 0;
    for (; x + step <= n; x += step) add_step(values + x);
    if (x == n) return;
    T rest[step];
    std::fill_n(rest, step, origin_);
    std::copy(values + x, values + n, rest);
    add_step(rest);
  }

  Moments moments() const {
    double sum = 0, squares = 0;
    for (int v = 0; v < vectors; ++v) {
      sum += lane_sum(sums_[v]);
      squares += lane_sum(squares_[v]);
    }
    return {origin_, scale_, Spread::from_sums(static_cast<double>(count_), 0, sum, squares)};
  }

 private:
  static constexpr int vectors = 4;  ///< so that no addition waits for the one before
  static constexpr Index step = vectors * lanes<double>;

  LK_INLINE void add_step(const T* values) {
    unrolled<vectors>([&](auto v) LK_LAMBDA {
      const Vec<double> wide = Vec<double>::load_unaligned(values + v * lanes<double>);
      const Vec<double> offsets =
          xsimd::fms(wide, Vec<double>(scale_), Vec<double>(origin_ * scale_));
      sums_[v] += offsets;
      squares_[v] = xsimd::fma(offsets, offsets, squares_[v]);
    });
  }

  double scale_;
  T origin_ = 0;
  Index count_ = 0;
  Vec<double> sums_[vectors]{}, squares_[vectors]{};
};

/// NaN and infinity show in the sums, and only then are they looked for.
template <class T>
Moments tile_moments(const ConstView& image, const ConstView& mask, const Tile& tile, double scale,
                     bool assumes_finite = true) {
  const RowReader<T> reader(image, tile);
  std::optional<RowReader<u8>> mask_reader;
  if (mask) mask_reader.emplace(mask, tile);
  alignas(cache_line) T buffer[max_run];
  alignas(cache_line) u8 flags[max_run];
  FloatSums<T> sums(scale);
  for_each_row(tile, [&](Index z, Index y) LK_LAMBDA {
    Index n = tile.width();
    const T* values = reader.peek(z, y, buffer);
    if (mask_reader) {
      n = keep_flagged(values, mask_reader->peek(z, y, flags), n, buffer);
      values = buffer;
    }
    if (!assumes_finite) {
      for (Index x = 0; x < n; ++x) flags[x] = is_finite(values[x]);
      n = keep_flagged(values, flags, n, buffer);
      values = buffer;
    }
    if (n > 0) sums.add(values, n);
  });
  const Moments found = sums.moments();
  if (is_finite(found.spread.mean) || !assumes_finite) return found;
  return tile_moments<T>(image, mask, tile, scale, false);
}

template <class T>
Moments scaled_moments(const ConstView& image, const ConstView& mask, double scale) {
  // As for a halo along z, the tiles are deep: a transposed volume is then read by whole lines.
  const TileGrid grid(
      image,
      {.halo = {2, 0, 0}, .cycles = 0.5, .max_width = max_run, .plane_bytes = 1, .fixed = true});
  std::vector<Moments> parts(grid.count());
  parallel_for(grid.count(), grid.workers(),
               [&](Index t, int) { parts[t] = tile_moments<T>(image, mask, grid[t], scale); });
  Moments all{.scale = scale};
  for (const Moments& part : parts) all.absorb(part);
  return all;
}

template <class T>
Moments float_moments(const ConstView& image, const ConstView& mask) {
  const Orientation turn = Orientation::by_shape(image);
  const Moments plain = scaled_moments<T>(turn(image), turn(mask), 1);
  const bool squares_fit = plain.spread.squares > 1e-200 && plain.spread.squares < 1e200;
  if (std::is_same_v<T, float> || squares_fit) return plain;

  const Range range = range_of(image, OrderedMask(mask, image));
  if (range.low >= range.high) return plain;
  const int exponent = std::ilogb(greater(-range.low, range.high));
  return scaled_moments<T>(turn(image), turn(mask),
                           std::ldexp(1.0, clamped(-exponent, -1000, 1000)));
}

}  // namespace

void moments(const ConstView& image, const ConstView& mask, Table<double> pixels,
             Table<double> means, Table<double> remainders, Table<double> deviations) {
  Checks check("image", image, pixel_dtypes);
  check.mask(mask);
  check.table("pixels", pixels, {image.count});
  check.table("means", means, {image.count});
  check.table("remainders", remainders, {image.count});
  check.table("deviations", deviations, {image.count});

  for_each_image(image, 0.5, [&](Index i) {
    Moments found;
    visit_pixel(image.dtype, [&]<class T>() {
      if constexpr (std::is_integral_v<T>)
        found = integer_moments<T>(image.image(i), mask.image(i));
      else found = float_moments<T>(image.image(i), mask.image(i));
    });
    const double origin = found.origin * found.scale, mean = origin + found.spread.mean;
    const bool is_empty = found.spread.count == 0;
    pixels[i] = found.spread.count;
    means[i] = is_empty ? NAN : mean / found.scale;
    remainders[i] = ((origin - mean) + found.spread.mean) / found.scale;
    deviations[i] = is_empty ? NAN : found.spread.deviation() / found.scale;
  });
}

}  // namespace lk::LK_ISA
