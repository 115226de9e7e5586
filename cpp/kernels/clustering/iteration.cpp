#include "kernels/clustering/iteration.hpp"

#include <numeric>

#include "shared/clustering.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index blocks_per_task = 32;

template <class T>
Index points_in(const Points<T>& points, Index block) {
  return lesser(block_size, points.size() - block * block_size);
}

/// `add(first_block, last_block, sums)` over all the points.
template <class T, class Add>
ClassSums sum_blocks(const Points<T>& points, Index k, const Add& add) {
  const Index size = k * (points.channels() + 1), blocks = points.block_count();
  const int workers = workers_for(0.04 * sizeof(T) * static_cast<double>(size * points.size()));
  return sum_in_order(
      ceil_div(blocks, blocks_per_task), workers, size, [&](Index task, double* sums) {
        add(task * blocks_per_task, lesser((task + 1) * blocks_per_task, blocks), sums);
      });
}

/// The first point that lies farthest from its nearest centre, and its squared distance.
template <class T>
std::pair<Index, double> farthest_point(const Points<T>& points, const Classes<T>& classes) {
  alignas(cache_line) T index[block_size], distance[block_size];
  std::pair<Index, double> farthest{0, 0};
  for (Index b = 0; b < points.block_count(); ++b) {
    classes.nearest(points.block(b), points_in(points, b), index, distance);
    for (Index i = 0; i < points_in(points, b); ++i)
      if (distance[i] > farthest.second) farthest = {b * block_size + i, distance[i]};
  }
  return farthest;
}

}  // namespace

template <class T>
Centers seed_centers(const Points<T>& points, const Frame& frame, Index k,
                     Table<const double> draws) {
  const Index n = lesser(points.size(), seeding_samples), channels = points.channels();
  const Index trials = draws.size / k;
  const Rows<double> sample(channels, n);
  for (Index i = 0; i < n; ++i)
    for (Index c = 0; c < channels; ++c)
      sample[c][i] = points.at(sample_position(i, points.size()), c);

  // Every point is equally likely to be the first centre.
  std::vector<double> nearest(n, 1), cumulative(n), trial(n), best(n);
  Centers centers{channels, {}};
  for (Index j = 0; j < k; ++j) {
    std::partial_sum(nearest.begin(), nearest.end(), cumulative.begin());
    double least = std::numeric_limits<double>::infinity();
    Index chosen = 0;
    for (Index t = 0; t < (j == 0 ? 1 : trials); ++t) {
      const auto above =
          std::ranges::upper_bound(cumulative, draws[j * trials + t] * cumulative.back());
      const Index candidate = lesser<Index>(above - cumulative.begin(), n - 1);
      std::ranges::fill(trial, 0);
      for (Index c = 0; c < channels; ++c) {
        const double *const row = sample[c], coordinate = row[candidate];
        for (Index i = 0; i < n; ++i) trial[i] += (row[i] - coordinate) * (row[i] - coordinate);
      }
      if (j > 0)
        for (Index i = 0; i < n; ++i) trial[i] = lesser(trial[i], nearest[i]);
      const double potential = std::reduce(trial.begin(), trial.end());
      if (potential < least * (1 - 1e-9)) {
        least = potential;
        chosen = candidate;
        best.swap(trial);
      }
    }
    nearest.swap(best);
    for (Index c = 0; c < channels; ++c)
      centers.values.push_back(frame.outward(sample[c][chosen], c));
  }
  return centers;
}

template <class T>
Progress run_lloyd(const Points<T>& points, const Frame& frame, const Iteration& iteration,
                   Centers& centers) {
  const Index channels = points.channels();
  return iterate(iteration, frame, [&] {
    const Classes<T> classes(centers, frame);
    const ClassSums sums =
        sum_blocks(points, classes.count(), [&](Index b, Index end, double* part) {
          for (; b < end; ++b) classes.add_to_nearest(points.block(b), points_in(points, b), part);
        });
    double move = move_centers(sums, frame, centers);

    Centers kept{channels, {}};
    for (Index j = 0; j < classes.count(); ++j)
      if (sums[j * (channels + 1) + channels] > 0)
        kept.values.insert(kept.values.end(), centers[j], centers[j] + channels);
    while (kept.count() < classes.count()) {
      const auto [point, distance] = farthest_point(points, Classes<T>(kept, frame));
      if (distance <= least_founding_distance * frame.span * frame.span) break;
      for (Index c = 0; c < channels; ++c)
        kept.values.push_back(frame.outward(points.at(point, c), c));
      move = std::numeric_limits<double>::infinity();
    }
    centers = std::move(kept);
    return move;
  });
}

template <class T>
Progress run_fuzzy(const Points<T>& points, const Frame& frame, const Iteration& iteration,
                   double m, Centers& centers) {
  return iterate(iteration, frame, [&] {
    const Classes<T> classes(centers, frame);
    const ClassSums sums =
        sum_blocks(points, classes.count(), [&](Index b, Index end, double* part) {
          const Buffer<T> shares(classes.count() * block_size, Uninitialized{});
          for (; b < end; ++b) {
            const T *const block = points.block(b), *const weights =
                                                        block + points.channels() * block_size;
            classes.memberships(block, weights, points_in(points, b), m, shares.data());
            classes.add_by_shares(block, weights, shares.data(), points_in(points, b), m, part);
          }
        });
    return move_centers(sums, frame, centers);
  });
}

#define LK_INSTANTIATE(T)                                                                    \
  template Centers seed_centers(const Points<T>&, const Frame&, Index, Table<const double>); \
  template Progress run_lloyd(const Points<T>&, const Frame&, const Iteration&, Centers&);   \
  template Progress run_fuzzy(const Points<T>&, const Frame&, const Iteration&, double, Centers&);
LK_INSTANTIATE(float)
LK_INSTANTIATE(double)

}  // namespace lk::LK_ISA
