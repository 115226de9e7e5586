// From the cells of a co-occurrence matrix to its features.
#pragma once

#include "loops/buffer.hpp"
#include "shared/texture.hpp"
#include "simd/vec.hpp"

namespace lk::LK_ISA {

inline constexpr Index tabled_counts = 4096;

/// count * log2(count). Most cells hold small counts, which come from a table.
struct CountLogs {
  CountLogs() {
    for (Index count = 1; count < tabled_counts; ++count) table[count] = count * std::log2(count);
  }
  double operator()(i64 count) const {
    return count < tabled_counts
               ? table[count]
               : static_cast<double>(count) * std::log2(static_cast<double>(count));
  }
  double table[tabled_counts]{};
};

inline const CountLogs& count_logs() {
  static const CountLogs logs;
  return logs;
}

/// What the features need to know of one matrix.
class Summary {
 public:
  Summary(Index levels, bool symmetric)
      : levels_(levels), symmetric_(symmetric), marginals_(4, 2 * levels) {}

  /// `cells(add)` calls `add(a, b, count)` for each cell, as `PairCounts` holds them.
  template <class Cells>
  void take(const Cells& cells) {
    i64 *const by_a = marginals_[0], *const by_b = marginals_[1], *const by_s = marginals_[2],
               *const by_d = marginals_[3];
    double squares = 0, logs = 0;
    i64 largest = 0;
    cells([&, symmetric = symmetric_](Index a, Index b, i64 count) LK_LAMBDA {
      by_a[a] += count;
      by_b[b] += count;
      by_s[a + b] += count;
      by_d[std::abs(a - b)] += count;
      // A symmetric matrix has this count in two cells, or twice over in one on the diagonal.
      const i64 cell = symmetric && a == b ? 2 * count : count;
      const double copies = symmetric && a != b ? 2 : 1, value = static_cast<double>(cell);
      squares += copies * value * value;
      logs += copies * logs_(cell);
      largest = greater(largest, cell);
    });
    pairs_ = std::reduce(by_d, by_d + levels_);
    if (symmetric_)
      for (Index a = 0; a < levels_; ++a) by_a[a] += by_b[a];
    const double total = static_cast<double>(entries());
    energy_ = squares / (total * total);
    maximum_ = static_cast<double>(largest) / total;
    entropy_ = (logs_(entries()) - logs) / total;
  }

  /// False, with nothing written, if there are no pairs.
  bool write(const FeatureRequest& request, StatisticSet needed, double levels, double* out) const {
    if (pairs_ == 0) return false;
    const double shift = std::floor(mean(Statistic::s, 0, levels) / 2);
    double statistics[statistic_count];
    for (int s = 0; s < statistic_count; ++s)
      if (needed.has(Statistic(s)))
        statistics[s] =
            s < mean_statistics ? mean(Statistic(s), shift, levels) : counted(Statistic(s));
    for (const Feature feature : request.features)
      *out++ = feature_value(feature, symmetric_, shift,
                             [&](Statistic s) { return statistics[static_cast<int>(s)]; });
    return true;
  }

 private:
  i64 entries() const { return symmetric_ ? 2 * pairs_ : pairs_; }

  double mean(Statistic statistic, double shift, double levels) const {
    return marginal_sum(statistic, marginals_[0], marginals_[3], marginals_[2], levels_, shift,
                        levels) /
           static_cast<double>(pairs_);
  }

  double counted(Statistic statistic) const {
    const auto entropy_of = [&](const i64* counts, i64 total) {
      double sum = logs_(total);
      for (Index v = 0; v < 2 * levels_; ++v) sum -= logs_(counts[v]);
      return sum / static_cast<double>(total);
    };
    switch (statistic) {
      case Statistic::energy: return energy_;
      case Statistic::maximum: return maximum_;
      case Statistic::entropy: return entropy_;
      case Statistic::entropy_s: return entropy_of(marginals_[2], pairs_);
      case Statistic::entropy_d: return entropy_of(marginals_[3], pairs_);
      case Statistic::entropy_a: return entropy_of(marginals_[0], entries());
      default: return entropy_of(marginals_[1], pairs_);
    }
  }

  Index levels_;
  bool symmetric_;
  const CountLogs& logs_ = count_logs();
  Rows<i64> marginals_;
  i64 pairs_ = 0;
  double energy_ = 0, maximum_ = 0, entropy_ = 0;
};

}  // namespace lk::LK_ISA
