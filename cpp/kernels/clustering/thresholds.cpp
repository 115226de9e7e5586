#include "kernels/clustering/assignment.hpp"
#include "kernels/clustering/checks.hpp"
#include "loops/scan.hpp"
#include "shared/clustering.hpp"

namespace lk::LK_ISA {
namespace {

template <class T>
void label_run(const T* __restrict values, const u8* __restrict inside, Index n, u8 first_label,
               const std::vector<T>& thresholds, u8* __restrict labels) {
  const Index count = std::ssize(thresholds);
  const auto unrolled_pass = [&](auto size) LK_LAMBDA {
    T limits[size];
    std::copy_n(thresholds.data(), size(), limits);
    for (Index x = 0; x < n; ++x) {
      u8 label = first_label;
      for (int i = 0; i < size; ++i) label += values[x] > limits[i] ? 1 : 0;
      labels[x] = is_finite(values[x]) ? label : 0;
    }
  };
  const Index done = lesser<Index>(count, 4);
  if (!with_constant<1, 4>(done, unrolled_pass))
    for (Index x = 0; x < n; ++x) labels[x] = is_finite(values[x]) ? first_label : 0;
  for (Index i = done; i < count; ++i) {
    const T limit = thresholds[i];
    for (Index x = 0; x < n; ++x) labels[x] += (values[x] > limit) & is_finite(values[x]) ? 1 : 0;
  }
  if (inside)
    for (Index x = 0; x < n; ++x) labels[x] = inside[x] ? labels[x] : 0;
}

/// Labels one image with `first_label` plus the number of thresholds that each pixel is above.
void count_thresholds_below(const ConstView& image, const OrderedMask& mask,
                            const std::vector<double>& limits, u8 first_label, const View& labels) {
  visit_pixel(image.dtype, [&]<class T>() {
    std::vector<T> thresholds;
    for (const double limit : limits) {
      if (limit < std::numeric_limits<T>::lowest()) ++first_label;
      else if (limit < std::numeric_limits<T>::max()) thresholds.push_back(round_down<T>(limit));
    }
    const double cycles = 0.03 * sizeof(T) * static_cast<double>(limits.size() + 1);
    const Scan scan(cycles, image, mask.view, labels);
    scan.for_each([&](int, const ConstRun& pixels, const ConstRun& masked, const Run& result) {
      alignas(cache_line) T buffer[max_run];
      alignas(cache_line) u8 flags[max_run];
      const u8* const inside = masked.data ? masked.dense(flags) : nullptr;
      result.produce<u8>([&](u8* out) {
        label_run(pixels.dense(buffer), inside, pixels.size, first_label, thresholds, out);
      });
    });
  });
}

}  // namespace

void label_by_thresholds(const ConstView& image, const OrderedMask& mask,
                         const std::vector<double>& centers, const View& labels) {
  std::vector<double> limits;
  for (std::size_t j = 1; j < centers.size(); ++j)
    limits.push_back(midpoint(centers[j - 1], centers[j]));
  count_thresholds_below(image, mask, limits, 1, labels);
}

void threshold(const ConstView& image, const ConstView& mask, Table<const double> thresholds,
               const View& out) {
  Checks check = check_pixels(image, mask);
  check.table("thresholds", thresholds, {image.count});
  for (Index i = 0; i < image.count; ++i)
    require(!std::isnan(thresholds[i]), "thresholds", "holds NaN");
  check.output("out", out, DType::u8);

  for_each_image(image, 0.1, [&](Index i) {
    const OrderedMask inside(mask.image(i), image);
    count_thresholds_below(image.image(i), inside, {thresholds[i]}, 0, out.image(i));
  });
}

}  // namespace lk::LK_ISA
