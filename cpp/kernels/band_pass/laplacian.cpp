// With G a Gaussian and D its second derivative, each axis in turn takes two images to two:
//
//   smooth' = G smooth
//   curved' = D smooth + G curved
//
// `smooth` starts as the image and `curved` as zero, and `curved` ends as the Laplacian.
#include "lesionkit/band_pass.hpp"
#include "loops/separable.hpp"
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

template <class T>
struct Tap {
  T gaussian, derivative;
};

/// For offsets 0..radius. The reference explains the derivative's weights.
template <class T>
std::vector<Tap<T>> taps_of(double given_sigma, Index radius, double widest) {
  if (radius == 0) return {{1, 0}};
  const double sigma = greater(given_sigma, narrowest_sigma);
  double scale = std::pow(sigma, 4);
  if (sigma < well_sampled_sigma) {
    const auto whole = gaussian_weights<double>(sigma, whole_radius);
    scale = (moment(whole, 4) - std::pow(moment(whole, 2), 2)) / 2;
  }
  const auto weights = gaussian_weights<double>(sigma, radius);
  const double variance = moment(weights, 2), gain = std::pow(given_sigma / widest, 2) / scale;
  std::vector<Tap<T>> taps;
  for (Index d = 0; d <= radius; ++d)
    taps.push_back({T(weights[d]), T(weights[d] * (double(d * d) - variance) * gain)});
  return taps;
}

/// In place of an image that is still zero, or that is no longer needed.
struct None {};

/// One axis for one row. `smooth(i)` and `curved(i)` are the lines i steps along that axis.
template <class T, class Smooth, class Curved, class SmoothOut>
void filter_axis(const std::vector<Tap<T>>& all_taps, const Smooth smooth, const Curved curved,
                 SmoothOut smooth_out, T* curved_out, Index n) {
  constexpr bool has_curved = !std::is_same_v<Curved, None>;
  constexpr bool needs_smooth = !std::is_same_v<SmoothOut, None>;
  const Tap<T>* const taps = all_taps.data();
  const Index radius = std::ssize(all_taps) - 1;
  for_each_group<T>(n, [&](auto group, Index x) LK_LAMBDA {
    // G smooth, D smooth and G curved
    Vec<T> smoothed[group], derived[group], carried[group];
    unrolled<group>([&](auto g) LK_LAMBDA {
      const Index at = x + g * lanes<T>;
      smoothed[g] = load(smooth(0) + at) * taps[0].gaussian;
      derived[g] = load(smooth(0) + at) * taps[0].derivative;
      if constexpr (has_curved) carried[g] = load(curved(0) + at) * taps[0].gaussian;
    });
    for (Index i = 1; i <= radius; ++i) {
      const Vec<T> gaussian(taps[i].gaussian), derivative(taps[i].derivative);
      unrolled<group>([&](auto g) LK_LAMBDA {
        const auto pair_of = [&](const auto& line) LK_LAMBDA {
          return load(line(-i) + x + g * lanes<T>) + load(line(i) + x + g * lanes<T>);
        };
        const Vec<T> pair = pair_of(smooth);
        derived[g] = xsimd::fma(derivative, pair, derived[g]);
        if constexpr (needs_smooth) smoothed[g] = xsimd::fma(gaussian, pair, smoothed[g]);
        if constexpr (has_curved) carried[g] = xsimd::fma(gaussian, pair_of(curved), carried[g]);
      });
    }
    unrolled<group>([&](auto g) LK_LAMBDA {
      if constexpr (has_curved) derived[g] += carried[g];
      store(curved_out + x + g * lanes<T>, derived[g]);
      if constexpr (needs_smooth) store(smooth_out + x + g * lanes<T>, smoothed[g]);
    });
  });
}

template <class T>
void filter_tile(const ConstView& image, const View& out, const Tile& tile,
                 const Axes<std::vector<Tap<T>>>& taps, Extent radius, Border border) {
  PlaneStream<T> planes(image, tile, radius, border);
  const Index margin = planes.margin, pitch = planes.pitch, height = 2 * radius.y + 1;
  RowRing<T> smooth(height, pitch, 0), curved(radius.z > 0 ? height : 0, pitch, 0);
  const Rows<T> after_y(2, pitch);
  const RowWriter<T> writer(out, tile);

  const auto down = [](const RowRing<T>& ring) {
    return [rows = ring.middle()](Index i) { return rows[i]; };
  };
  const auto across = [=](const T* row) { return [=](Index i) { return row + margin + i; }; };
  const auto along_z = [&](const auto& line) {
    filter_axis(taps.z, line, None{}, smooth.push(), curved.push(), pitch);
  };
  const auto along_y_and_x = [&](Index z, Index y) {
    if (y < tile.begin.y + radius.y) return;
    if (radius.z > 0)
      filter_axis(taps.y, down(smooth), down(curved), after_y[0], after_y[1], pitch);
    else filter_axis(taps.y, down(smooth), None{}, after_y[0], after_y[1], pitch);
    writer.produce(z, y - radius.y, [&](T* row) {
      filter_axis(taps.x, across(after_y[0]), across(after_y[1]), None{}, row, tile.width());
    });
    if (radius.y > 64) check_interrupt();
  };
  planes.run([&] { return smooth.push() + margin; }, along_z, along_y_and_x);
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
    const Axes<std::vector<Tap<T>>> taps{taps_of<T>(sigma.z, radius.z, widest),
                                         taps_of<T>(sigma.y, radius.y, widest),
                                         taps_of<T>(sigma.x, radius.x, widest)};
    const TileHints hints{.halo = radius,
                          .cycles = sizeof(T) * (0.15 + 0.05 * (radius.z + radius.y + radius.x)),
                          .max_width = width_in_cache(2 * radius.y + 4, sizeof(T)),
                          .plane_bytes = sizeof(T)};
    for_each_tile(image, hints,
                  [&](const Tile& tile) { filter_tile(image, out, tile, taps, radius, border); });
  });
}

}  // namespace lk::LK_ISA
