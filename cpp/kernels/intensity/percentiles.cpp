// Exact percentiles without a sorted copy. Integers are read off their histogram. Floats are
// counted by their leading bits, and only the bins that hold a wanted rank are looked into.
#include "kernels/intensity/percentiles.hpp"

#include "lesionkit/intensity.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

/// Where a percentile lies among the sorted values: `share` of the way from `below` to `above`.
struct Position {
  Position(double percent, Index count) {
    const double rank = percent / 100 * static_cast<double>(count - 1);
    below = static_cast<Index>(rank);
    above = lesser(below + 1, count - 1);
    share = rank - static_cast<double>(below);
  }

  /// From the nearer end, as NumPy does.
  double between(double low, double high) const {
    const double half_gap = high / 2 - low / 2;
    return share < 0.5 ? low + half_gap * (2 * share) : high - half_gap * (2 - 2 * share);
  }

  Index below, above;
  double share;
};

/// Each bin has this many cells side by side. Neighbouring pixels count in different ones, so that
/// a repeated bin does not wait on one counter.
constexpr int tables = 2;

/// `cells` holds the first cell of each pixel's bin.
void count_cells(const u32* cells, Index n, u32* counts) {
  constexpr int block = 16;
  Index x = 0;
  for (; x + block <= n; x += block) {
    Flags<u32> same(true);
    for (Index i = 0; i < block; i += lanes<u32>)
      same = same & (load(cells + x + i) == Vec<u32>(cells[x]));
    if (xsimd::all(same)) counts[cells[x]] += block;
    else unrolled<block>([&](auto i) LK_LAMBDA { ++counts[cells[x + i] + i % tables]; });
  }
  for (; x < n; ++x) ++counts[cells[x]];
}

/// Finds floats by their ranks, as unsigned codes that sort as the floats do.
template <class T>
class FloatRanks {
  using Code = xsimd::as_unsigned_integer_t<T>;
  static constexpr int code_bits = 8 * sizeof(T);
  static constexpr Code sign_bit = Code{1} << (code_bits - 1);

 public:
  FloatRanks(const ConstView& image, const OrderedMask& mask)
      : samples_(image, mask, 1.5),
        bin_bits_(clamped<int>(std::bit_width(static_cast<u64>(image.pixels())) - 6, 8, 16)),
        most_gathered_(greater<Index>(image.pixels() / 32, 256)),
        all_(count_bins(everything)) {}

  Index count() const { return all_.ends.back(); }

  /// The values at `ranks`, which rise.
  std::vector<double> values_at(std::span<const Index> ranks) const {
    std::vector<double> values;
    find_in_bins(everything, all_, ranks, values);
    return values;
  }

 private:
  /// The codes from `low` to `high`, inclusive. `first_rank` values lie below them.
  struct Bracket {
    Code low, high;
    Index first_rank;
  };
  static constexpr Bracket everything{0, ~Code{0}, 0};

  /// The least code is counted, since in a scan it is the background and fills its bin.
  struct alignas(cache_line) Extremes {
    Code least = everything.high, greatest = everything.low;
    Index at_least = 0;

    void absorb(const Extremes& other) {
      if (other.least < least) at_least = 0;
      if (other.least <= least) at_least += other.at_least;
      least = lesser(least, other.least);
      greatest = greater(greatest, other.greatest);
    }
  };

  struct Bins {
    std::vector<Index> ends;  ///< how many of the bracket's values lie in or below each bin
    Extremes extremes;
  };

  static Code code_of(T value) {
    const Code bits = std::bit_cast<Code>(value);
    return bits ^ ((Code{0} - (bits >> (code_bits - 1))) | sign_bit);
  }
  static T value_of(Code code) {
    return std::bit_cast<T>(code & sign_bit ? code ^ sign_bit : ~code);
  }

  /// A bin holds the codes that differ only in this many last bits.
  int shift_for(const Bracket& bracket) const {
    return greater<int>(std::bit_width(bracket.high - bracket.low) - bin_bits_, 0);
  }

