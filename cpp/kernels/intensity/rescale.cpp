#include "lesionkit/intensity.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

/// value -> (value - origin - remainder) / unit. Finite values then stay within 0..ceiling.
struct Map {
  double origin, remainder, unit;
  std::optional<double> ceiling;

  /// True if no step of the map can leave the range of float.
  bool suits_floats() const { return std::abs(origin) < 1e30 && unit > 1e-30 && unit < 1e30; }
};

Map map_for(double origin, double remainder, double unit, bool clip) {
  if (std::isnan(unit)) return {0, 0, 1, 0};
  return {origin, remainder, unit > 0 ? unit : 1, clip ? std::optional(1.0) : std::nullopt};
}

/// The map in the result's own precision, where it `suits_floats`.
template <class W>
auto by_multiplying(const Map& map) {
  // What W cannot hold of the origin is taken off second, when the difference is small.
  const W origin = static_cast<W>(map.origin), unit = static_cast<W>(map.unit);
  const W remainder = static_cast<W>((map.origin - origin) + map.remainder);
  // With the reciprocal in two parts, one unit gives exactly 1. Both are positive, for infinity.
  const W scale = std::nextafter(1 / unit, W{0}), rest = std::fma(-scale, unit, W{1}) / unit;
  return [=](W value) LK_LAMBDA {
    const W offset = (value - origin) - remainder;
    return offset * scale + offset * rest;
  };
}

auto by_dividing(const Map& map) {
  return [map](double value)
             LK_LAMBDA { return ((value - map.origin) - map.remainder) / map.unit; };
}

template <class T, class Formula>
void map_run(const T* __restrict values, Real<T>* __restrict out, Index n, const Map& map,
             const Formula formula) {
  const auto mapped = [&](T value) LK_LAMBDA { return static_cast<Real<T>>(formula(value)); };
  if (!map.ceiling) {
    for (Index x = 0; x < n; ++x) out[x] = mapped(values[x]);
    return;
  }
  const Real<T> ceiling = static_cast<Real<T>>(*map.ceiling);
  for (Index x = 0; x < n; ++x) {
    const Real<T> clipped = clamped<Real<T>>(mapped(values[x]), 0, ceiling);
    out[x] = is_finite(values[x]) ? clipped : values[x];
  }
}

template <class T, class Formula>
void map_image(const ConstView& image, const View& out, const Map& map, const Formula& formula) {
  Scan(0.5, out, image).for_each([&](int, const Run& to, const ConstRun& from) {
    alignas(cache_line) T buffer[max_run];
    const T* const values = from.dense(buffer);
    to.produce<Real<T>>([&](Real<T>* results) { map_run(values, results, to.size, map, formula); });
  });
}

}  // namespace

void rescale(const ConstView& image, Table<const double> origins, Table<const double> remainders,
             Table<const double> units, bool clip, const View& out) {
  Checks check("image", image, pixel_dtypes);
  check.table("origins", origins, {image.count});
  check.table("remainders", remainders, {image.count});
  check.table("units", units, {image.count});
  check.output("out", out, real_dtype(image.dtype));

  for_each_image(image, 0.5, [&](Index i) {
    const Map map = map_for(origins[i], remainders[i], units[i], clip);
    visit_pixel(image.dtype, [&]<class T>() {
      if (map.suits_floats())
        map_image<T>(image.image(i), out.image(i), map, by_multiplying<Real<T>>(map));
      else map_image<T>(image.image(i), out.image(i), map, by_dividing(map));
    });
  });
}

}  // namespace lk::LK_ISA
