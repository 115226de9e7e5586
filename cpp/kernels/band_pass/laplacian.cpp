// With G a Gaussian and D its second derivative, each axis in turn takes two images to two:
//
//   smooth' = G smooth
//   curved' = D smooth + G curved
//
// `smooth` starts as the image and `curved` as zero, and `curved` ends as the Laplacian.
#include "kernels/band_pass/slabs.hpp"
#include "kernels/smoothing.hpp"
#include "lesionkit/band_pass.hpp"
#include "runtime/checks.hpp"
#include "shared/weights.hpp"

namespace lk::LK_ISA {
namespace {

/// In pixels. A narrower Gaussian is a single pixel too, but its other weights would underflow.
constexpr double narrowest_sigma = 0.125;
/// From this sigma on, a Gaussian's samples have the moments of the curve itself.
constexpr double well_sampled_sigma = 2;
/// Holds all of any narrower Gaussian.
constexpr Index whole_radius = 20;

double moment(const std::vector<double>& weights, int power) {
  double sum = 0;
  for (Index d = 1; d < std::ssize(weights); ++d) sum += 2 * weights[d] * std::pow(d, power);
  return sum;
}

/// For offsets 0..radius.
template <class T>
struct Taps {
  std::vector<T> gaussian, derivative;
};

/// The reference explains the derivative's weights.
template <class T>
Taps<T> taps_of(double given_sigma, Index radius, double widest) {
  if (radius == 0) return {{1}, {0}};
  const double sigma = greater(given_sigma, narrowest_sigma);
  double scale = std::pow(sigma, 4);
  if (sigma < well_sampled_sigma) {
    const auto whole = gaussian_weights<double>(sigma, whole_radius);
    scale = (moment(whole, 4) - std::pow(moment(whole, 2), 2)) / 2;
  }
  const auto weights = gaussian_weights<double>(sigma, radius);
  const double variance = moment(weights, 2), gain = std::pow(given_sigma / widest, 2) / scale;
  Taps<T> taps{{weights.begin(), weights.end()}};
  for (Index d = 0; d <= radius; ++d)
    taps.derivative.push_back(weights[d] * (d * d - variance) * gain);
  return taps;
}

template <class T>
using Versions = Slabs<T>::Versions;
constexpr int smooth = 0, curved = 1;

/// The step along z or y, for `count` lines of `n` values. Without `HasCurved` that is still zero.
template <bool HasCurved, class T>
void filter_lines(const Taps<T>& taps, const Versions<T> in, const Versions<T> out, Index count,
                  Index n) {
  const T *const gaussian = taps.gaussian.data(), *const derivative = taps.derivative.data();
  const Index radius = std::ssize(taps.gaussian) - 1;
  for_each_strip<T>(n, [&](auto group, Index x) LK_LAMBDA {
    for (Index line = 0; line < count; ++line) {
      const auto at = [&](int version, Index offset, auto g)
                          LK_LAMBDA { return load(in[version][line + offset] + x + g * lanes<T>); };
      Vec<T> smoothed[group], derived[group], carried[group];  // G smooth, D smooth and G curved
      unrolled<group>([&](auto g) LK_LAMBDA {
        smoothed[g] = at(smooth, 0, g) * gaussian[0];
        derived[g] = at(smooth, 0, g) * derivative[0];
        if constexpr (HasCurved) carried[g] = at(curved, 0, g) * gaussian[0];
      });
      for (Index i = 1; i <= radius; ++i) {
        const Vec<T> g_weight(gaussian[i]), d_weight(derivative[i]);
        unrolled<group>([&](auto g) LK_LAMBDA {
          const Vec<T> pair = at(smooth, -i, g) + at(smooth, i, g);
          smoothed[g] = xsimd::fma(g_weight, pair, smoothed[g]);
          derived[g] = xsimd::fma(d_weight, pair, derived[g]);
          if constexpr (HasCurved)
            carried[g] = xsimd::fma(g_weight, at(curved, -i, g) + at(curved, i, g), carried[g]);
        });
      }
      T *const smooth_out = out[smooth][line] + x, *const curved_out = out[curved][line] + x;
      unrolled<group>([&](auto g) LK_LAMBDA {
        if constexpr (HasCurved) derived[g] += carried[g];
        store(smooth_out + g * lanes<T>, smoothed[g]);
        store(curved_out + g * lanes<T>, derived[g]);
      });
    }
  });
}

template <class T>
void filter_tile(const ConstView& image, const View& out, const Tile& tile,
                 const Axes<Taps<T>>& taps, Extent radius, Border border) {
  Slabs<T> slabs(image, tile, radius, border);
  const Index width = tile.width(), origin = slabs.origin();
  const LineBuffer<T> blocks[] = {slabs.block(), slabs.block()};
  const Versions<T> after_y{blocks[smooth].lines(), blocks[curved].lines()};
  const Rows<T> terms(2, width);
  const RowWriter<T> writer(out, tile);

  const auto along_z = [&](Lines<T> lines, const Versions<T>& filtered, Index count) {
    filter_lines<false>(taps.z, {lines}, filtered, count, slabs.width());
  };
  const auto in_plane = [&](Index z, Index y, const Versions<T>& rows, Index count) {
    if (radius.z > 0) filter_lines<true>(taps.y, rows, after_y, count, slabs.width());
    else filter_lines<false>(taps.y, rows, after_y, count, slabs.width());
    for (const Lines<T> version : after_y) slabs.add_border(version, count);
    T *const derived = terms[0], *const carried = terms[1];
    for (Index i = 0; i < count; ++i) {
      weigh_along_row(taps.x.derivative, after_y[smooth][i] + origin, derived, padded<T>(width));
      weigh_along_row(taps.x.gaussian, after_y[curved][i] + origin, carried, padded<T>(width));
      writer.produce(z, y + i, [&](T* row) {
        for_each_step<lanes<T>>(
            width, [&](Index x) { store(row + x, load(derived + x) + load(carried + x)); });
      });
    }
  };
  slabs.run(along_z, in_plane);
}

}  // namespace

void laplacian_of_gaussian(const ConstView& image, const View& out, Axes<double> sigma,
                           Extent radius, Border border) {
  Checks check("image", image, pixel_dtypes);
  check.output("out", out, real_dtype(image.dtype));
  check.sigma("sigma", sigma);
  check.radius("radius", radius);
  require(radius != Extent{}, "radius", "must be above 0 along some axis");
  require_border(border);
  double widest = 0;
  for (const auto& [along, reach] :
       {std::pair{sigma.z, radius.z}, {sigma.y, radius.y}, {sigma.x, radius.x}}) {
    if (reach == 0) continue;
    require_finite("sigma", along);
    require(along > 0, "sigma", "must be above 0 along each axis that has a radius");
    widest = greater(widest, along);
  }

  visit_real(image.dtype, [&]<class T>() {
    const Axes<Taps<T>> taps{taps_of<T>(sigma.z, radius.z, widest),
                             taps_of<T>(sigma.y, radius.y, widest),
                             taps_of<T>(sigma.x, radius.x, widest)};
    const double cycles = sizeof(T) * (0.15 + 0.05 * (radius.z + radius.y + radius.x));
    for_each_tile(image, Slabs<T>::hints(radius, cycles),
                  [&](const Tile& tile) { filter_tile(image, out, tile, taps, radius, border); });
  });
}

}  // namespace lk::LK_ISA
