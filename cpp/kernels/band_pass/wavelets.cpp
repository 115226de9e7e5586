// The bands share their passes, as a tree that each block of rows goes down while it is in the
// cache:
//
//   image -- z --> 2 versions -- y --> 4 -- x --> 8 bands
//
// Branches that lead to no wanted band are left out.
#include "kernels/band_pass/slabs.hpp"
#include "lesionkit/band_pass.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index high_x = 1, high_y = 2, high_z = 4, most_bands = 8;

/// A filter along one axis. Its k-th weight is for the neighbour at `first + k * step`.
template <class T>
struct Taps {
  const T* weights;
  Index count, first, step;
};

template <class T>
class FilterPair {
 public:
  FilterPair(const std::vector<double>& low, const std::vector<double>& high)
      : filters_{{low.begin(), low.end()}, {high.begin(), high.end()}} {}

  Taps<T> taps(bool is_high, Index direction) const {
    if (direction == 0) return {&one, 1, 0, 0};
    const Index count = std::ssize(filters_[is_high]);
    return {filters_[is_high].data(), count, count / 2 * direction, -direction};
  }

 private:
  static constexpr T one = 1;
  std::vector<T> filters_[2];
};

/// Writes a constant `Group` of vectors: the weighted sums of those at `source(offset)`.
template <int Group, class T, class Source>
LK_INLINE void convolve(const Taps<T> taps, const Source& source, T* out) {
  Vec<T> sums[Group];
  unrolled<Group>([&](auto g) LK_LAMBDA {
    sums[g] = load(source(taps.first) + g * lanes<T>) * taps.weights[0];
  });
  for (Index k = 1; k < taps.count; ++k) {
    const T* const values = source(taps.first + k * taps.step);
    const Vec<T> weight(taps.weights[k]);
    unrolled<Group>([&](auto g) LK_LAMBDA {
      sums[g] = xsimd::fma(weight, load(values + g * lanes<T>), sums[g]);
    });
  }
  unrolled<Group>([&](auto g) LK_LAMBDA { store(out + g * lanes<T>, sums[g]); });
}

/// Along z or y, for `count` lines of `n` values.
template <class T>
void convolve_lines(const Taps<T> taps, Lines<T> in, Lines<T> out, Index count, Index n) {
  for_each_strip<T>(n, [&](auto group, Index x) LK_LAMBDA {
    for (Index i = 0; i < count; ++i)
      convolve<group>(taps, [&](Index offset) { return in[i + offset] + x; }, out[i] + x);
  });
}

template <class T>
void convolve_row(const Taps<T> taps, const T* row, T* out, Index n) {
  const auto write = [&](auto group, Index x) LK_LAMBDA {
    convolve<group>(taps, [&](Index offset) { return row + x + offset; }, out + x);
  };
  const Index whole = n - n % lanes<T>;
  for_each_strip<T>(whole, write);
  if (whole < n) write(std::integral_constant<int, 1>{}, greater<Index>(n - lanes<T>, 0));
}

template <class T>
void split_tile(const ConstView& image, const ChannelView& out, const Tile& tile,
                const FilterPair<T>& pair, Extent direction, const std::vector<Index>& bands,
                Extent radius, Border border) {
  using Versions = Slabs<T>::Versions;
  Slabs<T> slabs(image, tile, radius, border);
  const LineBuffer<T> block = slabs.block();
  std::optional<RowWriter<T>> writers[most_bands];
  bool needs_z[2] = {};
  for (Index channel = 0; channel < out.channels; ++channel) {
    writers[bands[channel]].emplace(out.channel(channel), tile);
    needs_z[bands[channel] / high_z] = true;
  }

  const auto along_z = [&](Lines<T> lines, const Versions& filtered, Index count) {
    for (const bool is_high : {false, true}) {
      if (!needs_z[is_high]) continue;
      convolve_lines(pair.taps(is_high, direction.z), lines, filtered[is_high], count,
                     slabs.width());
    }
  };
  const auto in_plane = [&](Index z, Index y, const Versions& rows, Index count) {
    for (Index branch = 0; branch < most_bands; branch += high_y) {
      if (!writers[branch] && !writers[branch | high_x]) continue;
      convolve_lines(pair.taps(branch & high_y, direction.y), rows[branch / high_z], block.lines(),
                     count, slabs.width());
      slabs.add_border(block.lines(), count);
      for (const Index band : {branch, branch | high_x}) {
        if (!writers[band]) continue;
        const Taps<T> taps = pair.taps(band & high_x, direction.x);
        for (Index i = 0; i < count; ++i)
          writers[band]->produce(z, y + i, [&](T* row) {
            convolve_row(taps, block.lines()[i] + slabs.origin(), row, tile.width());
          });
      }
    }
  };
  slabs.run(along_z, in_plane);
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

  // A filter of one tap still scales, so its axis must not pass for one that is left alone.
  const Index reach = greater<Index>(greater(std::ssize(low), std::ssize(high)) / 2, 1);
  const Extent radius{direction.z ? reach : 0, direction.y ? reach : 0, direction.x ? reach : 0};
  visit_real(image.dtype, [&]<class T>() {
    const FilterPair<T> pair(low, high);
    const double cycles = sizeof(T) * (0.1 + 0.03 * reach) * (out.channels + 1);
    for_each_tile(image, Slabs<T>::hints(radius, cycles), [&](const Tile& tile) {
      split_tile(image, out, tile, pair, direction, bands, radius, border);
    });
  });
}

}  // namespace lk::LK_ISA
