// Floats are first merged into fine bins. The bins around each cut of the best partition are then
// opened into their real values and the partition is solved again, until every cut lies between
// real values. All sums are integers, so the order of the pixels does not matter.
#include <mutex>

#include "kernels/clustering/partition.hpp"
#include "loops/scan.hpp"
#include "runtime/sort.hpp"
#include "shared/clustering.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int position_bits = 31;
constexpr Index bins_opened_per_side = 2;
// Bins are too coarse to stand for their values beyond this share of the spread within classes.
constexpr double widest_bin = 0.25;

/// Distinct values with their counts. Repeats are merged as it grows, to keep memory low.
class Tally {
 public:
  void add(double value) {
    if (!entries.empty() && entries.back().first == value) {
      ++entries.back().second;
      return;
    }
    entries.emplace_back(value + 0.0, 1);  // turns -0 into 0
    if (entries.size() >= limit_) {
      compact();
      limit_ = greater(limit_, 4 * entries.size());
      entries.reserve(limit_);
    }
  }

  void absorb(Tally& other) {
    if (entries.empty()) entries.swap(other.entries);
    entries.insert(entries.end(), other.entries.begin(), other.entries.end());
    other = {};
  }

  void compact() {
    sort_interruptibly(entries);
    std::size_t size = 0;
    for (const Entry& entry : entries) {
      check_interrupt_at(&entry - entries.data());
      if (size > 0 && entries[size - 1].first == entry.first)
        entries[size - 1].second += entry.second;
      else entries[size++] = entry;
    }
    entries.resize(size);
  }

  using Entry = std::pair<double, Index>;
  std::vector<Entry> entries;

 private:
  std::size_t limit_ = 1 << 14;
};

template <class T>
class FloatHistogram {
  struct Bin {
    u64 count, offsets;
  };
  __extension__ using Wide = unsigned __int128;

 public:
  FloatHistogram(const ConstView& image, const OrderedMask& mask, Range range)
      : samples_(image, mask, 2), low_(range.low) {
    const int bin_bits = clamped<int>(std::bit_width(static_cast<u64>(image.pixels())) - 3, 8, 12);
    shift_ = position_bits - bin_bits;
    // A power of two keeps whole numbers exact. The margin leaves room to round the highest up.
    scale_ = std::ldexp(unit_scale(0, (range.high - range.low) * (1 + 1e-9)), position_bits);
    if (!std::isnormal(std::pow(range.high - range.low, 3)))
      low_ = scale_ = 0;  // one bin, which will be opened
    bins_.resize(std::size_t{1} << bin_bits);
    wanted_.resize(bins_.size());
    opened_.resize(bins_.size());
    count();
    if (scale_ == 0) {
      wanted_[0] = true;
      open_wanted();
    }
  }

  /// The closed bins as one level each, and the values of the opened ones.
  Levels levels() {
    Levels levels;
    levels.values.reserve(bins_.size() + real_.entries.size());
    levels.weights.reserve(levels.values.capacity());
    bin_of_level_.clear();
    Wide squares = squared_offsets_;
    double explained = 0;
    auto next = real_.entries.begin();
    for (Index b = 0; b < std::ssize(bins_); ++b) {
      if (bins_[b].count == 0) continue;
      if (opened_[b]) {
        for (; next != real_.entries.end() && position(next->first) >> shift_ == b; ++next) {
          check_interrupt_at(levels.size());
          const u64 offset = position(next->first) - (b << shift_);
          squares -= Wide{offset * offset} * next->second;
          levels.add(next->first, static_cast<double>(next->second));
        }
      } else {
        const double count = static_cast<double>(bins_[b].count);
        const double mean = static_cast<double>(bins_[b].offsets) / count;
        explained += mean * mean * count;
        levels.add(low_ + (static_cast<double>(b << shift_) + mean) / scale_, count);
      }
      bin_of_level_.resize(levels.size(), static_cast<u16>(b));
    }
    if (squares > 0)
      levels.residual = greater(static_cast<double>(squares) - explained, 0.0) / (scale_ * scale_);
    return levels;
  }

  /// Opens what stands between these partitions and exact ones. False if there was nothing.
  bool refine(const std::vector<Partition>& partitions, Index most_k) {
    const Partition& finest = partitions.back();
    const double width = std::ldexp(1 / scale_, shift_),
                 spread = std::sqrt(finest.inertia / pixels_);
    if (std::ssize(finest.ends) < most_k || width > widest_bin * spread) {
      for (Index b = 0; b < std::ssize(bins_); ++b) wanted_[b] = bins_[b].count > 0 && !opened_[b];
      return open_wanted();
    }
    for (const Partition& partition : partitions) {
      for (Index c = 0; c + 1 < std::ssize(partition.ends); ++c) {
        const Index below = bin_of_level_[partition.ends[c] - 1];
        const Index above = bin_of_level_[partition.ends[c]];
        if (opened_[below] && opened_[above]) continue;
        for (Index i = 0; i < bins_opened_per_side; ++i)
          for (const Index b :
               {greater<Index>(below - i, 0), lesser(above + i, std::ssize(bins_) - 1)})
            wanted_[b] = !opened_[b];
      }
    }
    return open_wanted();
  }

 private:
  LK_INLINE i32 position(double value) const {
    return static_cast<i32>((value - low_) * scale_ + 0.5);
  }

