// The bilateral filter in floating point. The weight of p for q equals that of q for p, so each
// pair is weighed once and added to both. Sums hold differences from the centre pixel, which keeps
// flat regions and steps exact.
//
// A row is cut into one strip per lane, and vector j holds pixel j of every strip. A neighbour
// along x is then a whole aligned vector, and no shuffle is needed to reach or to update it.
#include "kernels/bilateral/bytes.hpp"
#include "lesionkit/filters.hpp"
#include "loops/rows.hpp"
#include "runtime/checks.hpp"
#include "shared/weights.hpp"
#include "simd/exp2.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index taps_per_pass = 9;
constexpr int any_channels = 0;

/// Neighbouring taps that join a row to the row (dz, dy) after it.
template <class T>
struct TapRun {
  Index dz, dy, first_dx, count;
  std::array<T, taps_per_pass> exponents;
};

/// The half of the ellipsoid that comes after its centre in raster order.
template <class T>
std::vector<TapRun<T>> forward_taps(Axes<double> sigma, Extent radius) {
  std::vector<TapRun<T>> runs;
  for (Index dz = 0; dz <= radius.z; ++dz) {
    for (Index dy = dz == 0 ? 0 : -radius.y; dy <= radius.y; ++dy) {
      const Index reach = ellipsoid_reach(as_real(radius), dz, dy);
      for (Index dx = dz == 0 && dy == 0 ? 1 : -reach; dx <= reach; dx += taps_per_pass) {
        TapRun<T> run{dz, dy, dx, lesser(taps_per_pass, reach - dx + 1), {}};
        for (Index i = 0; i < run.count; ++i)
          run.exponents[i] = static_cast<T>(spatial_exponent(sigma, dz, dy, dx + i));
        runs.push_back(run);
      }
    }
  }
  return runs;
}

/// Filters one tile. Each row in flight has its values and sums per channel, and a total weight.
template <class Pixel, int Channels>
class TileFilter {
  using T = Real<Pixel>;
  static constexpr Index step = lanes<T>;
  static constexpr int most_channels = Channels == any_channels ? max_bilateral_channels : Channels;
  /// Pixels of a strip that are weighed together, and share each update of a neighbour.
  static constexpr int group = Channels == 1 ? (sizeof(Vec<T>) == 64 ? 3 : 2) : 1;

 public:
  TileFilter(const ConstChannelView& image, const ChannelView& out, const Tile& tile, Extent radius,
             Border border, T range_factor)
      : tile_(tile),
        radius_(radius),
        channels_(image.channels),
        strip_(round_up(greater(ceil_div(tile.width() + 2 * radius.x, step), radius.x), group)),
        height_(tile.height() + 2 * radius.y),
        in_flight_(radius.z * height_ + radius.y + 1),
        range_factor_(range_factor),
        rows_(in_flight_ * (2 * channels_ + 1), (strip_ + 2 * radius.x) * step),
        incoming_(1, (strip_ + 1) * step, radius.x),
        outgoing_((strip_ + 1) * step) {
    for (Index c = 0; c < channels_; ++c) {
      readers_.emplace_back(image.channel(c), tile, radius, border);
      writers_.emplace_back(out.channel(c), tile);
    }
  }

  void run(const std::vector<TapRun<T>>& taps) {
    const Index total = (tile_.end.z - tile_.begin.z + 2 * radius_.z) * height_;
    Index loaded = 0, line = 0;
    for_each_row(tile_, radius_, [&](Index z, Index y) {
      for (; loaded < lesser(line + in_flight_, total); ++loaded) load_row(loaded);
      const bool inside = tile_.holds_row(z, y);
      T* const here = row(line);
      for (const TapRun<T>& run : taps) {
        if (!inside && !tile_.holds_row(z + run.dz, y + run.dy)) continue;
        T* const other = row(line + run.dz * height_ + run.dy) + run.first_dx * step;
        if constexpr (Channels == 1) {
          with_constant<1, taps_per_pass>(
              run.count, [&](auto count) { join<count>(run.exponents.data(), here, other); });
        } else {
          Index tap = 0;
          for (; tap + 3 <= run.count; tap += 3)
            join<3>(&run.exponents[tap], here, other + tap * step);
          for (; tap < run.count; ++tap) join<1>(&run.exponents[tap], here, other + tap * step);
        }
      }
      if (inside) write_row(z, y, here);
      if (taps.size() > 16) check_interrupt();
      ++line;
    });
  }

