// The bands share their passes, as a tree that each row goes down while it is in the cache:
//
//   a row -- z --> 2 rows -- x --> 4 rings of rows -- y --> 8 bands
//
// Branches that lead to no wanted band are left out.
#include <optional>

#include "lesionkit/band_pass.hpp"
#include "loops/separable.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index high_x = 1, high_y = 2, high_z = 4, most_bands = 8;

/// A filter along one axis. Its k-th weight is for the neighbour at `first + k * step`.
template <class T>
struct Taps {
  Taps(const std::vector<double>& filter, Index direction)
      : weights(filter.begin(), filter.end()),
        first(std::ssize(filter) / 2 * direction),
        step(-direction) {
    if (direction == 0) weights = {1};
  }

  std::vector<T> weights;
  Index first, step;
};

/// out[x] = the weighted sum of `line(offset)[x]`.
template <class T, class Line>
void convolve(const Taps<T>& taps, const Line line, T* out, Index n) {
  const T* const weights = taps.weights.data();
  const Index count = std::ssize(taps.weights), first = taps.first, step = taps.step;
  for_each_group<T>(n, [&](auto group, Index x) LK_LAMBDA {
    Vec<T> sums[group];
    unrolled<group>([&](auto g)
                        LK_LAMBDA { sums[g] = load(line(first) + x + g * lanes<T>) * weights[0]; });
    for (Index k = 1; k < count; ++k) {
      const T* const source = line(first + k * step) + x;
      const Vec<T> weight(weights[k]);
      unrolled<group>([&](auto g) LK_LAMBDA {
        sums[g] = xsimd::fma(weight, load(source + g * lanes<T>), sums[g]);
      });
    }
    unrolled<group>([&](auto g) LK_LAMBDA { store(out + x + g * lanes<T>, sums[g]); });
  });
}

template <class T>
struct FilterPair {
  const Taps<T>& operator[](bool is_high) const { return is_high ? high : low; }
  Taps<T> low, high;
};

template <class T>
void split_tile(const ConstView& image, const ChannelView& out, const Tile& tile,
                const Axes<FilterPair<T>>& filters, const std::vector<Index>& bands, Extent radius,
                Border border) {
  PlaneStream<T> planes(image, tile, radius, border);
  const Index width = tile.width(), margin = planes.margin;
  const Rows<T> after_z(2, planes.pitch);
  bool needs_z[2] = {};
  std::optional<RowRing<T>> after_x[most_bands];  // by band, without the bit of y
  std::vector<RowWriter<T>> writers;
  for (Index channel = 0; channel < out.channels; ++channel) {
    needs_z[bands[channel] / high_z] = true;
    auto& ring = after_x[bands[channel] & ~high_y];
    if (!ring) ring.emplace(2 * radius.y + 1, padded<T>(width), 0);
    writers.emplace_back(out.channel(channel), tile);
  }

  const auto along_z = [&](const auto& line) {
    for (const bool is_high : {false, true})
      if (needs_z[is_high]) convolve(filters.z[is_high], line, after_z[is_high], planes.pitch);
  };
  const auto along_x_and_y = [&](Index z, Index y) {
    for (Index band = 0; band < most_bands; ++band) {
      if (!after_x[band]) continue;
      const auto line = [row = after_z[band / high_z] + margin](Index i) { return row + i; };
      convolve(filters.x[band & high_x], line, after_x[band]->push(), padded<T>(width));
    }
    if (y < tile.begin.y + radius.y) return;
    for (Index channel = 0; channel < out.channels; ++channel) {
      const Index band = bands[channel];
      const auto line = [rows = after_x[band & ~high_y]->middle()](Index i) { return rows[i]; };
      writers[channel].produce(
          z, y - radius.y, [&](T* row) { convolve(filters.y[band & high_y], line, row, width); });
    }
    if (radius.y > 64) check_interrupt();
  };
  planes.run([&] { return after_z[0] + margin; }, along_z, along_x_and_y);
}

void require_filter(const char* name, const std::vector<double>& filter) {
  require(!filter.empty() && std::ssize(filter) <= max_wavelet_taps, name,
          "must have from 1 to max_wavelet_taps taps");
  for (const double tap : filter) require_finite(name, tap);
}

void require_bands(const std::vector<Index>& bands, Extent direction) {
  const Index allowed =
      (direction.z ? high_z : 0) | (direction.y ? high_y : 0) | (direction.x ? high_x : 0);
  require(!bands.empty(), "bands", "is empty");
  bool seen[most_bands] = {};
  for (const Index band : bands) {
    require((band & ~allowed) == 0, "bands", "may have bits only for the axes that are filtered");
    require(!std::exchange(seen[band], true), "bands", "holds a band twice");
  }
}

}  // namespace

void wavelet_bands(const ConstView& image, const ChannelView& out, const std::vector<double>& low,
                   const std::vector<double>& high, Extent direction,
                   const std::vector<Index>& bands, Border border) {
  Checks check("image", image, pixel_dtypes);
  require_filter("low", low);
  require_filter("high", high);
  for (const Index sign : {direction.z, direction.y, direction.x})
    require_between("direction", sign, -1, 1);
  require(image.ndim == 3 || direction.z == 0, "direction", "must be 0 along z for a 2-D image");
  require_bands(bands, direction);
  check.output("out", out, real_dtype(image.dtype), {.channels = std::ssize(bands)});
  require_border(border);

  const Index reach = greater(std::ssize(low), std::ssize(high)) / 2;
  const Extent radius{direction.z ? reach : 0, direction.y ? reach : 0, direction.x ? reach : 0};
  visit_real(image.dtype, [&]<class T>() {
    const auto pair = [&](Index sign) { return FilterPair<T>{{low, sign}, {high, sign}}; };
    const Axes<FilterPair<T>> filters{pair(direction.z), pair(direction.y), pair(direction.x)};
    const TileHints hints{.halo = radius,
                          .cycles = sizeof(T) * (0.1 + 0.03 * reach) * (out.channels + 1),
                          .max_width = width_in_cache(2 * reach + 3, sizeof(T)),
                          .plane_bytes = sizeof(T)};
    for_each_tile(image, hints, [&](const Tile& tile) {
      split_tile(image, out, tile, filters, bands, radius, border);
    });
  });
}

}  // namespace lk::LK_ISA
