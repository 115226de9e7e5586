#include "kernels/texture/window_pairs.hpp"

namespace lk::LK_ISA {
namespace {

Index row_count(std::span<const WindowPairs> pairs) {
  Index rows = 0;
  for (const WindowPairs& one : pairs) rows += one.size.z * one.size.y;
  return rows;
}

}  // namespace

CountSteps::CountSteps(Index most_count)
    : size_(most_count + 1), logs_(2 * size_ + 1), steps_(4 * size_) {
  for (Index count = 1; count < std::ssize(logs_); ++count)
    logs_[count] = std::llround(count * std::log2(count) / log_unit);
  for (Index c = 0; c < size_; ++c) {
    const Step one{2 * c + 1, logs_[c + 1] - logs_[c]};
    steps_[start(single) + c] = one;
    steps_[start(two_cells) + c] = {2 * one.squares, 2 * one.logs};
    steps_[start(twice_in_one_cell) + c] = {4 * one.squares, logs_[2 * c + 2] - logs_[2 * c]};
  }
}

WindowCounts::WindowCounts(const LevelBlock& block, std::span<const WindowPairs> pairs,
                           Statistic kind, bool symmetric, Index levels, const CountSteps& steps)
    : block_(block),
      pairs_(pairs),
      kind_(kind),
      symmetric_(symmetric),
      levels_(levels),
      sides_(kind == Statistic::entropy_a && symmetric ? 2 : 1),
      steps_(steps),
      values_(sides_ * row_count(pairs), block.span),
      counters_(1 + (kind == Statistic::entropy ? levels * levels : 2 * levels),
                steps.start(CountSteps::single)),
      changed_(block.span + lanes<u32>) {
  if (kind == Statistic::entropy && symmetric) {
    std::ranges::fill(counters_, steps.start(CountSteps::two_cells));
    for (Index a = 0; a < levels; ++a)
      counters_[1 + a * levels + a] = steps.start(CountSteps::twice_in_one_cell);
  }
  counters_[0] = steps.start(CountSteps::ignored);
  for (const WindowPairs& one : pairs) {
    for (Index r = 0; r < sides_ * one.size.z * one.size.y; ++r) {
      const u32* const row = values_[std::ssize(edges_)];
      edges_.emplace_back(row - 1, row + one.size.x - 1);
    }
  }
}

/// Value 0 stands for a pair that does not count.
void WindowCounts::encode(const WindowPairs& pairs, Index z, Index y, bool swapped,
                          u32* values) const {
  const auto [first, second] = pairs.row(block_, z, y);
  const Vec<i32> levels(static_cast<i32>(levels_));
  for (Index x = 0; x < block_.span; x += lanes<i32>) {
    const Vec<i32> a = load_widened<i32>(first + x), b = load_widened<i32>(second + x);
    const Vec<i32> low = xsimd::min(a, b), high = xsimd::max(a, b);
    const Vec<i32> value = kind_ == Statistic::entropy
                               ? (symmetric_ ? low * levels + high : a * levels + b)
                           : kind_ == Statistic::entropy_s            ? a + b
                           : kind_ == Statistic::entropy_d            ? high - low
                           : kind_ == Statistic::entropy_b || swapped ? b
                                                                      : a;
    store(values + x, xsimd::bitwise_cast<u32>(
                          xsimd::select(high == Vec<i32>(no_level), Vec<i32>(0), value + 1)));
  }
}

void WindowCounts::advance(Index z, Index y) {
  Index base = 0;
  for (const WindowPairs& pairs : pairs_)
    for (Index side = 0; side < sides_; ++side)
      for (Index dz = 0; dz < pairs.size.z; ++dz, base += pairs.size.y)
        for (Index dy = y == 0 ? 0 : pairs.size.y - 1; dy < pairs.size.y; ++dy)
          encode(pairs, z + dz, y + dy, side, values_[base + (y + dy) % pairs.size.y]);
}

template <bool WithMaximum>
void WindowCounts::slide(Index begin, Index end, const double* pair_counts,
                         const Rows<double>& statistics) {
  // Where every row swaps a value for an equal one, as in a flat region, the window is unchanged.
  u32* const changed = changed_.data();
  for (Index x = begin; x < end; x += lanes<u32>) {
    Vec<u32> differences(0);
    for (const auto& [leaving, entering] : edges_)
      differences = differences | (load(leaving + x) ^ load(entering + x));
    store(changed + x, differences);
  }

  const CountSteps::Step* const steps = steps_.steps();
  u32* const counters = counters_.data();
  i64 squares = 0, logs = 0, largest = 0;
  // The maximum follows from how many cells hold each count.
  const auto tally = [&](u32 counter, int change) LK_LAMBDA {
    const Index zone = counter / steps_.start(CountSteps::two_cells),
                weight = zone == CountSteps::twice_in_one_cell ? 2 : 1;
    if (zone == CountSteps::ignored) return;
    const Index below = weight * (counter - steps_.start(CountSteps::Zone(zone)));
    cells_with_count_[below] -= change;
    cells_with_count_[below + weight] += change;
    largest = greater(largest, below + weight);
  };
  const auto add = [&](u32 value) LK_LAMBDA {
    const u32 before = counters[value]++;
    squares += steps[before].squares;
    logs += steps[before].logs;
    if constexpr (WithMaximum) tally(before, 1);
  };
  const auto remove = [&](u32 value) LK_LAMBDA {
    const u32 after = --counters[value];
    squares -= steps[after].squares;
    logs -= steps[after].logs;
    if constexpr (WithMaximum) tally(after, -1);
  };
  const auto whole_window = [&](Index x, const auto& apply) LK_LAMBDA {
    for (const auto& [leaving, entering] : edges_)
      for (const u32* value = leaving + 1; value <= entering; ++value) apply(value[x]);
  };

  const bool of_cells = kind_ == Statistic::entropy;
  const Index copies = of_cells && symmetric_ ? 2 : sides_;
  double *const entropy = statistics[static_cast<int>(kind_)],
                *const energy = statistics[static_cast<int>(Statistic::energy)];
  double* const maximum = statistics[static_cast<int>(Statistic::maximum)];
  whole_window(begin, add);
  for (Index x = begin; x < end; ++x) {
    if (x > begin && changed[x])
      for (const auto& [leaving, entering] : edges_) {
        remove(leaving[x]);
        add(entering[x]);
      }
    entropy[x] =
        static_cast<double>(steps_.count_log(copies * static_cast<Index>(pair_counts[x])) - logs);
    if (of_cells) energy[x] = static_cast<double>(squares);
    if constexpr (WithMaximum) {
      while (largest > 0 && cells_with_count_[largest] == 0) --largest;
      maximum[x] = static_cast<double>(largest) / (static_cast<double>(copies) * pair_counts[x]);
    }
  }
  whole_window(end - 1, remove);

  for (Index x = begin; x < end; ++x) {
    const double inverse = 1 / (static_cast<double>(copies) * pair_counts[x]);
    entropy[x] *= CountSteps::log_unit * inverse;
    if (of_cells) energy[x] *= inverse * inverse;
  }
}

void WindowCounts::write(Index begin, Index end, const double* pair_counts, bool with_maximum,
                         const Rows<double>& statistics) {
  if (!with_maximum || kind_ != Statistic::entropy)
    return slide<false>(begin, end, pair_counts, statistics);
  cells_with_count_.resize(2 * steps_.start(CountSteps::two_cells) + 1);
  slide<true>(begin, end, pair_counts, statistics);
}

}  // namespace lk::LK_ISA
