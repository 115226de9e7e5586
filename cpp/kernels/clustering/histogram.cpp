#include "kernels/clustering/histogram.hpp"

#include <atomic>

#include "lesionkit/clustering.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"
#include "shared/tables.hpp"
#include "simd/bytes.hpp"

namespace lk::LK_ISA {
namespace {

template <class T>
Range typed_range(const ConstView& image, const OrderedMask& mask) {
  struct Extremes {
    Vec<T> low{std::numeric_limits<T>::max()}, high{std::numeric_limits<T>::lowest()};
  };
  const Samples<T> samples(image, mask, 0.04 * sizeof(T));
  std::vector<Extremes> parts(samples.workers());
  samples.for_each([&](const T* values, Index n, int worker) {
    auto [low, high] = parts[worker];
    const auto take = [&](Vec<T> a, Vec<T> b) LK_LAMBDA {
      low = xsimd::min(low, xsimd::min(a, b));
      high = xsimd::max(high, xsimd::max(a, b));
    };
    if (n < 2 * lanes<T>) {
      for (Index x = 0; x < n; ++x) take(values[x], values[x]);
    } else {
      for_each_step<2 * lanes<T>>(
          n, [&](Index x) LK_LAMBDA { take(load(values + x), load(values + x + lanes<T>)); });
    }
    parts[worker] = {low, high};
  });
  Range range;
  for (const Extremes& part : parts) {
    T lows[lanes<T>], highs[lanes<T>];  // xsimd 14.1's reductions miss some AVX-512 byte lanes
    store(lows, part.low);
    store(highs, part.high);
    range.low = lesser<double>(range.low, std::ranges::min(lows));
    range.high = greater<double>(range.high, std::ranges::max(highs));
  }
  return range;
}

/// Neighbours go to different tables, so that a repeated value does not wait on one counter.
template <int Tables, class T>
void count_values(const T* values, Index n, u32* zero_bin) {
  constexpr Index block = 64 / sizeof(T);
  Index x = 0;
  for (; x + block <= n; x += block) {
    const T* const group = values + x;
    Flags<T> same(true);
    for (Index i = 0; i < block; i += lanes<T>) same = same & (load(group + i) == Vec<T>(group[0]));
    if (xsimd::all(same)) zero_bin[Index{group[0]} * Tables] += block;
    else
      unrolled<block>([&](auto i) LK_LAMBDA { ++zero_bin[Index{group[i]} * Tables + i % Tables]; });
  }
  for (; x < n; ++x) ++zero_bin[Index{values[x]} * Tables];
}

#if LK_HAS_BYTE_TABLES
/// Counts a whole run of bytes with no store per pixel. With one bit per pixel, the pixels of a
/// value are those with its high half and its low half. `sums` has a vector for each value.
void count_by_bit_planes(const u8* values, u64* sums) {
  constexpr int words = max_run / 64, blocks = words / lanes<u64>;
  alignas(cache_line) u64 planes[8][words];
  for (int w = 0; w < words; ++w) {
    const Vec<u8> bytes = load(values + 64 * w);
    unrolled<8>([&](auto bit) LK_LAMBDA { planes[bit][w] = bit_plane<bit>(bytes); });
  }
  Vec<u64> has_half[2][16][blocks];
  for (int half = 0; half < 2; ++half) {
    for (int block = 0; block < blocks; ++block) {
      unrolled<16>([&](auto value) LK_LAMBDA {
        const auto agrees = [&](int bit) LK_LAMBDA {
          const Vec<u64> plane = load(planes[4 * half + bit] + block * lanes<u64>);
          return value >> bit & 1 ? plane : ~plane;
        };
        has_half[half][value][block] = (agrees(0) & agrees(1)) & (agrees(2) & agrees(3));
      });
    }
  }
  for (int high = 0; high < 16; ++high) {
    Vec<u64> pixels[blocks], any(0);
    unrolled<blocks>([&](auto b) LK_LAMBDA { any = any | (pixels[b] = has_half[1][high][b]); });
    if (xsimd::all(any == Vec<u64>(0))) continue;
    unrolled<16>([&](auto low) LK_LAMBDA {
      u64* const at = sums + (16 * high + low) * lanes<u64>;
      Vec<u64> sum = load(at);
      unrolled<blocks>([&](auto b)
                           LK_LAMBDA { sum += count_bits(pixels[b] & has_half[0][low][b]); });
      store(at, sum);
    });
  }
}
#endif

/// Counts of `bins` consecutive whole numbers, with `Tables` tables for each worker.
template <int Tables, class T>
struct Counter {
  Counter(const ConstView& image, const OrderedMask& mask, Index bin_count)
      : bins(bin_count),
        pixels(image.pixels()),
        samples(image, mask, pixels > 16 * bins ? 1 : 0),
        tables(samples.workers(), bins * Tables) {}

