// The dynamic programme of the CPU kernel, with the ends of each round shared among the threads.
#include "clustering/gray.cuh"
#include "shared/clustering.hpp"

namespace lk::cuda {
namespace {

/// From this step up, a search is long enough for a whole warp.
constexpr Index least_step_for_warp = 16;

struct Workspace {
  Sums* moments;  ///< capacity + 1 for each image, as are the rows of the others
  double* costs;  ///< two rows
  u32* starts;    ///< a row for each class after the first
};

struct Solver {
  /// Running sums that start at the middle level, so that a far outlier cannot swamp the others.
  __device__ void accumulate() const {
    const Index middle = n / 2;
    const double scale = unit_scale(values[0], values[n - 1]), origin = values[middle] * scale;
    if (threadIdx.x == 0) moments[middle] = {};
    for (int side = -1; side <= 1; side += 2) {
      const Index count = side < 0 ? middle : n - middle;
      Sums total;
      for (Index start = 0; start < count; start += block_threads) {
        const Index away = start + threadIdx.x,
                    level = side < 0 ? middle - 1 - away : middle + away;
        Sums own;
        if (away < count) {
          const double value = values[level] * scale - origin, weight = side * weights[level];
          own = {weight, weight * value, weight * value * value};
        }
        const Sums before = block_scan(own, total);
        if (away < count) moments[side > 0 ? level + 1 : level] = before + own;
      }
    }
    __syncthreads();
  }

  __device__ double cost(Index begin, Index end) const {
    const Sums a = moments[begin], b = moments[end];
    return end - begin == 1
               ? 0
               : scatter(b.weight - a.weight, b.value - a.value, b.squares - a.squares);
  }

  /// The best of the starts `first`, `first + stride`... up to `last` for the class that ends at
  /// `end`.
  __device__ Located search(const double* before, Index first, Index last, Index stride,
                            Index end) const {
    Located best{HUGE_VAL, first};
    for (Index begin = first; begin <= lesser(last, end - 1); begin += stride)
      best = FirstLeast{}(best, {before[begin] + cost(begin, end), begin});
    return best;
  }

  __device__ void add_class(Index classes, bool only_whole) const {
    const double* const before = costs + (classes - 1) % 2 * pitch;
    double* const after = costs + classes % 2 * pitch;
    u32* const own = starts + (classes - 2) * pitch;
    const Located whole = block_reduce(
        search(before, classes - 1 + threadIdx.x, n - 1, block_threads, n), FirstLeast{});
    if (threadIdx.x == 0) own[n] = static_cast<u32>(whole.where);
    __syncthreads();

    const Index count = only_whole ? 0 : n - classes;
    Index step = 1;
    while (2 * step <= count) step *= 2;
    for (; step > 0; step /= 2) {
      const int team = step >= least_step_for_warp ? warp_size : 1, member = threadIdx.x % team;
      for (Index back = step + 2 * step * (threadIdx.x / team); back <= count;
           back += 2 * step * (block_threads / team)) {
        const Index end = n - back, first = back + step <= count ? own[end - step] : classes - 1;
        Located best = search(before, first + member, own[end + step], team, end);
        if (team > 1) best = warp_reduce(best, FirstLeast{});
        if (member == 0) {
          after[end] = best.value;
          own[end] = static_cast<u32>(best.where);
        }
      }
      __syncthreads();
    }
  }

  /// The inertia of the best `classes` classes. Calls `note(class, centre)` for each.
  template <class Note>
  __device__ double describe(Index classes, const Note& note) const {
    double inertia = 0;
    for (Index c = classes - 1, end = n; c >= 0; --c) {
      const Index begin = c > 0 ? starts[(c - 1) * pitch + end] : 0;
      const auto about = [&](double centre) {
        Sums own;
        for (Index i = begin + threadIdx.x; i < end; i += block_threads) {
          const double offset = values[i] - centre;
          own = own + Sums{weights[i], weights[i] * offset, weights[i] * offset * offset};
        }
        return block_reduce(own);
      };
      const double member = values[(begin + end) / 2];
      const Sums sums = about(member);
      const double centre = member + sums.value / sums.weight;
      inertia += about(centre).squares;
      if (threadIdx.x == 0) note(c, centre);
      end = begin;
    }
    return inertia;
  }

  Index n, pitch;
  const double *values, *weights;
  Sums* moments;
  double* costs;
  u32* starts;
};

__global__ void __launch_bounds__(block_threads, 1)
    solve_levels_kernel(Levels levels, Workspace workspace, Optimum out) {
  const Index i = blockIdx.x, pitch = levels.capacity + 1, k = out.k;
  const Solver solver{levels.sizes[i],
                      pitch,
                      levels.values + i * levels.capacity,
                      levels.weights + i * levels.capacity,
                      workspace.moments + i * pitch,
                      workspace.costs + 2 * i * pitch,
                      workspace.starts + i * (k - 1) * pitch};
  const Index classes = lesser(k, solver.n);
  if (classes > 1) {
    solver.accumulate();
    for (Index end = 1 + threadIdx.x; end <= solver.n; end += block_threads)
      solver.costs[pitch + end] = solver.cost(0, end);
    __syncthreads();
    for (Index c = 2; c <= classes; ++c) solver.add_class(c, c == classes);
  }

  const bool first = threadIdx.x == 0;
  if (first && out.thresholds)
    out.thresholds[i] =
        classes == 0 ? 0 : solver.values[classes == 1 ? 0 : solver.starts[solver.n] - 1];
  for (Index c = 1; out.wcss && c <= k; ++c) {
    const double inertia = solver.describe(lesser(c, classes), [](Index, double) {});
    if (first) out.wcss[i * k + c - 1] = inertia;
  }
  if (!out.centers) return;
  double* const centers = out.centers + i * k;
  const double inertia =
      solver.describe(classes, [&](Index c, double centre) { centers[c] = centre; });
  if (!first) return;
  for (Index c = classes; c < k; ++c) centers[c] = c > 0 ? centers[c - 1] : 0;
  ClusterSummary{inertia, 0, true}.write(out.summary, i);
}

}  // namespace

void solve_levels(const Context& context, const Levels& levels, Index count, const Optimum& out) {
  const Index row = count * (levels.capacity + 1);
  const Workspace workspace{context.scratch<Sums>(row), context.scratch<double>(2 * row),
                            context.scratch<u32>(greater<Index>(out.k - 1, 1) * row)};
  launch(context, solve_levels_kernel, {count, block_threads, reduction_bytes}, levels, workspace,
         out);
}

}  // namespace lk::cuda
