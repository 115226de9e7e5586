// The ellipsoid of least volume, by a primal-dual interior-point method. With each point lifted to
// q = (z, y, x, 1), it is the section of the form M with the greatest determinant for which no q'Mq
// exceeds 1. Those bounds are linear in the coefficients of the ten products of q's entries.
#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

/// The search ends when the logarithm of the determinant is this near to its bound.
constexpr double tolerance = 1e-9;
constexpr int most_steps = 100;
/// Each step aims for this share of the present gap, and goes this far towards a boundary at most.
constexpr double gap_share = 0.1, boundary_share = 0.99;

constexpr int terms = 10;
constexpr int row_of[terms] = {0, 0, 0, 0, 1, 1, 1, 2, 2, 3};
constexpr int column_of[terms] = {0, 1, 2, 3, 1, 2, 3, 2, 3, 3};

using Doubles = Vec<double>;
using Coefficients = std::array<double, terms>;

/// The bounds from as many points as a vector has lanes.
struct Bounds {
  Doubles products[terms];
  Doubles slack, weight;
  Doubles stiffness, pull;    ///< the weight, and the gap that is aimed for, over the slack
  Doubles rise, reweighting;  ///< in a whole step
};

class Search {
 public:
  explicit Search(const std::vector<Point>& points)
      : count_(padded<double>(std::ssize(points))), bounds_(count_ / lanes<double>) {
    double longest = 0;
    for (const Point& point : points) longest = greater(longest, dot(point, point) + 1);
    for (int i = 0; i < 4; ++i) form[i][i] = 1 / (2 * longest);
    std::size_t next = 0;
    for (Bounds& bounds : bounds_) {
      double lifted[4][lanes<double>];
      for (Index lane = 0; lane < lanes<double>; ++lane) {
        const Point& point = points[lesser(next++, points.size() - 1)];
        for (int i = 0; i < 4; ++i) lifted[i][lane] = i < 3 ? point[i] : 1;
      }
      bounds.slack = 1;
      bounds.weight = 2 * longest / count_;
      for (int k = 0; k < terms; ++k) {
        bounds.products[k] = load(lifted[row_of[k]]) * load(lifted[column_of[k]]);
        bounds.slack -= form[row_of[k]][column_of[k]] * bounds.products[k];
      }
    }
  }

  /// False, with no step taken, at the end.
  bool step() {
    const double gap = aim();
    const Matrix<4> inverse = Factors(form).inverse();
    Matrix<terms> curvature, system;
    Coefficients gradient;
    unrolled<terms>([&](auto k) LK_LAMBDA {
      const auto &upper = inverse[row_of[k]], &lower = inverse[column_of[k]];
      const Coefficients sums = stiffness_of<k>();
      for (int l = 0; l <= k; ++l) {
        const int a = row_of[l], b = column_of[l];
        curvature[k][l] = curvature[l][k] = (upper[a] * lower[b] + upper[b] * lower[a]) / 2;
        system[k][l] = system[l][k] = curvature[k][l] + sums[l];
      }
      Doubles pull(0);
      for (const Bounds& bounds : bounds_) pull += bounds.pull * bounds.products[k];
      gradient[k] = upper[column_of[k]] - lane_sum(pull);
    });
    const Coefficients change = Factors(system).solve(gradient);

    // Below 1, a step of this length cannot take the form out of the positive definite ones.
    double squared_length = 0;
    for (int k = 0; k < terms; ++k)
      squared_length +=
          change[k] * std::inner_product(change.begin(), change.end(), curvature[k].begin(), 0.0);
    if (!(gap + squared_length >= tolerance)) return false;
    const double strain = greater(std::sqrt(squared_length), strain_of(change));
    advance(change, boundary_share / greater(strain, boundary_share));
    return true;
  }

  Matrix<4> form{};

