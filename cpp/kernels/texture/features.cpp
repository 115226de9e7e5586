#include "kernels/texture/checks.hpp"
#include "kernels/texture/counts.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index tabled_counts = 4096;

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

/// What the features need to know of one matrix.
class Summary {
 public:
  Summary(Index levels, bool symmetric, const CountLogs& logs)
      : levels_(levels), symmetric_(symmetric), logs_(logs), marginals_(4, 2 * levels) {}

  /// `cells(add)` calls `add(a, b, count)` for each cell, as `PairCounts` holds them.
  template <class Cells>
  void take(const Cells& cells) {
    i64 *const by_a = marginals_[0], *const by_b = marginals_[1], *const by_s = marginals_[2],
               *const by_d = marginals_[3];
    double squares = 0, count_logs = 0;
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
      count_logs += copies * logs_(cell);
      largest = greater(largest, cell);
    });
    pairs_ = std::reduce(by_d, by_d + levels_);
    if (symmetric_)
      for (Index a = 0; a < levels_; ++a) by_a[a] += by_b[a];
    const double total = static_cast<double>(entries());
    energy_ = squares / (total * total);
    maximum_ = static_cast<double>(largest) / total;
    entropy_ = (logs_(entries()) - count_logs) / total;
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
  const CountLogs& logs_;
  Rows<i64> marginals_;
  i64 pairs_ = 0;
  double energy_ = 0, maximum_ = 0, entropy_ = 0;
};

void describe_images(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                     const FeatureRequest& request, Table<double> out) {
  static const CountLogs logs;
  const StatisticSet needed(request.features, pairing.symmetric);
  const Index levels = pairing.levels, features = std::ssize(request.features);
  std::fill_n(out.data, out.size, NAN);
  for_each_image(image, static_cast<double>(pairing.offsets.size()), [&](Index i) {
    double* const result = &out[i * (out.size / image.count)];
    const auto describe = [&](const auto& cells, double* values) {
      Summary summary(levels, pairing.symmetric, logs);
      summary.take(cells);
      return summary.write(request, needed, Quantizer::of(pairing.bins, i).levels, values);
    };
    std::vector<i64> merged(request.aggregate == Aggregate::merge ? levels * levels : 0);
    std::vector<double> values(features), sums(features);
    double matrices = 0;
    for_each_matrix(
        image, mask, pairing, i, [&](const PairCounts& counts, Index offset, Index position) {
          const auto cells = [&](const auto& add) { counts.for_each_cell(position, add); };
          if (request.aggregate == Aggregate::merge) {
            cells([&](Index a, Index b, u32 count) { merged[a * levels + b] += count; });
          } else if (request.aggregate == Aggregate::none) {
            describe(cells, result + offset * features);
          } else if (describe(cells, values.data())) {
            matrices += 1;
            for (Index f = 0; f < features; ++f) result[f] = (sums[f] += values[f]) / matrices;
          }
        });
    if (request.aggregate != Aggregate::merge) return;
    describe(
        [&](const auto& add) {
          for (Index a = 0; a < levels; ++a)
            for (Index b = 0; b < levels; ++b)
              if (merged[a * levels + b]) add(a, b, merged[a * levels + b]);
        },
        result);
  });
}

}  // namespace

void glcm_features(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                   const FeatureRequest& request, Table<double> out) {
  Checks check = check_pairing(image, mask, pairing, max_levels);
  check_request(request);
  const Index matrices = request.aggregate == Aggregate::none ? std::ssize(pairing.offsets) : 1;
  check.table("out", out, {image.count, matrices, std::ssize(request.features)});

  const Orientation turn(image);
  describe_images(turn(image), turn(mask), turned(pairing, turn), request, out);
}

}  // namespace lk::LK_ISA
