#include "kernels/radiomics/families.hpp"
#include "loops/levels.hpp"
#include "loops/scan.hpp"

namespace lk::LK_ISA {
namespace {

/// Neighbours go to different tables, so that a repeated level does not wait on one counter.
constexpr int tables = 2;

void count_group(const u16* levels, Index n, u32* counts) {
  Index x = 0;
  for (; x + tables <= n; x += tables)
    unrolled<tables>([&](auto t) LK_LAMBDA { ++counts[levels[x + t] * tables + t]; });
  for (; x < n; ++x) ++counts[levels[x] * tables];
}

}  // namespace

std::vector<i64> count_by_level(const ConstView& image, const ConstView& mask,
                                Quantizer quantizer) {
  const Index levels = static_cast<Index>(quantizer.levels);
  std::vector<i64> histogram(levels + 1);
  const OrderedMask ordered(mask, image);
  visit_pixel(image.dtype, [&]<class T>() {
    const Samples<T> samples(image, ordered, 1);
    const Rows<u32> counts(samples.workers(), levels * tables);
    samples.for_each([&](const T* values, Index n, int worker) {
      alignas(cache_line) Real<T> reals[max_run];
      alignas(cache_line) u16 found[max_run];
      convert(values, reals, n);
      quantize(reals, n, quantizer, found);
      count_group(found, n, counts[worker]);
    });
    for (int worker = 0; worker < samples.workers(); ++worker)
      for (Index cell = 0; cell < levels * tables; ++cell)
        histogram[cell / tables + 1] += counts[worker][cell];
  });
  return histogram;
}

}  // namespace lk::LK_ISA