 private:
  Index channels() const { return Channels == any_channels ? channels_ : Channels; }

  /// The first pixel of each strip. `radius.x` vectors on each side hold the strips' neighbours.
  T* row(Index line) const {
    return rows_[line % in_flight_ * (2 * channels() + 1)] + radius_.x * step;
  }

  /// Values in the unit in which a difference d has weight 2^-(d d). They saturate short of
  /// overflow; what is not finite becomes NaN.
  Vec<T> scaled(Vec<T> values) const {
    constexpr T limit = std::numeric_limits<T>::max() / 4;
    return xsimd::clip(values * range_factor_, Vec<T>(-limit), Vec<T>(limit)) + (values - values);
  }

  void load_row(Index line) {
    T* const values = row(line) - radius_.x * step;
    const Index z = tile_.begin.z - radius_.z + line / height_;
    const Index y = tile_.begin.y - radius_.y + line % height_;
    const Index length = strip_ + 2 * radius_.x, pitch = rows_.pitch();
    for (Index c = 0; c < channels(); ++c) {
      readers_[c].read(z, y, incoming_[0] + radius_.x);
      for (Index j = 0; j < length; j += step) {
        Vec<T> block[step];
        unrolled<step>(
            [&](auto i) LK_LAMBDA { block[i] = load(incoming_[0] - radius_.x + i * strip_ + j); });
        transpose(block);
        unrolled<step>([&](auto i) LK_LAMBDA {
          if (j + i < length) store(values + c * pitch + (j + i) * step, scaled(block[i]));
        });
      }
    }
    std::fill_n(values + channels() * pitch, (channels() + 1) * pitch, T(0));
  }

  /// Moves what a strip gathered for its neighbours' pixels over to them.
  void fold_margins(T* sums) const {
    const Vec<T> zero(0);
    for (Index j = 0; j < radius_.x; ++j) {
      T *const head = sums + j * step, *const tail = sums + (strip_ - 1 - j) * step;
      store(head, load(head) + slide<step - 1>(zero, load(head + strip_ * step)));
      store(tail, load(tail) + slide<1>(load(tail - strip_ * step), zero));
    }
  }

  void write_row(Index z, Index y, T* values) const {
    const Index pitch = rows_.pitch(), strip = strip_;
    for (Index i = channels(); i <= 2 * channels(); ++i) fold_margins(values + i * pitch);
    const T* const weights = values + 2 * channels() * pitch;
    T* const out = outgoing_.data();
    const Vec<T> unscale(1 / range_factor_);
    for (Index c = 0; c < channels(); ++c, values += pitch) {
      const T* const sums = values + channels() * pitch;
      // Backwards, so that what the last block writes beyond a strip is overwritten.
      for (Index j = (strip - 1) / step * step; j >= 0; j -= step) {
        Vec<T> block[step];
        unrolled<step>([&](auto i) LK_LAMBDA {
          const Index at = (j + i) * step;
          block[i] = j + i < strip ? load(sums + at) / (load(weights + at) + 1) : Vec<T>(0);
        });
        transpose(block);
        unrolled<step>([&](auto i) LK_LAMBDA { store(out + i * strip + j, block[i]); });
      }
      T* const centre = incoming_[0] + radius_.x;
      readers_[c].read(z, y, centre);
      writers_[c].produce(z, y, [&, change = out + radius_.x](T* result) {
        for_each_step<step>(tile_.width(), [&](Index x) LK_LAMBDA {
          store(result + x, xsimd::fma(load(change + x), unscale, load(centre + x)));
        });
      });
    }
  }

