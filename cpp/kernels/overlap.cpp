#include <vector>

#include "lesionkit/scores.hpp"
#include "loops/bits.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index words_per_run = max_run / 64;

/// Sets one bit for each pixel of the run that is inside.
template <class T>
void find_inside(const ConstRun& run, std::optional<double> label, u64* words) {
  alignas(cache_line) T buffer[max_run];
  const T* const values = run.dense(buffer);
  using Limits = std::numeric_limits<T>;
  const T target =
      static_cast<T>(clamped<double>(label.value_or(0), Limits::lowest(), Limits::max()));
  if (label && target != *label) {
    std::fill_n(words, words_per_run, 0);
    return;
  }
  const u64 flip = label ? 0 : ~u64{0};

  const Index whole = run.size / 64, rest = run.size % 64;
  for (Index w = 0; w < whole; ++w)
    words[w] = bits_where(values + 64 * w, [&](Vec<T> v) { return v == Vec<T>(target); }) ^ flip;
  if (rest > 0) words[whole] = 0;
  for (Index x = 0; x < rest; ++x)
    words[whole] |= u64{(values[64 * whole + x] == target) == label.has_value()} << x;
}

auto finder_for(DType dtype) {
  decltype(&find_inside<u8>) finder = nullptr;
  visit_pixel_or_label(dtype, [&]<class T>() { finder = find_inside<T>; });
  return finder;
}

}  // namespace

void overlap(const ConstView& a, const ConstView& b, std::optional<double> label,
             Table<double> out) {
  Checks check("a", a, pixel_or_label_dtypes);
  check.input("b", b, pixel_or_label_dtypes);
  if (label) require_finite("label", *label);
  check.table("out", out, {a.count, OverlapColumn::count});

  const auto find_in_a = finder_for(a.dtype), find_in_b = finder_for(b.dtype);
  const double cycles = 0.04 * static_cast<double>(size_of(a.dtype) + size_of(b.dtype));
  for_each_image(a, cycles, [&](Index i) {
    struct alignas(cache_line) Counts {
      Index a = 0, b = 0, both = 0;
    };
    const Scan scan(cycles, a.image(i), b.image(i));
    std::vector<Counts> counts(scan.workers());
    scan.for_each([&](int worker, const ConstRun& of_a, const ConstRun& of_b) {
      u64 in_a[words_per_run], in_b[words_per_run];
      find_in_a(of_a, label, in_a);
      find_in_b(of_b, label, in_b);
      Counts sum = counts[worker];
      for (Index w = 0; w < ceil_div(of_a.size, 64); ++w) {
        sum.a += std::popcount(in_a[w]);
        sum.b += std::popcount(in_b[w]);
        sum.both += std::popcount(in_a[w] & in_b[w]);
      }
      counts[worker] = sum;
    });
    double* const total = &out[i * OverlapColumn::count];
    std::fill_n(total, OverlapColumn::count, 0);
    for (const Counts& part : counts) {
      total[OverlapColumn::first] += part.a;
      total[OverlapColumn::second] += part.b;
      total[OverlapColumn::both] += part.both;
    }
  });
}

}  // namespace lk::LK_ISA
