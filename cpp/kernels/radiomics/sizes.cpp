#include "kernels/radiomics/sizes.hpp"

#include "kernels/texture/summary.hpp"
#include "loops/bits.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int level_bits = 16;
constexpr Index level_of(u64 entry) { return static_cast<Index>(entry & 0xffff); }
constexpr Index size_of_entry(u64 entry) { return static_cast<Index>(entry >> level_bits); }
constexpr double squared(double value) { return value * value; }

/// The counts along one side of the matrix.
struct Marginal {
  struct Entry {
    double value, count;
  };
  std::vector<Entry> entries;

  template <class Term>
  double sum(const Term& term) const {
    double total = 0;
    for (const Entry& entry : entries) total += entry.count * term(entry);
    return total;
  }
  double over_squares() const {
    return sum([](Entry e) { return 1 / squared(e.value); });
  }
  double squares() const {
    return sum([](Entry e) { return squared(e.value); });
  }
  double squared_counts() const {
    return sum([](Entry e) { return e.count; });
  }
  double variance(double total) const {
    const double mean = sum([](Entry e) { return e.value; }) / total;
    return sum([&](Entry e) { return squared(e.value - mean); }) / total;
  }
};

/// Takes the cells of a matrix, size by size.
class SizeSummary {
 public:
  explicit SizeSummary(Index levels) : by_level_(levels + 1), over_square_(levels + 1) {
    for (Index level = 1; level <= levels; ++level)
      over_square_[level] = 1 / squared(static_cast<double>(level));
  }

  /// `cells(add)` calls `add(level, count)` for each cell of this size that is not zero.
  template <class Cells>
  void take(Index size, const Cells& cells) {
    double total = 0, low = 0, high = 0, logs = 0, squares = 0;
    cells([&](Index level, i64 count) LK_LAMBDA {
      const double weight = static_cast<double>(count);
      by_level_[level] += count;
      total += weight;
      low += weight * over_square_[level];
      high += weight * static_cast<double>(level * level);
      logs += logs_(count);
      squares += weight * weight;
    });
    if (total == 0) return;
    const double square = squared(static_cast<double>(size));
    sizes_.entries.push_back({static_cast<double>(size), total});
    total_ += total;
    small_low_ += low / square;
    small_high_ += high / square;
    large_low_ += low * square;
    large_high_ += high * square;
    count_logs_ += logs;
    squares_ += squares;
  }

  FeatureSums features(double pixels) const {
    if (total_ == 0) return {};
    Marginal levels;
    levels.entries.reserve(by_level_.size());
    for (Index level = 1; level < std::ssize(by_level_); ++level)
      levels.entries.push_back({static_cast<double>(level), static_cast<double>(by_level_[level])});
    const double n = total_, uneven_levels = levels.squared_counts() / n,
                 uneven_sizes = sizes_.squared_counts() / n;
    return {{sizes_.over_squares() / n, sizes_.squares() / n, levels.over_squares() / n,
             levels.squares() / n, small_low_ / n, small_high_ / n, large_low_ / n, large_high_ / n,
             uneven_levels, uneven_levels / n, uneven_sizes, uneven_sizes / n, n / pixels,
             levels.variance(n), sizes_.variance(n), (logs_(static_cast<i64>(n)) - count_logs_) / n,
             squares_ / (n * n)},
            1};
  }

 private:
  const CountLogs& logs_ = count_logs();
  std::vector<i64> by_level_;
  std::vector<double> over_square_;
  Marginal sizes_;
  double total_ = 0, count_logs_ = 0, squares_ = 0;
  double small_low_ = 0, small_high_ = 0, large_low_ = 0, large_high_ = 0;
};

}  // namespace

void SizeCounts::list(Index level, Index size) {
  listed_.push_back(static_cast<u64>(size << level_bits | level));
}

void SizeCounts::count_rest_as_single(const std::vector<i64>& histogram) {
  i64* const __restrict singles = rows_[1];
  std::ranges::copy(histogram, singles);
  for (Index size = 2; size <= tabled_; ++size) {
    const i64* const __restrict counts = rows_[size];
    for (Index level = 0; level <= levels_; ++level) singles[level] -= size * counts[level];
  }
  for (const u64 entry : listed_) singles[level_of(entry)] -= size_of_entry(entry);
}

void SizeCounts::absorb(const SizeCounts& other) {
  i64* const __restrict cells = rows_[0];
  const i64* const __restrict more = other.rows_[0];
  for (Index i = 0, end = (tabled_ + 1) * rows_.pitch(); i < end; ++i) cells[i] += more[i];
  listed_.insert(listed_.end(), other.listed_.begin(), other.listed_.end());
}

FeatureSums SizeCounts::describe(double pixels) {
  SizeSummary summary(levels_);
  for (Index size = 1; size <= tabled_; ++size) {
    summary.take(size, [&](const auto& add) LK_LAMBDA {
      const i64* const counts = rows_[size];
      for (Index start = 0; start <= levels_; start += 64) {
        u64 used = 0;
        for (Index i = 0; i < 64 && start + i <= levels_; i += lanes<i64>)
          used |= u64{(load(counts + start + i) != Vec<i64>(0)).mask()} << i;
        for_each_bit(used, [&](int bit) LK_LAMBDA { add(start + bit, counts[start + bit]); });
      }
    });
  }
  std::ranges::sort(listed_);
  for (auto entry = listed_.begin(); entry != listed_.end();) {
    const Index size = size_of_entry(*entry);
    summary.take(size, [&](const auto& add) {
      while (entry != listed_.end() && size_of_entry(*entry) == size) {
        const auto next = std::find_if(entry, listed_.end(), [&](u64 e) { return e != *entry; });
        add(level_of(*entry), next - entry);
        entry = next;
      }
    });
  }
  return summary.features(pixels);
}

}  // namespace lk::LK_ISA
