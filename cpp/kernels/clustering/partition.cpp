#include "kernels/clustering/partition.hpp"

#include "loops/buffer.hpp"
#include "runtime/parallel.hpp"
#include "shared/clustering.hpp"
#include "simd/vec.hpp"

namespace lk::LK_ISA {
namespace {

/// Running sums of weight, value and square. They start at the middle level and grow outwards,
/// so that a far outlier cannot swamp the sums of the other levels.
class Moments {
 public:
  explicit Moments(const Levels& levels) : size_(levels.size()), sums_(3, size_ + 1) {
    const Index middle = size_ / 2;
    const double scale = unit_scale(levels.values.front(), levels.values.back());
    const double origin = levels.values[middle] * scale;
    const auto accumulate = [&](Index level, Index end, Index step) {
      double weight = 0, sum = 0, squares = 0;
      for (; level != end; level += step) {
        check_interrupt_at(level);
        const double value = levels.values[level] * scale - origin;
        const double count = levels.weights[level] * static_cast<double>(step);
        const Index at = step > 0 ? level + 1 : level;
        sums_[0][at] = weight += count;
        sums_[1][at] = sum += count * value;
        sums_[2][at] = squares += count * value * value;
      }
    };
    accumulate(middle, size_, 1);
    accumulate(middle - 1, -1, -1);
  }

  /// The sum of squares of levels begin..end-1 about their mean.
  double cost(Index begin, Index end) const {
    if (end - begin == 1) return 0;
    return scatter(sums_[0][end] - sums_[0][begin], sums_[1][end] - sums_[1][begin],
                   sums_[2][end] - sums_[2][begin]);
  }

  /// The first `begin` in first..last that minimises `before[begin] + cost(begin, end)`.
  std::pair<double, Index> best_begin(const double* before, Index first, Index last,
                                      Index end) const {
    using V = Vec<double>;
    double least = std::numeric_limits<double>::infinity();
    Index best = first;
    const Index count = lesser(last + 1, end - 1) - first;  // cost() treats a lone level apart
    if (count > 2) {
      const V weight(sums_[0][end]), sum(sums_[1][end]), squares(sums_[2][end]);
      const V stop(static_cast<double>(first + count));
      V lowest(least), where(0), begins = lane_indices<double>() + static_cast<double>(first);
      for (Index b = first; b < first + count; b += lanes<double>, begins += lanes<double>) {
        const V total =
            load(before + b) + scatter(weight - load(sums_[0] + b), sum - load(sums_[1] + b),
                                       squares - load(sums_[2] + b));
        const auto better = (total < lowest) & (begins < stop);
        lowest = xsimd::select(better, total, lowest);
        where = xsimd::select(better, begins, where);
      }
      least = xsimd::reduce_min(lowest);
      best = static_cast<Index>(xsimd::reduce_min(xsimd::select(lowest == V(least), where, stop)));
      first += count;
    }
    for (Index begin = first; begin <= last; ++begin) {
      const double total = before[begin] + cost(begin, end);
      best = total < least ? begin : best;
      least = lesser(least, total);
    }
    return {least, best};
  }

 private:
  Index size_;
  Rows<double> sums_;
};

/// Adds one class. The best start of the last class never falls as its end rises, so each end is
/// searched only between the starts of two ends that are already solved.
void add_class(const Moments& moments, Index n, Index classes, const double* before, double* after,
               u32* starts) {
  const auto solve = [&](Index end, Index first, Index last) LK_LAMBDA {
    const auto [cost, begin] = moments.best_begin(before, first, lesser(last, end - 1), end);
    after[end] = cost;
    starts[end] = static_cast<u32>(begin);
  };
  const Index count = n - classes;  // ends below n are solved here, counting down from it
  for (Index step = static_cast<Index>(std::bit_floor(static_cast<u64>(count))); step > 0;
       step /= 2) {
    for (Index back = step; back <= count; back += 2 * step) {
      const Index end = n - back;
      check_interrupt_at(back / 2);
      solve(end, back + step <= count ? starts[end - step] : classes - 1, starts[end + step]);
    }
    check_interrupt();
  }
}

Partition describe(const Levels& levels, std::vector<Index> ends) {
  Partition partition{std::move(ends), {}, levels.residual};
  const double *values = levels.values.data(), *weights = levels.weights.data();
  Index begin = 0;
  for (const Index end : partition.ends) {
    // Offsets from a member keep the centre of a class with one level exact.
    const double member = values[(begin + end) / 2];
    double weight = 0, offset = 0, squares = 0;
    for (Index i = begin; i < end; ++i) {
      weight += weights[i];
      offset += weights[i] * (values[i] - member);
    }
    const double center = member + offset / weight;
    for (Index i = begin; i < end; ++i)
      squares += weights[i] * (values[i] - center) * (values[i] - center);
    partition.centers.push_back(center);
    partition.inertia += squares;
    begin = end;
  }
  return partition;
}

}  // namespace

std::vector<Partition> best_partitions(const Levels& levels, Index least_k, Index most_k) {
  const Index n = levels.size();
  if (n == 0) return std::vector<Partition>(most_k - least_k + 1);

  const Index most_classes = lesser(most_k, n);
  const Moments moments(levels);
  const Rows<double> costs(2, n + 1);
  const Rows<u32> starts(most_classes + 1, n + 1);
  for (Index end = 1; end <= n; ++end) {
    costs[1][end] = moments.cost(0, end);
    check_interrupt_at(end);
  }
  for (Index classes = 2; classes <= most_classes; ++classes) {
    const double* const before = costs[(classes - 1) % 2];
    starts[classes][n] = static_cast<u32>(moments.best_begin(before, classes - 1, n - 1, n).second);
    if (classes < most_classes)
      add_class(moments, n, classes, before, costs[classes % 2], starts[classes]);
  }

  std::vector<Partition> partitions;
  for (Index k = least_k; k <= most_k; ++k) {
    std::vector<Index> ends(lesser(k, n), n);
    for (Index c = std::ssize(ends) - 1; c > 0; --c) ends[c - 1] = starts[c + 1][ends[c]];
    partitions.push_back(describe(levels, std::move(ends)));
  }
  return partitions;
}

}  // namespace lk::LK_ISA
