// First-order statistics, of the values of a region and of its grey levels.
#include "kernels/intensity/percentiles.hpp"
#include "kernels/radiomics/families.hpp"
#include "lesionkit/radiomics.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

using Column = StatisticColumn;

constexpr std::array<double, 7> wanted_percents{0, 10, 25, 50, 75, 90, 100};
using Percentiles = std::array<double, wanted_percents.size()>;
constexpr Table<const double> percents{wanted_percents.data(), wanted_percents.size()};

/// The sum of `term(i)`, in an order that any width of vector can follow.
template <class Term>
LK_INLINE double sum_below(Index count, const Term& term) {
  constexpr Index width = 16;
  double sums[width]{};
  Index i = 0;
  for (; i + width <= count; i += width)
    for (Index lane = 0; lane < width; ++lane) sums[lane] += term(i + lane);
  for (; i < count; ++i) sums[0] += term(i);
  return std::accumulate(sums, sums + width, 0.0);
}

double ratio(double above, double below) { return below != 0 ? above / below : NAN; }

/// `sum(term)` adds `term(value)` over the pixels.
template <class Sum>
void describe(const Sum& sum, double pixels, const Percentiles& found, double* out) {
  const auto [least, p10, p25, median, p75, p90, greatest] = found;
  // Sums about the median, in units of the range, neither cancel nor overflow.
  const double range = greatest - least, unit = range > 1e-300 ? range : 1, scale = 1 / unit;
  const auto offset = [=, origin = median](double value)
                          LK_LAMBDA { return (value - origin) * scale; };
  const double shift = sum(offset) / pixels;
  const auto mean_of = [&](const auto& term) {
    return sum([&](double value) LK_LAMBDA { return term(offset(value) - shift); }) / pixels;
  };
  const double second = mean_of([](double d) { return d * d; });
  const double mean = median + shift * unit, deviation = std::sqrt(second) * unit;

  const auto sum_in_middle = [&, low = p10, high = p90](const auto& term) {
    return sum([&](double value) LK_LAMBDA {
      const double own = term(offset(value));
      return (value >= low) & (value <= high) ? own : 0;
    });
  };
  const double middle_pixels = sum_in_middle([](double) { return 1.0; });
  const double middle = sum_in_middle([](double d) { return d; }) / middle_pixels;

  out[Column::mean] = mean;
  out[Column::variance] = second * unit * unit;
  // The IBSI gives a flat region 0 for these two.
  out[Column::skewness] =
      second > 0 ? mean_of([](double d) { return d * d * d; }) / (second * std::sqrt(second)) : 0;
  out[Column::kurtosis] =
      second > 0 ? mean_of([](double d) { return d * d * (d * d); }) / (second * second) - 3 : 0;
  out[Column::median] = median;
  out[Column::minimum] = least;
  out[Column::p10] = p10;
  out[Column::p90] = p90;
  out[Column::maximum] = greatest;
  out[Column::quartile_range] = p75 - p25;
  out[Column::range] = range;
  out[Column::mean_deviation] = mean_of([](double d) { return std::abs(d); }) * unit;
  out[Column::robust_deviation] =
      sum_in_middle([=](double d) { return std::abs(d - middle); }) / middle_pixels * unit;
  out[Column::median_deviation] = mean_of([=](double d) { return std::abs(d + shift); }) * unit;
  out[Column::variation] = ratio(deviation, mean);
  out[Column::quartile_dispersion] = ratio(p75 - p25, p75 + p25);
  out[Column::energy] = sum([](double value) { return value * value; });
  out[Column::root_mean_square] = std::sqrt(out[Column::energy] / pixels);
}

void describe_levels(const Levels& levels, double pixels, double* out) {
  Percentiles found;
  percentiles_of_levels(levels, percents, found.data());
  const double *const values = levels.values.data(), *const weights = levels.weights.data();
  const auto sum = [&](const auto& term) {
    double total = 0;
    for (Index i = 0; i < levels.size(); ++i) total += weights[i] * term(values[i]);
    return total;
  };
  describe(sum, pixels, found, out);
  out[Column::whole] = 1;
}

/// Copies the finite values inside the mask in raster order, and counts them.
template <class T>
Index gather(const ConstView& image, const ConstView& mask, T* values) {
  const Index width = image.shape.x;
  const Buffer<T> row(width, Uninitialized{});
  const Buffer<u8> own_flags(width, Uninitialized{});
  std::fill_n(own_flags.data(), width, 1);
  Index count = 0, rows = 0;
  for_each_row({0, {}, image.shape}, [&](Index z, Index y) {
    if (++rows % 256 == 0) check_interrupt();
    const u8* const flags =
        mask ? ConstRun{mask.address(z, y), mask.stride.x, width}.dense(own_flags.data())
             : own_flags.data();
    const T* const pixels = ConstRun{image.address(z, y), image.stride.x, width}.dense(row.data());
    count += keep_flagged(pixels, flags, width, values + count);
  });
  if (all_finite(values, count)) return count;
  return std::remove_if(values, values + count, [](T value) { return !is_finite(value); }) - values;
}

