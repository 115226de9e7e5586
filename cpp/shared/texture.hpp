// The co-occurrence features, which whole regions and maps share on the CPU and in CUDA. Each is a
// short formula on a few statistics of the pairs (a, b), with s = a + b and d = |a - b|.
#pragma once

#include "lesionkit/texture.hpp"
#include "shared/quantize.hpp"

namespace lk {

enum class Statistic {
  // Means over the pairs of a term that depends on s alone, on d alone, or on a alone.
  s,
  s2,
  s3,
  s4,
  d,
  d2,
  inverse_d,
  inverse_d_normalized,
  inverse_d2,
  inverse_d2_normalized,
  over_d2,
  a,
  a2,
  // These need the count of each value.
  energy,
  maximum,
  entropy,
  entropy_s,
  entropy_d,
  entropy_a,
  entropy_b,
};
inline constexpr int mean_statistics = static_cast<int>(Statistic::energy);
inline constexpr int statistic_count = static_cast<int>(Statistic::entropy_b) + 1;

/// The term whose mean is `statistic`, for an image with `levels` levels.
template <class T>
LK_SHARED_INLINE T pair_term(Statistic statistic, T a, T b, T levels) {
  const T s = a + b, d = a < b ? b - a : a - b;
  switch (statistic) {
    case Statistic::s: return s;
    case Statistic::s2: return s * s;
    case Statistic::s3: return s * s * s;
    case Statistic::s4: return s * s * s * s;
    case Statistic::d: return d;
    case Statistic::d2: return d * d;
    case Statistic::inverse_d: return 1 / (1 + d);
    case Statistic::inverse_d_normalized: return levels / (levels + d);
    case Statistic::inverse_d2: return 1 / (1 + d * d);
    case Statistic::inverse_d2_normalized: return levels * levels / (levels * levels + d * d);
    case Statistic::over_d2: return d > 0 ? 1 / (d * d) : 0;
    case Statistic::a: return a;
    default: return a * a;
  }
}

/// The sum of a statistic's term over all pairs, from the counts of each a, d and s. The levels are
/// taken less `shift`, and there are `size` counts of a.
LK_SHARED inline double marginal_sum(Statistic statistic, const i64* by_a, const i64* by_d,
                                     const i64* by_s, Index size, double shift, double levels) {
  const bool of_s = statistic <= Statistic::s4, of_a = statistic >= Statistic::a;
  const i64* const counts = of_s ? by_s : of_a ? by_a : by_d;
  const double origin = of_s ? 2 * shift : of_a ? shift : 0;
  double sum = 0;
  for (Index v = 0; v < (of_s ? 2 : 1) * size; ++v)
    if (counts[v])
      sum += static_cast<double>(counts[v]) *
             pair_term(statistic, static_cast<double>(v) - origin, 0.0, levels);
  return sum;
}

/// `get(statistic)` gives a statistic of the levels less `shift`, counted from 0. In a symmetric
/// matrix, those of a and of b follow from the others and only `entropy_a` is asked for.
template <class Get>
LK_SHARED_INLINE double feature_value(Feature feature, bool symmetric, double shift,
                                      const Get& get) {
  using S = Statistic;
  const auto square = [](double value) { return value * value; };
  const auto variance_s = [&] { return get(S::s2) - square(get(S::s)); };
  const auto mean_a = [&] { return symmetric ? get(S::s) / 2 : get(S::a); };
  const auto both_squares = [&] { return (get(S::s2) + get(S::d2)) / 2; };
  const auto variance_a = [&] {
    return (symmetric ? both_squares() / 2 : get(S::a2)) - square(mean_a());
  };
  const auto product = [&] { return (get(S::s2) - get(S::d2)) / 4; };
  const auto entropy_b = [&] { return get(symmetric ? S::entropy_a : S::entropy_b); };
  const auto information = [&] {
    return greater(get(S::entropy_a) + entropy_b() - get(S::entropy), 0.0);
  };
  const double first = shift + 1;
  switch (feature) {
    case Feature::joint_maximum: return get(S::maximum);
    case Feature::joint_average: return mean_a() + first;
    case Feature::variance: return variance_a();
    case Feature::entropy: return get(S::entropy);
    case Feature::difference_average:
    case Feature::dissimilarity: return get(S::d);
    case Feature::difference_variance: return get(S::d2) - square(get(S::d));
    case Feature::difference_entropy: return get(S::entropy_d);
    case Feature::sum_average: return get(S::s) + 2 * first;
    case Feature::sum_variance:
    case Feature::cluster_tendency: return variance_s();
    case Feature::sum_entropy: return get(S::entropy_s);
    case Feature::energy: return get(S::energy);
    case Feature::contrast: return get(S::d2);
    case Feature::inverse_difference: return get(S::inverse_d);
    case Feature::inverse_difference_normalized: return get(S::inverse_d_normalized);
    case Feature::homogeneity: return get(S::inverse_d2);
    case Feature::homogeneity_normalized: return get(S::inverse_d2_normalized);
    case Feature::inverse_variance: return get(S::over_d2);
    case Feature::correlation: {
      const double mean_b = get(S::s) - mean_a(), covariance = product() - mean_a() * mean_b;
      const double of_a = variance_a(),
                   of_b = symmetric ? of_a : variance_s() - 2 * covariance - of_a;
      constexpr double flat = 2e-10;  // below the variance of one odd pair among 2^32
      return lesser(of_a, of_b) < flat ? 1
                                       : covariance / (symmetric ? of_a : std::sqrt(of_a * of_b));
    }
    case Feature::autocorrelation: return product() + first * (get(S::s) + first);
    case Feature::cluster_shade:
      return get(S::s3) - get(S::s) * (3 * get(S::s2) - 2 * square(get(S::s)));
    case Feature::cluster_prominence: {
      const double mean = get(S::s);
      return get(S::s4) - mean * (4 * get(S::s3) - mean * (6 * get(S::s2) - 3 * mean * mean));
    }
    case Feature::information_correlation_1: {
      const double marginal = greater(get(S::entropy_a), entropy_b());
      return marginal > 0 ? -information() / marginal : 0;
    }
    default: return std::sqrt(1 - std::exp(-2 * information()));
  }
}

/// One bit for each statistic that some features use.
struct StatisticSet {
  u32 bits = 0;

  StatisticSet(const std::vector<Feature>& features, bool symmetric) {
    // A formula's own calls say what it needs. These values take every one down its full branch.
    const auto note = [&](Statistic statistic) {
      bits |= u32{1} << static_cast<int>(statistic);
      return statistic == Statistic::s2 ? 100.0 : statistic == Statistic::a2 ? 10.0 : 1.0;
    };
    for (const Feature feature : features) feature_value(feature, symmetric, 0, note);
  }

  LK_SHARED bool has(Statistic statistic) const { return bits >> static_cast<int>(statistic) & 1; }
};

/// How far the offsets reach along each axis.
inline Extent reach_of(const std::vector<Extent>& offsets) {
  Extent reach;
  for (const Extent o : offsets)
    reach = {greater(reach.z, std::abs(o.z)), greater(reach.y, std::abs(o.y)),
             greater(reach.x, std::abs(o.x))};
  return reach;
}

}  // namespace lk