  /// Calls `many(codes, count, worker)` on groups of the bracket's codes, in parallel; or
  /// `repeated(code, count, worker)` where a group is flat.
  template <class Many, class Repeated>
  void for_each_in(const Bracket& bracket, const Many& many, const Repeated& repeated) const {
    samples_.for_each([&](const T* values, Index n, int worker) {
      const Code low = bracket.low, span = bracket.high - low;
      if (std::memcmp(values, values + 1, (n - 1) * sizeof(T)) == 0) {
        if (code_of(values[0]) - low <= span) repeated(code_of(values[0]), n, worker);
        return;
      }
      alignas(cache_line) Code codes[max_run];
      for (Index x = 0; x < n; ++x) codes[x] = code_of(values[x]);
      if (span != everything.high) {
        alignas(cache_line) u8 flags[max_run];
        for (Index x = 0; x < n; ++x) flags[x] = codes[x] - low <= span;
        n = keep_flagged(codes, flags, n, codes);
      }
      if (n > 0) many(codes, n, worker);
    });
  }

  Bins count_bins(const Bracket& bracket) const {
    const Index bins = Index{1} << bin_bits_;
    const Rows<u32> counts(samples_.workers(), bins * tables);
    std::vector<Extremes> parts(samples_.workers());
    const auto cell_of = [low = bracket.low, shift = shift_for(bracket)](Code code)
                             LK_LAMBDA { return static_cast<u32>((code - low) >> shift) * tables; };
    const auto count_many = [&, cell_of](const Code* codes, Index n, int worker) {
      alignas(cache_line) u32 cells[max_run];
      Extremes run;
      for (Index x = 0; x < n; ++x) {
        cells[x] = cell_of(codes[x]);
        run.least = lesser(run.least, codes[x]);
        run.greatest = greater(run.greatest, codes[x]);
      }
      if (run.least <= parts[worker].least) run.at_least = std::count(codes, codes + n, run.least);
      parts[worker].absorb(run);
      count_cells(cells, n, counts[worker]);
    };
    for_each_in(bracket, count_many, [&](Code code, Index n, int worker) {
      parts[worker].absorb({code, code, n});
      counts[worker][cell_of(code)] += static_cast<u32>(n);
    });

    Bins all{std::vector<Index>(bins)};
    for (int worker = 0; worker < samples_.workers(); ++worker) {
      all.extremes.absorb(parts[worker]);
      for (Index bin = 0; bin < bins; ++bin)
        for (int table = 0; table < tables; ++table)
          all.ends[bin] += counts[worker][bin * tables + table];
    }
    std::partial_sum(all.ends.begin(), all.ends.end(), all.ends.begin());
    return all;
  }

  void find_in_bins(const Bracket& bracket, const Bins& bins, std::span<const Index> ranks,
                    std::vector<double>& values) const {
    const int shift = shift_for(bracket);
    const auto [least, greatest, at_least] = bins.extremes;
    for (; !ranks.empty() && ranks[0] < bracket.first_rank + at_least; ranks = ranks.subspan(1))
      values.push_back(value_of(least));
    while (!ranks.empty()) {
      const Index bin =
          std::ranges::upper_bound(bins.ends, ranks[0] - bracket.first_rank) - bins.ends.begin();
      const Index first_rank = bracket.first_rank + (bin > 0 ? bins.ends[bin - 1] : 0);
      const Index end_rank = bracket.first_rank + bins.ends[bin];
      const Index here = std::ranges::lower_bound(ranks, end_rank) - ranks.begin();

      const Code low = bracket.low + (static_cast<Code>(bin) << shift);
      const Code high = low + lesser<Code>((Code{1} << shift) - 1, greatest - low);
      const Bracket part{greater(low, least), high, first_rank};
      if (part.low == part.high) values.insert(values.end(), here, value_of(part.low));
      else if (end_rank - first_rank <= most_gathered_)
        find_by_gathering(part, ranks.first(here), values);
      else find_in_bins(part, count_bins(part), ranks.first(here), values);
      ranks = ranks.subspan(here);
    }
  }

