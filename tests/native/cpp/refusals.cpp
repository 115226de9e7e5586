// Makes a sound call to each kernel, and then spoils one argument at a time. Each spoilt call must
// be refused with a message that names the kernel, the argument and the cause.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>
#include <lesionkit/lesionkit.hpp>
#include <random>
#include <set>
#include <tuple>

namespace {

using lk::Index;
using Doubles = std::vector<double>;
using u8 = std::uint8_t;
constexpr Index height = 6, width = 8;
constexpr lk::Border mirror = lk::Border::mirror;
constexpr lk::Extent near{0, 1, 1};
constexpr lk::Axes<double> ones{0, 1, 1};
const double no_number = std::nan("");
int passed = 0, failed = 0;

void expect(bool holds, const std::string& what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED: %s\n", what.c_str());
}

/// A table that lives as long as the program.
template <class T = double>
lk::Table<T> table(const std::vector<T>& values) {
  static std::deque<std::vector<T>> kept;
  return {kept.emplace_back(values).data(), std::ssize(values)};
}

lk::Table<double> room(Index size) { return table(Doubles(size)); }
lk::Table<const double> given(const Doubles& values) {
  return {table(values).data, std::ssize(values)};
}

template <class T = float>
lk::ChannelView zeros(Index channels = 1, Index rows = height, Index columns = width) {
  lk::ChannelView view{
      lk::view_of(table(std::vector<T>(channels * rows * columns)).data, rows, columns)};
  view.channels = channels;
  view.channel_stride = rows * columns * sizeof(T);
  return view;
}

/// A sound call, from which spoilt ones are made.
template <class... Parameters>
class Call {
  using Arguments = std::tuple<std::remove_cvref_t<Parameters>...>;

 public:
  Call(const char* kernel_name, void (*kernel)(Parameters...), std::vector<std::string> names,
       std::remove_cvref_t<Parameters>... arguments)
      : kernel_name_(kernel_name),
        kernel_(kernel),
        names_(std::move(names)),
        arguments_(arguments...) {
    expect(message_for(arguments_).empty(), kernel_name_ + " refused: " + message_for(arguments_));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (spoil<I>(), ...);
    }(std::index_sequence_for<Parameters...>{});
  }

  /// With `value` as argument I, the call is refused for `cause`.
  template <std::size_t I>
  const Call& refuses(const std::tuple_element_t<I, Arguments>& value,
                      const std::string& cause) const {
    Arguments spoilt = arguments_;
    std::get<I>(spoilt) = value;
    const std::string message = message_for(spoilt);
    expect(message.starts_with(kernel_name_ + ": ") && message.find(cause) != std::string::npos,
           kernel_name_ + " should say '" + cause + "', but says '" + message + "'");
    return *this;
  }

