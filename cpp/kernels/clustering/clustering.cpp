// The clustering entry points: each picks the cheapest exact route for its input.
#include "lesionkit/clustering.hpp"

#include "kernels/clustering/assignment.hpp"
#include "kernels/clustering/checks.hpp"
#include "kernels/clustering/iteration.hpp"
#include "kernels/clustering/partition.hpp"
#include "shared/tables.hpp"

namespace lk::LK_ISA {
namespace {

constexpr double cycles_per_pixel = 2;

struct Outcome {
  Centers centers;
  Progress progress{0, true};
  double inertia = 0;
};

Centers centers_of(const double* table, const Scene& scene, Index k) {
  const double* const first = table + scene.index * k * scene.image.channels;
  return {scene.image.channels, {first, first + k * scene.image.channels}};
}

Frame frame_of(const Levels& levels) {
  return Frame({{levels.values.front(), levels.values.back()}});
}

/// The optimum, and from there or from `given` plain FCM if that is asked for.
Outcome settle_on_levels(const GraySolution& solution, const Centers& given,
                         const Iteration& iteration, const Fuzziness* fuzziness) {
  Outcome outcome{{1, solution.partitions[0].centers}, {0, true}, solution.partitions[0].inertia};
  if (!fuzziness || solution.levels.size() == 0) return outcome;
  if (iteration.given_start) outcome.centers = given;
  outcome.centers.sort_distinct();
  if (fuzziness->radius != Extent{}) return outcome;
  const Frame frame = frame_of(solution.levels);
  outcome.progress = run_fuzzy(Points<double>(solution.levels, frame), frame, iteration,
                               fuzziness->m, outcome.centers);
  outcome.centers.sort_distinct();
  return outcome;
}

/// Grey levels: everything but spatial FCM runs on the histogram.
Outcome cluster_levels(const Scene& scene, Index k, const Iteration& iteration,
                       const Fuzziness* fuzziness, const Clusters& out) {
  const ConstView image = scene.image.image(scene.index);
  const OrderedMask mask(scene.mask.image(scene.index), image);
  const GraySolution solution = solve_gray(image, mask, k, k);
  Outcome outcome =
      settle_on_levels(solution, centers_of(out.centers.data, scene, k), iteration, fuzziness);
  if (fuzziness && fuzziness->radius != Extent{} && solution.levels.size() > 0) {
    const Frame frame = frame_of(solution.levels);
    outcome.progress = run_spatial_fuzzy(scene, frame, iteration, *fuzziness, outcome.centers);
    outcome.centers.sort_distinct();
    label_by_membership(scene, frame, outcome.centers, *fuzziness, out.labels);
  } else {
    label_by_thresholds(image, mask, outcome.centers.values, out.labels.image(scene.index));
  }
  return outcome;
}

void report(const Outcome& outcome, bool is_fuzzy, Index k, double* centers, double* summary) {
  const Index found = outcome.centers.count(), channels = outcome.centers.channels;
  for (Index j = 0; j < k; ++j)
    for (Index c = 0; c < channels; ++c)
      centers[j * channels + c] = found > 0 ? outcome.centers[lesser(j, found - 1)][c] : 0;
  const Progress progress = outcome.progress;
  ClusterSummary{is_fuzzy ? 0 : outcome.inertia, progress.iterations, progress.converged}.write(
      summary, 0);
}

template <class T>
Outcome cluster_points(const Scene& scene, Index k, const Iteration& iteration,
                       const Fuzziness* fuzziness, const Clusters& out) {
  const Frame frame = Frame::of(scene.image, scene.index, scene.mask);
  const Points<T> points(scene.image, scene.index, scene.mask, frame);
  const bool spatial = fuzziness && fuzziness->radius != Extent{};
  Outcome outcome{{points.channels(), std::vector<double>(points.channels())}};
  Centers& centers = outcome.centers;
  if (points.size() > 0) {
    centers = iteration.given_start ? centers_of(out.centers.data, scene, k)
                                    : seed_centers(points, frame, k, iteration.draws);
    if (!fuzziness) outcome.progress = run_lloyd(points, frame, iteration, centers);
    else if (!iteration.given_start) run_lloyd(points, frame, Iteration{}, centers);
    centers.sort_distinct();
    if (spatial) outcome.progress = run_spatial_fuzzy(scene, frame, iteration, *fuzziness, centers);
    else if (fuzziness)
      outcome.progress = run_fuzzy(points, frame, iteration, fuzziness->m, centers);
    centers.sort_distinct();
  }
  if (spatial) label_by_membership(scene, frame, centers, *fuzziness, out.labels);
  else outcome.inertia = label_by_distance(scene, frame, centers, out.labels);
  return outcome;
}

void cluster(const ConstChannelView& image, const ConstView& mask, const Iteration& iteration,
             const Fuzziness* fuzziness, const Clusters& out) {
  const Index channels = image.channels, k = out.centers.size / (image.count * channels);
  const bool on_levels = channels == 1 && (fuzziness || !iteration.given_start);
  const auto run = on_levels                   ? cluster_levels
                   : image.dtype == DType::f64 ? cluster_points<double>
                                               : cluster_points<float>;
  for_each_image(image, cycles_per_pixel * (on_levels ? 1 : 20), [&](Index i) {
    report(run({image, mask, i}, k, iteration, fuzziness, out), fuzziness, k,
           &out.centers[i * k * channels], &out.summary[i * SummaryColumn::count]);
  });
}

}  // namespace

void otsu(const ConstView& image, const ConstView& mask, Table<double> out) {
  check_pixels(image, mask).table("out", out, {image.count});

  for_each_image(image, cycles_per_pixel, [&](Index i) {
    const OrderedMask inside(mask.image(i), image);
    const auto [levels, partitions] = solve_gray(image.image(i), inside, 2, 2);
    out[i] = levels.size() > 0 ? levels.values[partitions[0].ends[0] - 1] : 0;
  });
}

void wcss_curve(const ConstView& image, const ConstView& mask, Table<double> out) {
  const Index max_k = check_pixels(image, mask).open_table("out", out, {image.count});
  require_between("the number of columns of out", max_k, 1, max_classes);

  for_each_image(image, cycles_per_pixel, [&](Index i) {
    const OrderedMask inside(mask.image(i), image);
    const GraySolution solution = solve_gray(image.image(i), inside, 1, max_k);
    for (Index k = 0; k < max_k; ++k) out[i * max_k + k] = solution.partitions[k].inertia;
  });
}

void kmeans(const ConstChannelView& image, const ConstView& mask, const Iteration& iteration,
            const Clusters& out) {
  check_clusters(image, mask, iteration, out);
  cluster(image, mask, iteration, nullptr, out);
}

void fuzzy_cmeans(const ConstChannelView& image, const ConstView& mask, const Iteration& iteration,
                  const Fuzziness& fuzziness, const Clusters& out) {
  check_fuzziness(check_clusters(image, mask, iteration, out), fuzziness);
  cluster(image, mask, iteration, &fuzziness, out);
}

void cluster_histogram(Table<const double> values, Table<const double> weights,
                       const Iteration& iteration, std::optional<Fuzziness> fuzziness,
                       Table<double> centers, Table<double> summary) {
  Checks check;
  require_between("the number of values", values.size, 1, max_image_pixels);
  check.table("values", values, {values.size});
  check.table("weights", weights, {values.size});
  for (Index i = 0; i < values.size; ++i) {
    require(std::isfinite(values[i]) && (i == 0 || values[i] >= values[i - 1]), "values",
            "must be finite and rise");
    require(std::isfinite(weights[i]) && weights[i] > 0, "weights", "must be finite and above 0");
  }
  require_between("the number of centers", centers.size, 1, max_classes);
  check.table("centers", centers, {centers.size});
  check.table("summary", summary, {SummaryColumn::count});
  check_iteration(iteration, centers);
  if (fuzziness) {
    check_exponent(fuzziness->m);
    require(fuzziness->radius == Extent{}, "fuzziness.radius", "must be 0 for a histogram");
  }

  GraySolution solution{
      {{values.data, values.data + values.size}, {weights.data, weights.data + weights.size}}, {}};
  solution.partitions = best_partitions(solution.levels, centers.size, centers.size);
  const Centers given{1, {centers.data, centers.data + centers.size}};
  report(settle_on_levels(solution, given, iteration, fuzziness ? &*fuzziness : nullptr),
         fuzziness.has_value(), centers.size, centers.data, summary.data);
}

void memberships(const ConstChannelView& image, const ConstView& mask, Table<const double> centers,
                 const Fuzziness& fuzziness, const ChannelView& out) {
  Checks check = check_pixels(image, mask, max_cluster_channels);
  check_fuzziness(check, fuzziness);
  check.output("out", out, {DType::f32, real_dtype(image.dtype)}, {.channels = out.channels});
  require_between("the number of channels of out", out.channels, 1, max_classes);
  check.table("centers", centers, {image.count, out.channels, image.channels});
  for (Index i = 0; i < centers.size; ++i) require(!std::isnan(centers[i]), "centers", "holds NaN");

  for_each_image(image, cycles_per_pixel, [&](Index i) {
    const Scene scene{image, mask, i};
    Centers distinct = centers_of(centers.data, scene, out.channels);
    distinct.sort_distinct();
    write_memberships(scene, Frame::of(image, i, mask), distinct, fuzziness, out);
  });
}

}  // namespace lk::LK_ISA
