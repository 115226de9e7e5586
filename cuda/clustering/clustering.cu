// The clustering entry points, which choose their routes as the CPU's do.
#include "clustering/gray.cuh"
#include "clustering/points.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

template <class T>
Table<T> rows_of(Table<T> table, Index images, Index first, Index count) {
  const Index row = table.size / images;
  return {table.data + first * row, count * row};
}

void label_by_thresholds(const Context& context, ConstView image, ConstView mask,
                         const double* all_centers, Index k, View labels) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const double value = read<double>(image.image(i), at), *const centers = all_centers + i * k;
    u8 label = 1;
    for (Index j = 1; j < k; ++j)
      if (centers[j] > centers[j - 1] && value > midpoint(centers[j - 1], centers[j])) ++label;
    labels.image(i).at<u8>(at.z, at.y, at.x) =
        is_finite(value) && is_inside(mask.image(i), at) ? label : 0;
  });
}

void cluster_part(const Context& context, const ConstView& image, const ConstView& mask,
                  const Iteration& iteration, const Fuzziness* fuzziness, Index k,
                  const Clusters& out) {
  const bool gray = image.channels == 1, spatial = fuzziness && fuzziness->radius != Extent{};
  if (gray && (!iteration.given_start || (fuzziness && !spatial))) {
    const Levels levels = find_levels(context, image, mask);
    if (!iteration.given_start)
      solve_levels(context, levels, image.count,
                   {k, nullptr, nullptr, out.centers.data, out.summary.data});
    if (fuzziness && !spatial) iterate_on_levels(context, levels, iteration, fuzziness->m, out);
    if (!spatial) return label_by_thresholds(context, image, mask, out.centers.data, k, out.labels);
  }

  const Points points = prepare_points(context, image, mask, out.centers);
  if (!gray && !iteration.given_start) {
    seed_centers(context, points, iteration.draws);
    if (fuzziness) iterate(context, points, Iteration{}, nullptr);
  }
  if (fuzziness) sort_centers(context, points);
  iterate(context, points, iteration, fuzziness);
  const View shares = spatial ? scratch_shares(context, points) : View{};
  if (spatial)
    write_memberships(context, points, *fuzziness, shares, scratch_shares(context, points));
  write_labels(context, points, shares, !fuzziness, out);
}

void cluster(const Context& context, const ConstView& image, const ConstView& mask,
             const Iteration& iteration, const Fuzziness* fuzziness, const Clusters& out) {
  const Index n = image.count, k = out.centers.size / (n * image.channels);
  const bool spatial = fuzziness && fuzziness->radius != Extent{};
  const Index sums = 128 * k * (image.channels + 1) * clamped<Index>(image.pixels() / 1024, 1, 256);
  const Index bytes = (image.channels == 1 ? gray_bytes(image, k) : 65536) + sums +
                      (spatial ? 48 * k * image.pixels() : 0);
  for_each_part(context, n, bytes, [&](const Context& own, Index first, Index count) {
    const Clusters part{part_of(out.labels, first, count), rows_of(out.centers, n, first, count),
                        rows_of(out.summary, n, first, count)};
    cluster_part(own, part_of(image, first, count), part_of(mask, first, count), iteration,
                 fuzziness, k, part);
  });
}

/// `wanted(first)` says where the results go, from image `first` on.
template <class Wanted>
void solve(const Context& context, const ConstView& image, const ConstView& mask, Index k,
           const Wanted& wanted) {
  for_each_part(context, image.count, gray_bytes(image, k),
                [&](const Context& own, Index first, Index count) {
                  solve_levels(
                      own,
                      find_levels(own, part_of(image, first, count), part_of(mask, first, count)),
                      count, wanted(first));
                });
}

}  // namespace

void otsu(const Context& context, const ConstView& image, const ConstView& mask,
          Table<double> out) {
  solve(context, image, mask, 2, [&](Index first) { return Optimum{2, out.data + first}; });
}

void wcss_curve(const Context& context, const ConstView& image, const ConstView& mask,
                Table<double> out) {
  const Index k = out.size / image.count;
  solve(context, image, mask, k,
        [&](Index first) { return Optimum{k, nullptr, out.data + first * k}; });
}

void kmeans(const Context& context, const ConstChannelView& image, const ConstView& mask,
            const Iteration& iteration, const Clusters& out) {
  cluster(context, image, mask, iteration, nullptr, out);
}

void fuzzy_cmeans(const Context& context, const ConstChannelView& image, const ConstView& mask,
                  const Iteration& iteration, const Fuzziness& fuzziness, const Clusters& out) {
  cluster(context, image, mask, iteration, &fuzziness, out);
}

void memberships(const Context& context, const ConstChannelView& image, const ConstView& mask,
                 Table<const double> centers, const Fuzziness& fuzziness, const ChannelView& out) {
  const Table<double> copy{context.scratch<double>(centers.size), centers.size};
  for_each_index(context, centers.size, [=] __device__(Index i) { copy[i] = centers[i]; });
  const Points points = prepare_points(context, image, mask, copy);
  sort_centers(context, points);
  write_memberships(context, points, fuzziness, out,
                    fuzziness.radius == Extent{} ? View{} : scratch_shares(context, points));
}

}  // namespace lk::cuda
