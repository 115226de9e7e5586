// Gradient arithmetic that the CPU and CUDA kernels share. V is a number or a vector of numbers,
// and `at(dz, dy, dx)` gives a neighbour.
#pragma once

#include "lesionkit/edges.hpp"
#include "shared/clustering.hpp"

namespace lk {

/// Suppression steps along each axis whose component is above tan(22.5 degrees) of the largest.
inline constexpr double sector_slope = 0.41421356237309503;
/// Squared magnitudes this close are a tie, which goes to the earlier pixel. Without the margin,
/// rounding would pick the side of a symmetric step, and differently for each dtype.
inline constexpr double tie_margin = 1 + 2e-5;

template <class T>
struct GradientWeights {
  GradientWeights(const GradientOperator& op, int ndim) {
    const Axes<double> s = op.spacing;
    const double coarsest = greater(ndim == 3 ? s.z : 0, greater(s.y, s.x));
    const double divisor = op.directions == 4 ? 2 : ndim == 3 ? 32 : 8;
    // The diagonals weigh as on a grid of the coarsest spacing, and each axis makes up the rest.
    const double shared =
        op.directions == 4 ? 1 / (ndim == 3 ? 36 : 12.0) / (coarsest * coarsest) : 0;
    const auto per_axis = [&](auto of) {
      return Axes<T>{ndim == 3 ? T(of(s.z)) : 0, T(of(s.y)), T(of(s.x))};
    };
    diagonal = static_cast<T>(shared);
    slope = per_axis([&](double step) { return 1 / (divisor * step); });
    square = per_axis([&](double step) {
      return 1 / std::pow(divisor * step, 2) - (ndim == 3 ? 8 : 2) * shared;
    });
    heading = per_axis([&](double step) { return std::pow(coarsest / step, 2); });
  }

  Axes<T> slope;    ///< turns a difference into a component of the gradient
  Axes<T> square;   ///< of a squared difference in the squared magnitude
  Axes<T> heading;  ///< turns differences into a direction on the pixel grid
  T diagonal;
};

/// Canny works on values times `scale`, a power of two, so that squares neither overflow nor
/// vanish.
template <class T>
struct CannyLevels {
  LK_SHARED explicit CannyLevels(Bounds thresholds)
      : scale(static_cast<T>(clamped(unit_scale(0, thresholds.high), 1 / bound, bound))),
        low(squared(thresholds.low * scale)),
        high(squared(thresholds.high * scale)) {}

  static constexpr double bound = std::is_same_v<T, float> ? 0x1p80 : 0x1p800;
  LK_SHARED static T squared(double value) { return static_cast<T>(lesser(value * value, 1e38)); }
  T scale, low, high;  ///< `low` and `high` are squared
};

/// The unscaled difference along each axis.
template <int Dims, int Directions, class V, class At>
LK_SHARED_INLINE Axes<V> axis_differences(const At& at) {
  const auto across = [&](const auto& difference) __attribute__((always_inline)) -> V {
    const auto line = [&](int a) __attribute__((always_inline)) {
      const V middle = difference(a, 0);
      return (difference(a, -1) + difference(a, 1)) + (middle + middle);
    };
    if constexpr (Directions == 4) return difference(0, 0);
    else if constexpr (Dims == 2) return line(0);
    else {
      const V middle = line(0);
      return (line(-1) + line(1)) + (middle + middle);
    }
  };
  Axes<V> result{V(0), across([&](int z, int x) { return at(z, 1, x) - at(z, -1, x); }),
                 across([&](int z, int y) { return at(z, y, 1) - at(z, y, -1); })};
  if constexpr (Dims == 3)
    result.z = across([&](int y, int x) { return at(1, y, x) - at(-1, y, x); });
  return result;
}

template <int Dims, int Directions, class V, class T, class At>
LK_SHARED_INLINE V squared_magnitude(const Axes<V>& d, const GradientWeights<T>& weights,
                                     const At& at) {
  V sum = d.y * d.y * weights.square.y + d.x * d.x * weights.square.x;
  if constexpr (Dims == 3) sum = sum + d.z * d.z * weights.square.z;
  if constexpr (Directions == 4) {
    const auto squared = [&](int z, int y, int x) __attribute__((always_inline)) {
      const V difference = at(z, y, x) - at(-z, -y, -x);
      return difference * difference;
    };
    const auto corners = [&](int z, int y) __attribute__((always_inline)) {
      return squared(z, y, 1) + squared(z, y, -1);
    };
    V diagonals = corners(0, 1);
    if constexpr (Dims == 3)
      diagonals = (diagonals + corners(1, 0)) + (corners(1, 1) + corners(1, -1)) +
                  (squared(1, 1, 0) + squared(1, -1, 0));
    sum = sum + diagonals * weights.diagonal;
  }
  return sum;
}

/// Calls `body.template operator()<T, Dims, Directions>()`.
template <class Body>
void visit_operator(const ConstView& image, const GradientOperator& op, const Body& body) {
  visit_real(image.dtype, [&]<class T>() {
    if (image.ndim == 2 && op.directions == 4) body.template operator()<T, 2, 4>();
    else if (image.ndim == 2) body.template operator()<T, 2, 2>();
    else if (op.directions == 4) body.template operator()<T, 3, 4>();
    else body.template operator()<T, 3, 2>();
  });
}

}  // namespace lk