  void find_by_gathering(const Bracket& bracket, std::span<const Index> ranks,
                         std::vector<double>& values) const {
    std::vector<std::vector<Code>> parts(samples_.workers());
    for_each_in(
        bracket,
        [&](const Code* codes, Index n, int worker) {
          parts[worker].insert(parts[worker].end(), codes, codes + n);
        },
        [&](Code code, Index n, int worker) {
          parts[worker].insert(parts[worker].end(), n, code);
        });
    std::vector<Code>& codes = parts[0];
    for (int worker = 1; worker < samples_.workers(); ++worker)
      codes.insert(codes.end(), parts[worker].begin(), parts[worker].end());
    auto unsorted = codes.begin();
    for (const Index rank : ranks) {
      const auto wanted = codes.begin() + (rank - bracket.first_rank);
      if (wanted == unsorted) std::iter_swap(wanted, std::min_element(unsorted, codes.end()));
      else std::nth_element(unsorted, wanted, codes.end());
      values.push_back(value_of(*wanted));
      unsorted = wanted + 1;
    }
  }

  const Samples<T> samples_;
  const int bin_bits_;
  const Index most_gathered_;
  const Bins all_;
};

template <class T>
void from_floats(const ConstView& image, const OrderedMask& mask, Table<const double> percents,
                 double* out) {
  const FloatRanks<T> finder(image, mask);
  if (finder.count() == 0) return;
  std::vector<Position> positions;
  std::vector<Index> ranks;
  for (Index p = 0; p < percents.size; ++p) {
    positions.emplace_back(percents[p], finder.count());
    ranks.insert(ranks.end(), {positions[p].below, positions[p].above});
  }
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  const std::vector<double> values = finder.values_at(ranks);
  const auto value_at = [&](Index rank) {
    return values[std::ranges::lower_bound(ranks, rank) - ranks.begin()];
  };
  for (Index p = 0; p < percents.size; ++p)
    out[p] = positions[p].between(value_at(positions[p].below), value_at(positions[p].above));
}

}  // namespace

void percentiles_of_levels(const Levels& levels, Table<const double> percents, double* out) {
  std::vector<double> ends(levels.size());
  std::partial_sum(levels.weights.begin(), levels.weights.end(), ends.begin());
  if (ends.empty()) return;
  const auto value_at = [&](Index rank) {
    return levels.values[std::ranges::upper_bound(ends, static_cast<double>(rank)) - ends.begin()];
  };
  for (Index p = 0; p < percents.size; ++p) {
    const Position position(percents[p], static_cast<Index>(ends.back()));
    out[p] = position.between(value_at(position.below), value_at(position.above));
  }
}

void percentiles_of_floats(const ConstView& image, const OrderedMask& mask,
                           Table<const double> percents, double* out) {
  visit_real(image.dtype, [&]<class T>() { from_floats<T>(image, mask, percents, out); });
}

void percentiles(const ConstView& image, const ConstView& mask, Table<const double> percents,
                 Table<double> out) {
  Checks check("image", image, pixel_dtypes);
  check.mask(mask);
  check.table("out", out, {image.count, check.open_table("percents", percents, {})});
  for (Index p = 0; p < percents.size; ++p) require_between("percents", percents[p], 0, 100);

  std::fill_n(out.data, out.size, NAN);
  for_each_image(image, 2, [&](Index i) {
    const OrderedMask ordered(mask.image(i), image.image(i));
    double* const found = out.data + i * percents.size;
    if (image.dtype == DType::f32 || image.dtype == DType::f64)
      percentiles_of_floats(image.image(i), ordered, percents, found);
    else percentiles_of_levels(count_integer_levels(image.image(i), ordered), percents, found);
  });
}

}  // namespace lk::LK_ISA