 private:
  /// Sets the stiffness and the pull of each bound, and gives the gap.
  double aim() {
    Doubles gaps(0);
    for (const Bounds& bounds : bounds_) gaps += bounds.weight * bounds.slack;
    const double gap = lane_sum(gaps), target = gap_share * gap / count_;
    for (Bounds& bounds : bounds_) {
      const Doubles nearness = 1.0 / bounds.slack;
      bounds.stiffness = bounds.weight * nearness;
      bounds.pull = target * nearness;
    }
    return gap;
  }

  /// What the bounds add to row K of Newton's system, as far as its diagonal.
  template <int K>
  LK_INLINE Coefficients stiffness_of() const {
    Doubles sums[K + 1] = {};
    for (const Bounds& bounds : bounds_) {
      const Doubles factor = bounds.stiffness * bounds.products[K];
      unrolled<K + 1>([&](auto l) LK_LAMBDA { sums[l] += factor * bounds.products[l]; });
    }
    Coefficients row{};
    unrolled<K + 1>([&](auto l) LK_LAMBDA { row[l] = lane_sum(sums[l]); });
    return row;
  }

  /// Sets what a whole step does to each bound, and gives the most that it takes of any slack or
  /// weight, as a share.
  double strain_of(const Coefficients& change) {
    Doubles strain(0);
    for (Bounds& bounds : bounds_) {
      Doubles rise(0);
      for (int k = 0; k < terms; ++k) rise += change[k] * bounds.products[k];
      bounds.rise = rise;
      bounds.reweighting = bounds.pull - bounds.weight + bounds.stiffness * rise;
      const Doubles worse = xsimd::max(rise * bounds.stiffness, -bounds.reweighting);
      strain = xsimd::max(strain, worse / bounds.weight);
    }
    return xsimd::reduce_max(strain);
  }

  void advance(const Coefficients& change, double share) {
    for (int k = 0; k < terms; ++k) {
      form[row_of[k]][column_of[k]] += share * change[k] / 2;
      form[column_of[k]][row_of[k]] += share * change[k] / 2;
    }
    for (Bounds& bounds : bounds_) {
      bounds.slack -= share * bounds.rise;
      bounds.weight += share * bounds.reweighting;
    }
  }

  Index count_;  ///< of the points, of which the last is repeated to fill whole vectors
  std::vector<Bounds> bounds_;
};

/// Moves the points so that their mean is 0 and their covariance the identity, and gives the matrix
/// that stretches them back.
Matrix<3> make_round(std::vector<Point>& points) {
  const double share = 1.0 / static_cast<double>(points.size());
  Point mean{};
  for (const Point& point : points)
    for (int i = 0; i < 3; ++i) mean[i] += share * point[i];
  Matrix<3> covariance{};
  for (Point& point : points) {
    point = point - mean;
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j <= i; ++j) covariance[i][j] += share * point[i] * point[j];
  }
  const Factors factors(covariance);
  Point shrink;
  Matrix<3> stretch{};
  for (int j = 0; j < 3; ++j) {
    shrink[j] = std::sqrt(factors.reciprocals[j]);
    for (int i = j; i < 3; ++i) stretch[i][j] = (i == j ? 1 : factors.lower[i][j]) / shrink[j];
  }
  for (Point& point : points) point = factors.solve_lower(point) * shrink;
  return stretch;
}

}  // namespace

Matrix<3> least_ellipsoid(const std::vector<Point>& points) {
  // The problem is the same in any affine frame, and best conditioned where the points are round.
  std::vector<Point> rounded = points;
  const Matrix<3> stretch = make_round(rounded);
  Search search(rounded);
  for (int step = 0; step < most_steps && search.step(); ++step) check_interrupt();

  const Matrix<4> inverse = Factors(search.form).inverse();
  const auto& last = inverse[3];
  Matrix<3> result{};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      const double section = (inverse[a][b] - last[a] * last[b] / last[3]) * (1 - 1 / last[3]);
      for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) result[i][j] += stretch[i][a] * section * stretch[j][b];
    }
  }
  return result;
}

}  // namespace lk::LK_ISA
