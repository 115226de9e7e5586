// Frames, memberships and labels.
#include "clustering/points.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

/// One block for each image.
__global__ void __launch_bounds__(block_threads, 1) prepare_kernel(Points points) {
  const Index i = blockIdx.x;
  u32 found = 0;
  for (Index pixel = threadIdx.x; !found && pixel < points.image.pixels(); pixel += block_threads)
    found = points.takes_part(i, position_of(pixel, points.image.shape));
  found = block_reduce(found);
  if (threadIdx.x > 0) return;
  double low = 0, high = 0;
  for (int c = 0; c < points.channels; ++c) {
    const Bounds range = points.range(i, c);
    if (range.high / 2 - range.low / 2 > high / 2 - low / 2) {
      low = range.low;
      high = range.high;
    }
  }
  const double scale = unit_scale(low, high);
  points.progress[i] = {scale, high * scale - low * scale, 0, found ? points.k : 0, !found};
}

__global__ void __launch_bounds__(block_threads, 1)
    label_kernel(Points points, Stretches stretches, ConstView shares, View labels,
                 double* inertias) {
  const Index i = stretches.image();
  const int used = points.progress[i].used;
  double inertia = 0;
  for (Index pixel = stretches.begin() + threadIdx.x; pixel < stretches.end();
       pixel += block_threads) {
    const Extent at = position_of(pixel, labels.shape);
    Located best{0, -1};
    if (shares) {
      for (int j = 0; j < used; ++j)
        best = FirstLeast{}(best, {-read<double>(shares.image(i).channel(j), at), j});
    } else if (points.takes_part(i, at)) {
      best = points.nearest(i, at, used);
      inertia += best.value;
    }
    labels.image(i).at<u8>(at.z, at.y, at.x) = static_cast<u8>(best.where + 1);
  }
  inertia = block_reduce(inertia);
  if (threadIdx.x == 0) inertias[blockIdx.x] = inertia;
}

void write_own_memberships(const Context& context, Points points, double m, View out) {
  for_each_pixel(context, out, [=] __device__(Index i, Extent at) {
    const int used = points.takes_part(i, at) ? points.progress[i].used : 0;
    const double least = points.nearest(i, at, used).value;
    const auto share = [&](int j) {
      return closeness(points.distance(i, at, points.center(i, j)), least, m);
    };
    double total = 0;
    for (int j = 0; j < used; ++j) total += share(j);
    for (int j = 0; j < points.k; ++j)
      write(out.image(i).channel(j), at, j < used ? share(j) / total : 0);
  });
}

void weigh_by_support(const Context& context, View shares, ConstView support) {
  for_each_pixel(context, shares, [=] __device__(Index i, Extent at) {
    const auto product = [&](Index j) {
      return read<double>(shares.image(i).channel(j), at) *
             read<double>(support.image(i).channel(j), at);
    };
    double total = 0;
    for (Index j = 0; j < shares.channels; ++j) total += product(j);
    for (Index j = 0; total > 0 && j < shares.channels; ++j)
      write(shares.image(i).channel(j), at, product(j) / total);
  });
}

/// The channels of dense images as a batch of their own.
View as_images(View dense) {
  dense.count *= dense.channels;
  dense.channels = 1;
  dense.image_stride = dense.channel_stride;
  return dense;
}

}  // namespace

Points prepare_points(const Context& context, const ConstView& image, const ConstView& mask,
                      Table<double> centers) {
  const Index count = image.count, channels = image.channels;
  const Index per_channel = count * BoundsColumn::count;
  double* const ranges = context.scratch<double>(channels * per_channel);
  for (Index c = 0; c < channels; ++c)
    value_range(context, image.channel(c), mask, {ranges + c * per_channel, per_channel});
  const Points points{image,
                      mask,
                      static_cast<int>(centers.size / (count * channels)),
                      static_cast<int>(channels),
                      centers.data,
                      ranges,
                      context.scratch<Progress>(count)};
  launch(context, prepare_kernel, {count, block_threads, reduction_bytes}, points);
  return points;
}

void sort_centers(const Context& context, const Points& points) {
  for_each_index(context, points.image.count, [=] __device__(Index i) {
    points.progress[i].used =
        sort_distinct(points.center(i, 0), points.progress[i].used, points.k, points.channels);
  });
}

void write_memberships(const Context& context, const Points& points, const Fuzziness& fuzziness,
                       const View& out, const View& support) {
  write_own_memberships(context, points, fuzziness.m, out);
  if (fuzziness.radius == Extent{}) return;
  box_filter(context, as_images(out), as_images(support), fuzziness.radius, Border::mirror);
  weigh_by_support(context, out, support);
}

void write_labels(const Context& context, const Points& points, const ConstView& shares,
                  bool with_inertia, const Clusters& out) {
  const Stretches stretches(points.image, 2048);
  double *const inertias = context.scratch<double>(stretches.count), *const summary =
                                                                         out.summary.data;
  launch(context, label_kernel, {stretches.count, block_threads, reduction_bytes}, points,
         stretches, shares, out.labels, inertias);
  for_each_index(context, points.image.count, [=] __device__(Index i) {
    const Progress progress = points.progress[i];
    double inertia = 0;
    for (Index p = 0; with_inertia && p < stretches.per_image; ++p)
      inertia += inertias[i * stretches.per_image + p];
    ClusterSummary{inertia / progress.scale / progress.scale, progress.iterations,
                   progress.converged != 0}
        .write(summary, i);
  });
}

}  // namespace lk::cuda