 private:
  std::string message_for(const Arguments& arguments) const {
    try {
      std::apply(kernel_, arguments);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  }

  /// The faults that any argument of its type can have.
  template <std::size_t I>
  void spoil() const {
    using Type = std::tuple_element_t<I, Arguments>;
    const auto with = [&](const std::string& cause, const auto& change) {
      Type value = std::get<I>(arguments_);
      change(value);
      refuses<I>(value, names_[I] + " " + cause);
    };
    if constexpr (std::is_convertible_v<Type, lk::ConstView>) {
      with("has null data", [](auto& view) { view.data = nullptr; });
      if (kernel_name_ != "bounding_box")
        with("has the wrong dtype", [](auto& view) { view.dtype = lk::DType::i64; });
      with("has the wrong dtype", [](auto& view) { view.dtype = lk::DType{99}; });
      with("has ndim 4", [](auto& view) { view.ndim = 4; });
      with("has ndim 2, but depth 2", [](auto& view) { view.shape.z = 2; });
      with("is empty", [](auto& view) { view.count = 0; });
      with("is empty", [](auto& view) { view.channels = 0; });
      with("is empty", [](auto& view) { view.shape.x = -1; });
      with("has shape", [](auto& view) { view.shape = {1, Index{1} << 32, Index{1} << 32}; });
      with("reaches beyond", [](auto& view) { view.stride.y = Index{1} << 62; });
      if (std::get<I>(arguments_).dtype != lk::DType::u8) {
        with("is not aligned", [](auto& view) { ++view.data; });
        with("is not aligned", [](auto& view) { ++view.stride.y; });
      }
      if constexpr (std::is_same_v<Type, lk::View> || std::is_same_v<Type, lk::ConstView>)
        with("has 2 channels", [](auto& view) { view.channels = 2; });
      if constexpr (I > 0) {
        with("has ndim 3", [](auto& view) { view.ndim = 3; });
        with("has count 2", [](auto& view) { view.count = 2; });
        if (kernel_name_ != "resample" && kernel_name_ != "sphere_peaks")
          with("has ", [](auto& view) { view.shape.x += 2; });
      }
      if constexpr (std::is_convertible_v<Type, lk::View>)
        with("overlaps", [&](auto& view) {
          view.data = const_cast<std::byte*>(std::get<0>(arguments_).data) + 8;
        });
    } else if constexpr (requires(Type values) { values.data + values.size; }) {
      with("has null data", [](auto& values) { values.data = nullptr; });
      with("", [](auto& values) { values.size = -1; });
    } else if constexpr (std::is_same_v<Type, lk::Border>) {
      with("is not a value", [](auto& border) { border = lk::Border{5}; });
    } else if constexpr (std::is_same_v<Type, lk::Extent>) {
      if (names_[I] != "radius") return;
      with("must be from 0 to 2047, not -1", [](auto& radius) { radius.x = -1; });
      with("must be from 0 to 2047", [](auto& radius) { radius.y = Index{1} << 62; });
      with("must be 0 along z", [](auto& radius) { radius.z = 1; });
    } else if constexpr (std::is_same_v<Type, lk::Axes<double>>) {
      with("must be", [](auto& lengths) { lengths.x = -1; });
      with("must be", [](auto& lengths) { lengths.y = no_number; });
    } else if constexpr (std::is_same_v<Type, double>) {
      if (names_[I] == "fill") return;
      with("must be", [](auto& number) { number = -1; });
      with("must be", [](auto& number) { number = no_number; });
    }
  }

  std::string kernel_name_;
  void (*kernel_)(Parameters...);
  std::vector<std::string> names_;
  Arguments arguments_;
};

#define CALL(kernel, ...) Call(#kernel, lk::kernel, __VA_ARGS__)

const lk::ChannelView image = zeros(), mask = zeros<u8>();

void check_filters() {
  CALL(box_filter, {"image", "out", "radius", "border"}, image, zeros(), near, mirror)
      .refuses<1>(zeros<u8>(), "out has the wrong dtype: it must be f32")
      .refuses<1>(image, "out overlaps image");
  CALL(gaussian_filter, {"image", "out", "sigma", "radius", "border"}, image, zeros(), ones, near,
       mirror);
  CALL(bilateral_filter, {"image", "out", "sigma_range", "sigma", "radius", "border"}, image,
       zeros(), given({1}), ones, near, mirror)
      .refuses<0>(zeros(17), "image has 17 channels, but the limit is 16")
      .refuses<1>(zeros(2), "out has 2 channels, but needs 1")
      .refuses<2>(given({1, 1}), "sigma_range has size 2")
      .refuses<2>(given({no_number}), "sigma_range must be 0 or more")
      .refuses<4>({0, 256, 256}, "the limit is 262144 pixels");
  CALL(median_filter, {"image", "out", "radius", "border"}, image, zeros(), near, mirror)
      .refuses<2>({0, 128, 128}, "the limit is 65535 pixels");
  CALL(clahe, {"image", "out", "ranges", "clip_limit", "tiles"}, mask, zeros<u8>(), given({0, 255}),
       2, {0, 2, 2})
      .refuses<2>(given({0}), "ranges has size 1")
      .refuses<2>(given({9, 1}), "ranges must rise")
      .refuses<2>(given({0, no_number}), "ranges must be finite")
      .refuses<2>(given({0, 256}), "ranges must lie within")
      .refuses<4>({0, 0, 2}, "tiles.y must be from 1 to 6")
      .refuses<4>({0, 2, 9}, "tiles.x must be from 1 to 8");
  CALL(to_gray, {"image", "out"}, zeros(3), zeros()).refuses<0>(zeros(2), "image needs 3 channels");
}

void check_band_pass() {
  CALL(laplacian_of_gaussian, {"image", "out", "sigma", "radius", "border"}, image, zeros(), ones,
       near, mirror)
      .refuses<1>(zeros<double>(), "out has the wrong dtype: it must be f32")
      .refuses<2>({0, 0, 0}, "sigma must be above 0")
      .refuses<2>({0, INFINITY, INFINITY}, "sigma must be finite")
      .refuses<3>({}, "radius must be above 0 along some axis");
  CALL(wavelet_bands, {"image", "out", "low", "high", "direction", "bands", "border"}, image,
       zeros(2), {1, 1}, {-1, 1}, {0, 1, -1}, {0, 3}, mirror)
      .refuses<1>(zeros(4), "out has 4 channels, but needs 2")
      .refuses<2>({}, "low must have from 1")
      .refuses<2>(Doubles(256), "low must have from 1")
      .refuses<3>({1, no_number}, "high must be finite")
      .refuses<4>({0, 2, 1}, "direction must be from -1 to 1")
      .refuses<4>({1, 1, 1}, "direction must be 0 along z")
      .refuses<5>({}, "bands is empty")
      .refuses<5>({0, 4}, "bands may have bits only")
      .refuses<5>({0, -1}, "bands may have bits only")
      .refuses<5>({3, 3}, "bands holds a band twice");
}

void check_edges_and_wavelets() {
  CALL(gradient, {"image", "op", "magnitude", "components"}, image, {}, zeros(), zeros(2))
      .refuses<1>({3}, "op.directions must be 2 or 4")
      .refuses<1>({4, {1, 0, 1}}, "op.spacing must be above 0")
      .refuses<3>(zeros(3), "components has 3 channels, but needs 2");
  CALL(standard_deviation, {"image", "out"}, image, room(1)).refuses<1>(room(0), "out has size 0");
  CALL(canny, {"image", "sigma", "radius", "op", "thresholds", "out"}, image, ones, near, {},
       given({1, 2}), zeros<u8>())
      .refuses<3>({4, {1, 1, no_number}}, "op.spacing must be finite")
      .refuses<4>(given({1}), "thresholds has size 1")
      .refuses<4>(given({2, 1}), "thresholds must be")
      .refuses<4>(given({1, no_number}), "thresholds must be");
  CALL(haar_split, {"image", "approximation", "details"}, image, zeros(1, 3, 4), zeros(3, 3, 4))
      .refuses<1>(zeros(), "approximation has shape (1, 6, 8), but needs (1, 3, 4)")
      .refuses<2>(zeros(7, 3, 4), "details has 7 channels, but needs 3");
  CALL(haar_merge, {"approximation", "details", "out"}, zeros(1, 3, 4), zeros(3, 3, 4), zeros())
      .refuses<1>(zeros<double>(3, 3, 4), "details has the wrong dtype")
      .refuses<2>(zeros<double>(), "out must have dtype f64 if the bands do");
}

void check_regions_and_scores() {
  CALL(erode, {"image", "out", "radius"}, image, zeros(), ones)
      .refuses<2>({0, 1, INFINITY}, "radius must be from 0");
  CALL(dilate, {"image", "out", "radius"}, image, zeros(), ones)
      .refuses<2>({1, 1, 1}, "radius must be 0 along z");
  CALL(fill_holes, {"mask", "out"}, mask, zeros<u8>())
      .refuses<0>(image, "mask has the wrong dtype");
  lk::fill_holes(mask, mask);
  CALL(label, {"mask", "connectivity", "out"}, mask, 1, zeros<std::int32_t>())
      .refuses<1>(0, "connectivity must be from 1 to 3")
      .refuses<2>(zeros<u8>(), "out has the wrong dtype");
  CALL(region_statistics, {"labels", "image", "out"}, mask, image, room(lk::RegionColumn::count))
      .refuses<0>(image, "labels has the wrong dtype")
      .refuses<2>(room(15), "out has size 15, which is no multiple of 14");
  CALL(overlap, {"a", "b", "label", "out"}, mask, image, 1, room(3))
      .refuses<2>(no_number, "label must be finite")
      .refuses<3>(room(2), "out has size 2, but needs shape (1, 3)");
  CALL(hausdorff, {"a", "b", "percentile", "spacing", "out"}, mask, mask, 95, ones, room(1))
      .refuses<2>(101, "percentile must be from 0 to 100")
      .refuses<4>(room(2), "out has size 2");
}

void check_distances_and_intensities() {
  CALL(distance_transform, {"mask", "spacing", "out"}, mask, ones, zeros())
      .refuses<0>(image, "mask has the wrong dtype")
      .refuses<1>({0, 1, 1e13}, "the ratio of two spacings must be from 1")
      .refuses<2>(zeros<double>(), "out has the wrong dtype");
  CALL(moments, {"image", "mask", "pixels", "means", "remainders", "deviations"}, image, mask,
       room(1), room(1), room(1), room(1))
      .refuses<3>(room(2), "means has size 2");
  CALL(percentiles, {"image", "mask", "percents", "out"}, image, mask, given({1, 99}), room(2))
      .refuses<2>(given({1, no_number}), "percents must be from 0 to 100")
      .refuses<3>(room(3), "out has size 3, but needs shape (1, 2)");
  CALL(rescale, {"image", "origins", "remainders", "units", "clip", "out"}, image, given({0}),
       given({0}), given({1}), true, zeros())
      .refuses<3>(given({1, 1}), "units has size 2")
      .refuses<5>(zeros<double>(), "out has the wrong dtype");
  CALL(copy, {"image", "out"}, image, zeros()).refuses<1>(zeros<u8>(), "out has the wrong dtype");
}

void check_clustering() {
  CALL(value_range, {"image", "mask", "out"}, image, mask, room(2))
      .refuses<2>(room(1), "out has size 1")
      .refuses<2>({reinterpret_cast<double*>(image.data), 2}, "out overlaps image");
  CALL(threshold, {"image", "mask", "thresholds", "out"}, image, mask, given({1}), zeros<u8>())
      .refuses<2>(given({no_number}), "thresholds holds NaN")
      .refuses<3>(mask, "out overlaps mask");
  CALL(otsu, {"image", "mask", "out"}, image, mask, room(1))
      .refuses<1>(image, "mask has the wrong dtype");
  CALL(wcss_curve, {"image", "mask", "out"}, image, mask, room(4))
      .refuses<2>(room(0), "out must be from 1 to 255")
      .refuses<2>(room(256), "out must be from 1 to 255");

  const lk::Clusters clusters{zeros<u8>(), room(4), room(3)};
  const lk::Iteration seeded{given({0.1, 0.6})};
  CALL(kmeans, {"image", "mask", "iteration", "out"}, zeros(2), mask, seeded, clusters)
      .refuses<0>(zeros(257), "image has 257 channels")
      .refuses<2>({}, "iteration.draws is empty")
      .refuses<2>({given({0.5})}, "iteration.draws has size 1")
      .refuses<2>({given({0.5, no_number})}, "iteration.draws must be from 0 to 1")
      .refuses<2>({seeded.draws, false, -1}, "iteration.max_iter must be")
      .refuses<2>({seeded.draws, false, 1, no_number}, "iteration.tol must be")
      .refuses<3>({{}, room(4), room(3)}, "out.labels has null data")
      .refuses<3>({zeros<u8>(), room(3), room(3)}, "out.centers has size 3")
      .refuses<3>({zeros<u8>(), room(0), room(3)}, "out.centers must be from 1 to 255")
      .refuses<3>({zeros<u8>(), room(4), room(2)}, "out.summary has size 2")
      .refuses<3>({zeros<u8>(), clusters.centers, {clusters.centers.data, 3}},
                  "out.summary overlaps out.centers");
  CALL(fuzzy_cmeans, {"image", "mask", "iteration", "fuzziness", "out"}, image, mask, {{}, true},
       {}, clusters)
      .refuses<3>({1}, "fuzziness.m must be above 1")
      .refuses<3>({21}, "fuzziness.m must be from 1 to 20")
      .refuses<3>({2, {0, 1, 32}}, "fuzziness.radius must be from 0 to 31")
      .refuses<4>({zeros<u8>(), table({1.0, no_number}), room(3)}, "centers must be finite");
  CALL(cluster_histogram, {"values", "weights", "iteration", "fuzziness", "centers", "summary"},
       given({1, 2}), given({3, 4}), {}, {}, room(2), room(3))
      .refuses<0>(given({2, 1}), "values must be finite and rise")
      .refuses<1>(given({1}), "weights has size 1")
      .refuses<1>(given({1, 0}), "weights must be finite and above 0")
      .refuses<3>(lk::Fuzziness{2, near}, "fuzziness.radius must be 0")
      .refuses<4>(room(0), "centers must be from 1 to 255");
  CALL(memberships, {"image", "mask", "centers", "fuzziness", "out"}, image, mask, given({0, 1}),
       {}, zeros(2))
      .refuses<2>(given({0}), "centers has size 1")
      .refuses<2>(given({0, no_number}), "centers holds NaN")
      .refuses<3>({no_number}, "fuzziness.m must be above 1")
      .refuses<4>(zeros(256), "channels of out must be from 1 to 255");
}

void check_texture() {
  const lk::Table<const double> bins = given({0, 1, 4});
  const lk::Pairing pairing{bins, 4, {{0, 0, 1}}};
  const lk::FeatureRequest request{{lk::Feature::contrast}};
  CALL(glcm, {"image", "mask", "pairing", "out"}, image, mask, pairing,
       table(std::vector<std::int64_t>(16)))
      .refuses<2>({{}, 4, {near}}, "pairing.bins has null data")
      .refuses<2>({given({0, 1}), 4, {near}}, "pairing.bins has size 2")
      .refuses<2>({given({no_number, 1, 4}), 4, {near}}, "the origin of the bins")
      .refuses<2>({given({0, -1, 4}), 4, {near}}, "the scale of the bins")
      .refuses<2>({given({0, 1, 5}), 4, {near}}, "the levels of the bins must be from 1 to 4")
      .refuses<2>({given({0, 1, 2.5}), 4, {near}}, "the levels of the bins must be whole")
      .refuses<2>({bins, 4097, {near}}, "pairing.levels must be from 1 to 4096")
      .refuses<2>({bins, 4, {}}, "pairing.offsets must be from 1 to 1024")
      .refuses<2>({bins, 4, {{0, 0, -2048}}}, "pairing.offsets reach beyond")
      .refuses<2>({bins, 4, {{1, 0, 0}}}, "pairing.offsets must be 0 along z")
      .refuses<2>({bins, 5, {near}}, "out has size 16, but needs shape (1, 1, 5, 5)");
  CALL(glcm_features, {"image", "mask", "pairing", "request", "out"}, image, mask, pairing, request,
       room(1))
      .refuses<3>({}, "request.features is empty")
      .refuses<3>({{lk::Feature{25}}}, "request.features is not a value")
      .refuses<3>({request.features, lk::Aggregate{-1}}, "request.aggregate is not a value")
      .refuses<4>(room(2), "out has size 2");

  lk::ChannelView sparse = zeros(1, height, 2 * width);
  sparse.shape.x = width;
  sparse.stride.x *= 2;
  CALL(glcm_maps, {"image", "mask", "pairing", "request", "radius", "border", "out"}, image, mask,
       pairing, request, near, mirror, zeros())
      .refuses<2>({bins, 257, {near}}, "pairing.levels must be from 1 to 256")
      .refuses<3>({request.features, lk::Aggregate::none}, "must be mean or merge")
      .refuses<4>({0, 1, 0}, "radius gives a window too small")
      .refuses<4>({0, 91, 91}, "the limit is 32768 pixels")
      .refuses<6>(zeros(2), "out has 2 channels")
      .refuses<6>(sparse, "out must have dense rows");
}

void check_radiomics() {
  const auto counts = [](Index size) { return table(std::vector<std::int64_t>(size)); };
  const lk::Table<const double> bins = given({0, 1, 4});
  CALL(bounding_box, {"labels", "label", "out"}, mask, 0, counts(lk::BoxColumn::count))
      .refuses<1>(-1, "label must be from 0")
      .refuses<1>(no_number, "label must be from 0")
      .refuses<2>(counts(6), "out has size 6");
  CALL(intensity_statistics, {"image", "mask", "out"}, image, mask,
       room(lk::StatisticColumn::count))
      .refuses<2>(room(18), "out has size 18");
  CALL(level_counts, {"image", "mask", "bins", "out"}, image, mask, bins, counts(4))
      .refuses<3>(counts(3), "the levels of the bins must be from 1 to 3");
  const lk::LevelRequest request{{lk::Family::ngtdm}};
  CALL(level_features, {"image", "mask", "shape_mask", "bins", "request", "out"}, image, mask, mask,
       bins, request, room(5))
      .refuses<0>(zeros(1, 1, lk::max_region_side + 1), "the longest side of image must be")
      .refuses<3>(given({0, 1, 4097}), "the levels of the bins must be from 1 to 4096")
      .refuses<4>({}, "request.families is empty")
      .refuses<4>({{lk::Family{7}}}, "request.families is not a value")
      .refuses<4>({request.families, lk::Slicing{3}}, "request.slicing is not a value")
      .refuses<5>(room(6), "out has size 6");
}

void check_shapes() {
  const auto patterns =
      table(std::vector<std::int64_t>(lk::cube_patterns * lk::PatternColumn::count));
  CALL(measure_shape, {"masks", "spacing", "enclose", "patterns", "out"}, mask, ones, true,
       patterns, room(lk::ShapeColumn::count))
      .refuses<0>(image, "masks has the wrong dtype")
      .refuses<0>(zeros<u8>(1, 1, lk::max_shape_side + 1), "the longest side of masks must be")
      .refuses<1>({0, 1, 0}, "spacing must be above 0")
      .refuses<3>({patterns.data, 256}, "patterns has size 256")
      .refuses<4>(room(2), "out has size 2");
  CALL(plane_diameters, {"masks", "spacing", "out"}, mask, ones, room(3))
      .refuses<1>({0, no_number, 1}, "spacing must be finite")
      .refuses<2>(room(2), "out has size 2");
  CALL(measure_mass, {"images", "masks", "out"}, image, mask, room(lk::MassColumn::count))
      .refuses<1>(zeros<u8>(1, 2, 2), "masks has shape")
      .refuses<2>(room(2), "out has size 2");
  CALL(autocorrelation, {"images", "masks", "spacing", "out"}, image, mask, ones, room(2))
      .refuses<0>(zeros(1, 1, lk::max_autocorrelation_side + 1), "the longest side of images")
      .refuses<3>(room(3), "out has size 3");
  CALL(sphere_peaks, {"images", "masks", "origin", "spacing", "radius", "out"}, image,
       zeros<u8>(1, 2, 2), near, ones, 2, room(lk::PeakColumn::count))
      .refuses<2>({0, -1, 0}, "origin must put masks within images")
      .refuses<2>({0, 0, width - 1}, "origin must put masks within images")
      .refuses<3>({0, 0, 1}, "spacing must be above 0")
      .refuses<4>(no_number, "radius must be 0 or more")
      .refuses<5>(room(3), "out has size 3");
}

void check_sampling() {
  const auto identity = given({1, 0, 0, 0, 1, 0});
  CALL(resample, {"images", "out", "mapping", "order", "fill"}, image, zeros(1, 3, 4), identity, 1,
       no_number)
      .refuses<0>(zeros<std::int32_t>(), "images has the wrong dtype")
      .refuses<1>(zeros<double>(), "out has the wrong dtype: it must be f32")
      .refuses<2>(given({1, 0, 0, 1}), "mapping has size 4")
      .refuses<2>(given({1, 0, no_number, 0, 1, 0}), "mapping must be finite")
      .refuses<2>(given({1, 1e10, 0, 0, 1, 0}), "mapping must span less than 2^30 voxels")
      .refuses<3>(2, "order must be 0, 1 or 3");
  CALL(resample, {"images", "out", "mapping", "order", "fill"}, mask, zeros<u8>(), identity, 0, 255)
      .refuses<1>(zeros(), "out has the wrong dtype: it must be u8")
      .refuses<4>(256, "fill must be a value of the dtype of out")
      .refuses<4>(0.5, "fill must be a value of the dtype of out")
      .refuses<4>(no_number, "fill must be a value of the dtype of out");
}

/// Random views into one buffer are refused exactly when they have a pixel in common.
void check_overlap_is_exact() {
  std::vector<u8> buffer(1000);
  std::mt19937 random(0);
  const auto pick = [&](Index least, Index most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  int overlapping = 0, interleaved = 0;
  for (int round = 0; round < 3000; ++round) {
    const Index rows = pick(1, 5), columns = pick(1, 5);
    lk::View views[2];
    std::set<std::byte*> bytes[2];
    for (int v = 0; v < 2; ++v) {
      views[v] = lk::view_of(&buffer[pick(490, 510)], rows, columns);
      views[v].stride = {0, pick(-40, 40), pick(-9, 9)};
      for (Index i = 0; i < rows * columns; ++i)
        bytes[v].insert(views[v].address(0, i / columns, i % columns));
    }
    const bool shared =
        std::ranges::any_of(bytes[0], [&](auto byte) { return bytes[1].contains(byte); });
    bool refused = false;
    try {
      lk::box_filter(views[0], views[1], {}, mirror);
    } catch (const std::invalid_argument&) {
      refused = true;
    }
    expect(refused == shared, "overlap in round " + std::to_string(round));
    if (shared) ++overlapping;
    else if (*bytes[0].begin() < *bytes[1].rbegin() && *bytes[1].begin() < *bytes[0].rbegin())
      ++interleaved;
  }
  expect(overlapping > 300 && interleaved > 300, "both kinds of pair occur");
}

}  // namespace

int main() {
  check_filters();
  check_band_pass();
  check_edges_and_wavelets();
  check_regions_and_scores();
  check_distances_and_intensities();
  check_clustering();
  check_texture();
  check_radiomics();
  check_shapes();
  check_sampling();
  check_overlap_is_exact();
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