  /// Weighs each pixel of `here` against `Count` consecutive pixels of `other`.
  template <int Count>
  __attribute__((noinline)) void join(const T* tap_exponents, T* here, T* other) const {
    const Index count = channels(), pitch = rows_.pitch(), sums = count * pitch, weights = 2 * sums;
    T exponents[Count];
    for (int i = 0; i < Count; ++i) exponents[i] = tap_exponents[i] + Exp2<Pixel>::bias;
    for (T* const end = here + strip_ * step; here < end;
         here += group * step, other += group * step) {
      Vec<T> centre[group][most_channels], own_sum[group][most_channels], own_weight[group];
      unrolled<group>([&](auto g) LK_LAMBDA {
        for (Index c = 0; c < count; ++c) {
          centre[g][c] = load(here + g * step + c * pitch);
          own_sum[g][c] = T(0);
        }
        own_weight[g] = T(0);
      });
      unrolled<Count + group - 1>([&](auto n) LK_LAMBDA {
        T* const neighbour = other + n * step;
        Vec<T> value[most_channels], sum[most_channels], total = load(neighbour + weights);
        for (Index c = 0; c < count; ++c) {
          value[c] = load(neighbour + c * pitch);
          sum[c] = load(neighbour + sums + c * pitch);
        }
        unrolled<group>([&](auto g) LK_LAMBDA {
          if constexpr (n - g >= 0 && n - g < Count) {
            Vec<T> difference[most_channels], exponent(exponents[n - g]);
            for (Index c = 0; c < count; ++c) {
              difference[c] = value[c] - centre[g][c];
              exponent = xsimd::fnma(difference[c], difference[c], exponent);
            }
            const Vec<T> weight = Exp2<Pixel>::of(exponent);
            total += weight;
            own_weight[g] += weight;
            for (Index c = 0; c < count; ++c) {
              own_sum[g][c] = xsimd::fma(weight, difference[c], own_sum[g][c]);
              sum[c] = xsimd::fnma(weight, difference[c], sum[c]);
            }
          }
        });
        store(neighbour + weights, total);
        for (Index c = 0; c < count; ++c) store(neighbour + sums + c * pitch, sum[c]);
      });
      unrolled<group>([&](auto g) LK_LAMBDA {
        const auto add = [&](Index at, Vec<T> amount)
                             LK_LAMBDA { store(here + at, load(here + at) + amount); };
        add(g * step + weights, own_weight[g]);
        for (Index c = 0; c < count; ++c) add(g * step + sums + c * pitch, own_sum[g][c]);
      });
    }
  }

  const Tile tile_;
  const Extent radius_;
  const Index channels_, strip_, height_, in_flight_;
  const T range_factor_;
  const Rows<T> rows_, incoming_;
  const Buffer<T> outgoing_;
  std::vector<RowReader<T>> readers_;
  std::vector<RowWriter<T>> writers_;
};

template <class Pixel>
void filter(const ConstChannelView& image, const ChannelView& out, Table<const double> sigma_range,
            Axes<double> sigma, Extent radius, Border border) {
  using T = Real<Pixel>;
  const auto taps = forward_taps<T>(sigma, radius);
  const Index bytes = sizeof(T) * image.channels;
  const TileHints hints{.halo = radius,
                        .cycles = 0.3 * static_cast<double>(bytes * (std::ssize(taps) + 1)),
                        .max_width = greater<Index>(2304 / bytes, 256),
                        .plane_bytes = 2 * bytes};
  for_each_tile(image, hints, [&](const Tile& tile) {
    const FlushTinyResults flush;
    const auto run = [&](auto channels) {
      const T factor = range_factor<T>(sigma_range[tile.image]);
      TileFilter<Pixel, channels>(image, out, tile, radius, border, factor).run(taps);
    };
    if (!with_constant<1, 4>(image.channels, run)) run(std::integral_constant<int, any_channels>{});
  });
}

}  // namespace

void bilateral_filter(const ConstChannelView& image, const ChannelView& out,
                      Table<const double> sigma_range, Axes<double> sigma, Extent radius,
                      Border border) {
  Checks check("image", image, pixel_dtypes, max_bilateral_channels);
  check.output("out", out, image.dtype, {.channels = image.channels});
  check.table("sigma_range", sigma_range, {image.count});
  for (Index i = 0; i < image.count; ++i) require_not_negative("sigma_range", sigma_range[i]);
  check.sigma("sigma", sigma);
  check.radius("radius", radius, max_bilateral_window);
  require_border(border);

  if (try_byte_tables(image, out, sigma_range, sigma, radius, border)) return;
  const auto run = image.dtype == DType::u8    ? filter<u8>
                   : image.dtype == DType::f64 ? filter<double>
                                               : filter<float>;
  run(image, out, sigma_range, sigma, radius, border);
}

}  // namespace lk::LK_ISA
