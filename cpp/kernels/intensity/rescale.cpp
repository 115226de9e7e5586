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

/// Maps pixels of type T, in arithmetic of type W.
template <class T, class W>
void map_run(const T* __restrict values, Real<T>* __restrict out, Index n, const Map& map) {
  // What W cannot hold of the origin is taken off second, when the difference is small.
  const W origin = static_cast<W>(map.origin), unit = static_cast<W>(map.unit);
  const W remainder = static_cast<W>((map.origin - origin) + map.remainder);
  const auto mapped = [&](T value) LK_LAMBDA {
    return static_cast<Real<T>>(((static_cast<W>(value) - origin) - remainder) / unit);
  };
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

template <class T>
void map_image(const ConstView& image, const View& out, const Map& map) {
  const auto apply = map.suits_floats() ? map_run<T, Real<T>> : map_run<T, double>;
  Scan(0.5, out, image).for_each([&](int, const Run& to, const ConstRun& from) {
    alignas(cache_line) T buffer[max_run];
    const T* const values = from.dense(buffer);
    to.produce<Real<T>>([&](Real<T>* results) { apply(values, results, to.size, map); });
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
    visit_pixel(image.dtype, [&]<class T>() { map_image<T>(image.image(i), out.image(i), map); });
  });
}

}  // namespace lk::LK_ISA
