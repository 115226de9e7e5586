// Checks each family of kernels against a direct computation or a known answer, on every
// instruction set. It needs no Python, so it also runs cross-compiled under an emulator.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <lesionkit/lesionkit.hpp>
#include <numeric>

namespace {

using lk::Index;
constexpr Index height = 61, width = 203, pixels = height * width;
constexpr lk::Border mirror = lk::Border::mirror;
int passed = 0, failed = 0;

void expect(bool holds, const char* what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED on %s: %s\n", lk::isa().c_str(), what);
}

template <class T>
struct Picture {
  std::vector<T> values = std::vector<T>(pixels);
  lk::View view() { return lk::view_of(values.data(), height, width); }
  lk::ConstView view() const { return lk::view_of(values.data(), height, width); }
  double at(Index y, Index x) const {
    const auto inside = [](Index i, Index n) { return std::min(std::abs(i), 2 * n - 2 - i); };
    return values[inside(y, height) * width + inside(x, width)];
  }
  template <class Expected>
  bool matches(double tolerance, const Expected& expected) const {
    for (Index i = 0; i < pixels; ++i)
      if (!(std::abs(values[i] - expected(i / width, i % width)) <= tolerance)) return false;
    return true;
  }
};

/// Three upright bands near 20, 120 and 220.
template <class T>
Picture<T> bands(int noise) {
  Picture<T> picture;
  for (Index i = 0; i < pixels; ++i)
    picture.values[i] = static_cast<T>(20 + i % width / 70 * 100 + i * 7919 % 101 % (noise + 1));
  return picture;
}

template <class T>
void check_filters() {
  const Picture<T> image = bands<T>(20);
  Picture<T> out;
  const double rounding = std::is_integral_v<T> ? 0.501 : 1e-3;
  // `weigh(difference, squared distance)` is 0 outside the window.
  const auto weighted_mean = [&](auto weigh) {
    return [&image, weigh](Index y, Index x) {
      double sum = 0, total = 0;
      for (Index i = 0; i < 25; ++i) {
        const Index dy = i / 5 - 2, dx = i % 5 - 2;
        const double value = image.at(y + dy, x + dx),
                     weight = weigh(value - image.at(y, x), double(dy * dy + dx * dx));
        sum += weight * value;
        total += weight;
      }
      return sum / total;
    };
  };
  const auto ranked = [&](Index radius, Index rank) {
    return [&image, radius, rank](Index y, Index x) {
      std::vector<double> window;
      for (Index dy = -radius; dy <= radius; ++dy)
        for (Index dx = -radius; dx <= radius; ++dx) window.push_back(image.at(y + dy, x + dx));
      std::ranges::nth_element(window, window.begin() + rank);
      return window[rank];
    };
  };

  lk::box_filter(image.view(), out.view(), {0, 2, 2}, mirror);
  expect(out.matches(rounding, weighted_mean([](double, double) { return 1.0; })), "mean");
  lk::gaussian_filter(image.view(), out.view(), {0, 1, 1}, {0, 2, 2}, mirror);
  expect(out.matches(rounding, weighted_mean([](double, double r) { return std::exp(-r / 2); })),
         "Gaussian");
  const double sigma_range = 40;
  lk::bilateral_filter({image.view()}, {out.view()}, {&sigma_range, 1}, {0, 1, 1}, {0, 2, 2},
                       mirror);
  expect(out.matches(2 * rounding, weighted_mean([](double d, double r) {
                       return r <= 4 ? std::exp(-r / 2 - d * d / 3200) : 0;
                     })),
         "bilateral");
  for (const Index radius : {1, 2, 4, 8}) {
    lk::median_filter(image.view(), out.view(), {0, radius, radius}, mirror);
    expect(out.matches(0, ranked(radius, 2 * radius * (radius + 1))), "median");
  }
  lk::erode(image.view(), out.view(), {0, 2.9, 2.9});
  expect(out.matches(0, ranked(2, 0)), "erosion");
}

template <class T>
void check_analysis() {
  const Picture<T> noisy = bands<T>(20), clean = bands<T>(0);
  const auto band = [](Index, Index x) { return double(x / 70 + 1); };
  Picture<std::uint8_t> bytes;
  double centers[3], summary[3];
  lk::kmeans({noisy.view()}, {}, {}, {bytes.view(), {centers, 3}, {summary, 3}});
  expect(bytes.matches(0, band), "K-means");
  lk::fuzzy_cmeans({noisy.view()}, {}, {}, {2, {0, 1, 1}},
                   {bytes.view(), {centers, 3}, {summary, 3}});
  expect(bytes.matches(0, band) && std::abs(centers[1] - 130) < 1, "spatial FCM");

  const double thresholds[] = {5, 10};
  lk::canny(clean.view(), {0, 1, 1}, {0, 3, 3}, {}, {thresholds, 2}, bytes.view());
  expect(bytes.matches(0, [](Index, Index x) { return double(x % 70 == 69); }), "Canny");
  Picture<std::int32_t> labels;
  lk::label(bytes.view(), 2, labels.view());
  expect(labels.matches(0, [&](Index y, Index x) { return x % 70 == 69 ? band(y, x) : 0; }),
         "labels");

  const double bins[] = {0, 0.01, 3};
  double contrast = 0;
  const lk::Pairing pairing{{bins, 3}, 3, {{0, 0, 1}}};
  lk::glcm_features(noisy.view(), {}, pairing, {{lk::Feature::contrast}}, {&contrast, 1});
  expect(std::abs(contrast - 2.0 / (width - 1)) < 1e-12, "GLCM contrast");
  Picture<float> map;
  lk::glcm_maps(noisy.view(), {}, pairing, {{lk::Feature::entropy}}, {0, 1, 1}, mirror,
                {map.view()});
  expect(map.matches(1e-6, [](Index, Index x) { return x > 0 && (x + 1) % 70 < 2 ? 1.5 : 0; }),
         "GLCM maps");

  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  constexpr Index half = (height + 1) / 2 * ((width + 1) / 2);
  std::vector<Real> coefficients(4 * half);
  const lk::View approximation =
      lk::view_of(coefficients.data(), (height + 1) / 2, (width + 1) / 2);
  lk::ChannelView details{lk::view_of(&coefficients[half], (height + 1) / 2, (width + 1) / 2)};
  details.channels = 3;
  details.channel_stride = half * sizeof(Real);
  Picture<Real> restored;
  lk::haar_split(noisy.view(), approximation, details);
  lk::haar_merge(approximation, details, restored.view());
  expect(
      coefficients[0] == (noisy.at(0, 0) + noisy.at(0, 1) + noisy.at(1, 0) + noisy.at(1, 1)) / 2 &&
          restored.matches(0, [&](Index y, Index x) { return noisy.at(y, x); }),
      "Haar");
}

template <class T>
void check_radiomics() {
  const Picture<T> image = bands<T>(0);
  Picture<std::uint8_t> mask;
  std::ranges::fill(mask.values, 1);
  const auto near = [](double value, double expected) {
    return std::abs(value - expected) < 1e-9 * expected;
  };

  double statistics[lk::StatisticColumn::count];
  lk::intensity_statistics(image.view(), mask.view(), {statistics, lk::StatisticColumn::count});
  expect(near(statistics[lk::StatisticColumn::mean], (70 * 20 + 70 * 120 + 63 * 220.0) / width),
         "statistics");

  using lk::Family;
  constexpr int contrast = 11, runs = 25 + 12, large_zones = 41 + 1, coarseness = 57, count = 62;
  const double bins[] = {0, 0.01, 3};
  double found[count];
  lk::level_features(image.view(), mask.view(), mask.view(), {bins, 3},
                     {{Family::glcm, Family::glrlm, Family::glszm, Family::ngtdm}, {}, true},
                     {found, count});
  const double pairs = height * (width - 1) + (height - 1) * (3 * width - 2);
  expect(near(found[contrast], 2 * (3 * height - 2) / pairs), "merged GLCM");
  const double diagonals = width + 3 * (height - 1);
  expect(near(found[runs], (3 * height + width + 2 * diagonals) / (4 * pixels)), "runs");
  expect(near(found[large_zones], height * height * (2 * 70 * 70 + 63 * 63) / 3.0), "zones");
  const double along_an_edge = (height - 2) * 3 / 8.0 + 2 * 2 / 5.0;
  expect(near(found[coarseness], width / (along_an_edge * (70 + 2 * 70 + 63))), "coarseness");

  std::vector<std::int64_t> patterns(lk::cube_patterns * lk::PatternColumn::count);
  double shape[lk::ShapeColumn::count];
  lk::measure_shape(mask.view(), {0, 1, 1}, false, {patterns.data(), std::ssize(patterns)},
                    {shape, lk::ShapeColumn::count});
  expect(near(shape[lk::ShapeColumn::diameter], std::hypot(height - 1, width)), "diameter");

  Picture<std::conditional_t<std::is_same_v<T, double>, double, float>> band;
  lk::wavelet_bands(image.view(), {band.view()}, {0.5, 0.5}, {1, -1}, {0, 1, 1}, {1},
                    lk::Border::nearest);
  expect(band.matches(1e-4, [](Index, Index x) { return x % 70 == 69 ? 100 : 0; }), "wavelet band");
}

template <class... Types>
void check_each() {
  (check_filters<Types>(), ...);
  (check_analysis<Types>(), ...);
  (check_radiomics<Types>(), ...);
}

}  // namespace

int main() {
  for (const std::string& isa : lk::available_isas()) {
    lk::set_isa(isa);
    check_each<std::uint8_t, std::uint16_t, std::int16_t, float, double>();
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