  /// Adds up the tables of all workers, and keeps the values that occur. The first bin is `low`.
  Levels levels(double low) const {
    u32* const counts = tables[0];
    for (int worker = 1; worker < samples.workers(); ++worker)
      for (Index i = 0; i < bins * Tables; ++i) counts[i] += tables[worker][i];

    const Index room = lesser(bins, pixels) + 1;
    Levels found{std::vector<double>(room), std::vector<double>(room)};
    Index size = 0;
    for (Index bin = 0; bin < bins; ++bin) {
      u32 count = 0;
      for (int table = 0; table < Tables; ++table) count += counts[bin * Tables + table];
      found.values[size] = low + static_cast<double>(bin);
      found.weights[size] = count;
      size += count > 0 ? 1 : 0;
    }
    found.values.resize(size);
    found.weights.resize(size);
    return found;
  }

  const Index bins, pixels;
  const Samples<T> samples;
  const Rows<u32> tables;
};

template <int Tables, class T>
Levels count_levels(const ConstView& image, const OrderedMask& mask, Index low, Index bins) {
  const Counter<Tables, T> counter(image, mask, bins);
  const bool by_planes = LK_HAS_BYTE_TABLES && sizeof(T) == 1 && image.pixels() >= 8 * max_run;
  const int plane_workers = by_planes ? counter.samples.workers() : 0;
  const Rows<u64> plane_sums(plane_workers, bins * lanes<u64>);
  counter.samples.for_each([&](const T* values, Index n, int worker) {
#if LK_HAS_BYTE_TABLES
    if constexpr (sizeof(T) == 1)
      if (by_planes && n == max_run) return count_by_bit_planes(values, plane_sums[worker]);
#endif
    count_values<Tables>(values, n, counter.tables[worker] - low * Tables);
  });
  u32* const counts = counter.tables[0];
  for (int worker = 0; worker < plane_workers; ++worker)
    for (Index bin = 0; bin < bins; ++bin)
      counts[bin * Tables] +=
          static_cast<u32>(xsimd::reduce_add(load(plane_sums[worker] + bin * lanes<u64>)));
  return counter.levels(static_cast<double>(low));
}

/// Counts floats as their distances from `low`, and gives up at the first that is not whole.
template <int Tables, class T>
std::optional<Levels> count_whole_floats(const ConstView& image, const OrderedMask& mask, T low,
                                         Index bins) {
  const Counter<Tables, T> counter(image, mask, bins);
  std::atomic<bool> whole = true;
  counter.samples.for_each([&](const T* values, Index n, int worker) {
    if (!whole.load(std::memory_order_relaxed)) return;
    alignas(cache_line) u16 steps[max_run];
    int faults = 0;
    for (Index x = 0; x < n; ++x) {
      const i32 step = static_cast<i32>(values[x] - low);
      steps[x] = static_cast<u16>(step);
      faults |= static_cast<T>(step) + low != values[x];
    }
    if (faults) whole = false;
    else count_values<Tables>(steps, n, counter.tables[worker]);
  });
  if (!whole) return std::nullopt;
  return counter.levels(low);
}

}  // namespace

Range range_of(const ConstView& image, const OrderedMask& mask) {
  Range range;
  visit_pixel_or_label(image.dtype, [&]<class T>() { range = typed_range<T>(image, mask); });
  return range;
}

Levels count_integer_levels(const ConstView& image, const OrderedMask& mask) {
  if (image.dtype == DType::u8) return count_levels<4, u8>(image, mask, 0, 256);

  const Range range = range_of(image, mask);
  Levels levels;
  if (range.empty()) return levels;
  const Index low = static_cast<Index>(range.low), bins = static_cast<Index>(range.high) - low + 1;
  visit_among<u16, i16>(image.dtype, [&]<class T>() {
    levels = bins <= 4096 ? count_levels<2, T>(image, mask, low, bins)
                          : count_levels<1, T>(image, mask, low, bins);
  });
  return levels;
}

std::optional<Levels> count_whole_levels(const ConstView& image, const OrderedMask& mask,
                                         Range range) {
  const double span = range.high - range.low;
  const bool may_be_whole = range.low == std::rint(range.low) && span == std::rint(span) &&
                            span > 1 && span < 65536 && std::abs(range.low) < 1e6;
  if (!may_be_whole) return std::nullopt;
  std::optional<Levels> levels;
  visit_real(image.dtype, [&]<class T>() {
    const auto count = span < 4096 ? count_whole_floats<2, T> : count_whole_floats<1, T>;
    levels = count(image, mask, static_cast<T>(range.low), static_cast<Index>(span) + 1);
  });
  return levels;
}

void value_range(const ConstView& image, const ConstView& mask, Table<double> out) {
  Checks check("image", image, pixel_or_label_dtypes);
  check.mask(mask);
  check.table("out", out, {image.count, BoundsColumn::count});

  for_each_image(image, 0.1, [&](Index i) {
    const Range range = range_of(image.image(i), OrderedMask(mask.image(i), image));
    const Bounds bounds = range.empty() ? Bounds{0, 0} : Bounds{range.low, range.high};
    bounds.write(out.data, i);
  });
}

}  // namespace lk::LK_ISA
