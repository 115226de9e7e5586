// Points, and small symmetric matrices.
#pragma once

#include "simd/vec.hpp"

namespace lk::LK_ISA {

/// Along z, y and x.
using Point = std::array<double, 3>;

template <class T>
Point point_of(Axes<T> axes) {
  return {static_cast<double>(axes.z), static_cast<double>(axes.y), static_cast<double>(axes.x)};
}

LK_INLINE Point operator-(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
/// Axis by axis.
LK_INLINE Point operator*(const Point& a, const Point& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2]};
}
LK_INLINE double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
LK_INLINE Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
LK_INLINE double length_of(const Point& a) { return std::sqrt(dot(a, a)); }

/// Greatest first. It is sound for NaN too, as std::sort is not.
inline Point falling(Point values) {
  for (const int i : {0, 1, 0})
    if (values[i] < values[i + 1]) std::swap(values[i], values[i + 1]);
  return values;
}

template <std::size_t N>
using Matrix = std::array<std::array<double, N>, N>;

/// A positive definite matrix as L D L', where L has ones on its diagonal. It reads the lower half.
template <std::size_t N>
class Factors {
 public:
  using Vector = std::array<double, N>;

  explicit Factors(const Matrix<N>& matrix) : lower(matrix) {
    unrolled<N>([&](auto j) LK_LAMBDA {
      reciprocals[j] = 1 / lower[j][j];
      for (std::size_t i = N - 1; i > j; --i) {
        const double factor = lower[i][j] * reciprocals[j];
        for (std::size_t k = j + 1; k <= i; ++k) lower[i][k] -= factor * lower[k][j];
        lower[i][j] = factor;
      }
    });
  }

  /// The x for which L x is `right`.
  Vector solve_lower(Vector right) const {
    for (std::size_t j = 0; j < N; ++j)
      for (std::size_t i = j + 1; i < N; ++i) right[i] -= lower[i][j] * right[j];
    return right;
  }

  Vector solve(const Vector& right) const {
    Vector x = solve_lower(right);
    for (std::size_t i = 0; i < N; ++i) x[i] *= reciprocals[i];
    for (std::size_t i = N - 1; i > 0; --i)
      for (std::size_t j = 0; j < i; ++j) x[j] -= lower[i][j] * x[i];
    return x;
  }

  Matrix<N> inverse() const {
    Matrix<N> rows{};
    for (std::size_t i = 0; i < N; ++i) {
      rows[i][i] = 1;
      rows[i] = solve(rows[i]);
    }
    return rows;
  }

  Matrix<N> lower;     ///< L below the diagonal, and D on it
  Vector reciprocals;  ///< of D
};

/// The eigenvalues of a matrix that is in voxels, in the units of `spacing`: by Jacobi's method,
/// greatest first, and none below 0.
inline Point eigenvalues(Matrix<3> m, const Point& spacing) {
  constexpr int most_sweeps = 12;
  constexpr double negligible = 1e-18;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) m[i][j] *= spacing[i] * spacing[j];
  for (int turn = 0; turn < 3 * most_sweeps; ++turn) {
    const int p = turn % 3, q = (turn + 1) % 3, r = (turn + 2) % 3;
    if (std::abs(m[p][q]) <= negligible * std::abs(lesser(m[p][p], m[q][q]))) continue;
    const double slope = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    const double tangent = 1 / (slope + std::copysign(std::sqrt(1 + slope * slope), slope));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent), rp = m[r][p], rq = m[r][q];
    m[p][p] -= tangent * m[p][q];
    m[q][q] += tangent * m[p][q];
    m[p][q] = m[q][p] = 0;
    m[r][p] = m[p][r] = cosine * (rp - tangent * rq);
    m[r][q] = m[q][r] = cosine * (rq + tangent * rp);
  }
  return falling({greater(m[0][0], 0.0), greater(m[1][1], 0.0), greater(m[2][2], 0.0)});
}

}  // namespace lk::LK_ISA