  void count() {
    // One word holds a bin's count above the sum of its offsets, until either might overflow.
    constexpr int count_shift = 41;
    constexpr Index most_pending = (Index{1} << 22) - max_run;
    struct alignas(cache_line) Share {
      Wide squares = 0;
      Index pending = 0;
    };
    const Rows<u64> tables(samples_.workers(), std::ssize(bins_));
    std::vector<Share> shares(samples_.workers());
    std::mutex mutex;
    const auto flush = [&](int worker) {
      const std::lock_guard lock(mutex);
      for (u64* word = tables[worker]; Bin& bin : bins_) {
        bin.count += *word >> count_shift;
        bin.offsets += std::exchange(*word++, 0) % (u64{1} << count_shift);
      }
      squared_offsets_ += std::exchange(shares[worker], {}).squares;
    };
    samples_.for_each([&, shift = shift_](const T* values, Index n, int worker) {
      alignas(cache_line) u32 bins[max_run];
      alignas(cache_line) u64 words[max_run];
      u64 squares = 0;
      for (Index x = 0; x < n; ++x) {
        const u32 at = position(values[x]), offset = at & ((u32{1} << shift) - 1);
        bins[x] = at >> shift;
        words[x] = u64{1} << count_shift | offset;
        squares += u64{offset} * offset;
      }
      u64* const table = tables[worker];
      Index x = 0;
      for (; x + lanes<T> <= n; x += lanes<T>) {
        if (xsimd::all(load(values + x) == Vec<T>(values[x])))
          table[bins[x]] += lanes<T> * words[x];
        else unrolled<lanes<T>>([&](auto i) LK_LAMBDA { table[bins[x + i]] += words[x + i]; });
      }
      for (; x < n; ++x) table[bins[x]] += words[x];
      shares[worker].squares += squares;
      if ((shares[worker].pending += n) > most_pending) flush(worker);
    });
    for (int worker = 0; worker < samples_.workers(); ++worker) flush(worker);
    for (const Bin& bin : bins_) pixels_ += static_cast<double>(bin.count);
  }

  /// Flags the values of the wanted bins, which lie in `spans` of (first, one past the last).
  void flag_wanted(const T* values, Index n, const std::vector<std::pair<u16, u16>>& spans,
                   u8* __restrict flags) const {
    constexpr std::size_t most_compared = 12;  // beyond that, a look-up per pixel is quicker
    alignas(cache_line) u16 bins[max_run];
    for (Index x = 0, shift = shift_; x < n; ++x)
      bins[x] = static_cast<u16>(position(values[x]) >> static_cast<int>(shift));
    if (spans.size() > most_compared) {
      for (Index x = 0; x < n; ++x) flags[x] = wanted_[bins[x]];
      return;
    }
    std::fill_n(flags, n, u8{0});
    for (const auto& [first, stop] : spans)
      for (Index x = 0; x < n; ++x) flags[x] |= u16(bins[x] - first) < u16(stop - first);
  }

  bool open_wanted() {
    std::vector<std::pair<u16, u16>> spans;
    for (u16 b = 0; b < bins_.size(); ++b) {
      if (!wanted_[b]) continue;
      if (spans.empty() || spans.back().second != b) spans.emplace_back(b, b);
      ++spans.back().second;
    }
    if (spans.empty()) return false;
    std::vector<Tally> found(samples_.workers());
    samples_.for_each([&](const T* values, Index n, int worker) {
      alignas(cache_line) u8 flags[max_run];
      alignas(cache_line) T kept[max_run];
      flag_wanted(values, n, spans, flags);
      const Index count = keep_flagged(values, flags, n, kept);
      for (Index x = 0; x < count; ++x) found[worker].add(kept[x]);
    });
    for (Tally& part : found) real_.absorb(part);
    real_.compact();
    for (std::size_t b = 0; b < bins_.size(); ++b) opened_[b] |= std::exchange(wanted_[b], u8{0});
    return true;
  }

  const Samples<T> samples_;
  double low_, scale_, pixels_ = 0;
  int shift_;
  std::vector<Bin> bins_;
  std::vector<u8> wanted_, opened_;
  std::vector<u16> bin_of_level_;
  Wide squared_offsets_ = 0;
  Tally real_;
};

template <class T>
GraySolution solve_floats(const ConstView& image, const OrderedMask& mask, Index least_k,
                          Index most_k) {
  const Range range = range_of(image, mask);
  if (range.empty()) return {{}, best_partitions({}, least_k, most_k)};
  if (const auto levels = count_whole_levels(image, mask, range))
    return {*levels, best_partitions(*levels, least_k, most_k)};
  FloatHistogram<T> histogram(image, mask, range);
  GraySolution solution;
  do {
    solution.levels = histogram.levels();
    solution.partitions = best_partitions(solution.levels, least_k, most_k);
  } while (histogram.refine(solution.partitions, most_k));
  return solution;
}

}  // namespace

GraySolution solve_gray(const ConstView& image, const OrderedMask& mask, Index least_k,
                        Index most_k) {
  if (image.dtype == DType::f32) return solve_floats<float>(image, mask, least_k, most_k);
  if (image.dtype == DType::f64) return solve_floats<double>(image, mask, least_k, most_k);
  GraySolution solution{count_integer_levels(image, mask), {}};
  solution.partitions = best_partitions(solution.levels, least_k, most_k);
  return solution;
}

}  // namespace lk::LK_ISA