template <class T>
void describe_floats(const T* values, Index count, double* out) {
  const ConstView row = view_of(values, 1, count);
  Percentiles found;
  percentiles_of_floats(row, OrderedMask({}, row), percents, found.data());
  const auto sum = [&](const auto& term) {
    check_interrupt();
    return sum_below(count, [&](Index i) LK_LAMBDA { return term(double{values[i]}); });
  };
  describe(sum, static_cast<double>(count), found, out);
  out[Column::whole] = std::all_of(values, values + count, [](T v) { return v == std::rint(v); });
}

template <class T>
void describe_values(const ConstView& image, const ConstView& mask, double* out) {
  const Buffer<T> buffer(image.pixels(), Uninitialized{});  // only the used pages cost memory
  const T* const values = buffer.data();
  const Index count = gather(image, mask, buffer.data());
  const double pixels = static_cast<double>(count);
  std::fill_n(out, Column::count, NAN);
  out[Column::pixels] = pixels;
  if (count == 0) return;

  const ConstView row = view_of(values, 1, count);
  const OrderedMask everything({}, row);
  if constexpr (std::is_integral_v<T>) {
    describe_levels(count_integer_levels(row, everything), pixels, out);
  } else if (const auto levels = count_whole_levels(row, everything, range_of(row, everything))) {
    describe_levels(*levels, pixels, out);
  } else {
    describe_floats(values, count, out);
  }
}

/// Of several most frequent levels, the nearest to the mean, and then the lowest.
double mode_of(const Levels& levels, double mean) {
  const auto rank = [&](Index i) {
    return std::pair(-levels.weights[i], std::abs(levels.values[i] - mean));
  };
  Index best = 0;
  for (Index i = 1; i < levels.size(); ++i)
    if (rank(i) < rank(best)) best = i;
  return levels.values[best];
}

/// The steepest rise and its level, and the steepest fall and its level.
std::array<double, 4> steepest_slopes(std::span<const i64> counts) {
  const Index last = std::ssize(counts) - 1;
  if (last == 0) return {NAN, NAN, NAN, NAN};
  std::vector<double> slopes(counts.size());
  for (Index i = 0; i <= last; ++i) {
    const Index below = greater<Index>(i - 1, 0), above = lesser(i + 1, last);
    slopes[i] =
        static_cast<double>(counts[above] - counts[below]) / static_cast<double>(above - below);
  }
  const auto rise = std::ranges::max_element(slopes), fall = std::ranges::min_element(slopes);
  return {*rise, static_cast<double>(rise - slopes.begin() + 1), *fall,
          static_cast<double>(fall - slopes.begin() + 1)};
}

}  // namespace

FeatureSums describe_histogram(const std::vector<i64>& histogram) {
  const double pixels = static_cast<double>(std::reduce(histogram.begin(), histogram.end()));
  if (pixels == 0) return {};
  Levels levels;
  double entropy = 0, uniformity = 0, level_sum = 0;
  for (Index level = 1; level < std::ssize(histogram); ++level) {
    const double count = static_cast<double>(histogram[level]), share = count / pixels;
    if (count == 0) continue;
    levels.add(static_cast<double>(level), count);
    level_sum += count * static_cast<double>(level);
    entropy -= share * std::log2(share);
    uniformity += share * share;
  }
  double statistics[Column::count];
  describe_levels(levels, pixels, statistics);

  FeatureSums found{.matrices = 1};
  double* next = std::copy(statistics, statistics + Column::quartile_range, found.values.data());
  *next++ = mode_of(levels, level_sum / pixels);
  next = std::copy(statistics + Column::quartile_range, statistics + Column::energy, next);
  *next++ = entropy;
  *next++ = uniformity;
  std::ranges::copy(steepest_slopes(std::span(histogram).subspan(1)), next);
  return found;
}

void intensity_statistics(const ConstView& image, const ConstView& mask, Table<double> out) {
  Checks check("image", image, pixel_dtypes);
  check.mask(mask);
  check.table("out", out, {image.count, Column::count});

  for_each_image(image, 4, [&](Index i) {
    visit_pixel(image.dtype, [&]<class T>() {
      describe_values<T>(image.image(i), mask.image(i), &out[i * Column::count]);
    });
  });
}

}  // namespace lk::LK_ISA
