#include "texture/counts.cuh"

namespace lk::cuda {
namespace {

struct Request {
  const Feature* features;
  int count;
  StatisticSet needed;
  bool symmetric;
};

struct Most {
  __device__ double operator()(double a, double b) const { return greater(a, b); }
};

/// One block for each matrix. `all_marginals` is zero, with room for the counts of a, b, d and s.
__global__ void __launch_bounds__(block_threads, 1)
    describe_kernel(const i64* all_counts, int size, Index per_image, const double* bins,
                    Request request, i64* all_marginals, double* out) {
  using S = Statistic;
  const i64* const counts = all_counts + Index{blockIdx.x} * size * size;
  i64 *const by_a = all_marginals + Index{blockIdx.x} * 5 * size, *const by_b = by_a + size,
             *const by_d = by_b + size, *const by_s = by_d + size;
  double* const statistics = shared_memory<double>() + reduction_bytes / sizeof(double);
  const auto count_log = [](i64 count) {
    return count > 0 ? static_cast<double>(count) * log2(static_cast<double>(count)) : 0;
  };

  Sums own;
  double largest = 0;
  for (int cell = threadIdx.x; cell < size * size; cell += block_threads) {
    const i64 count = counts[cell];
    if (count == 0) continue;
    const int a = cell / size, b = cell % size;
    atomicAdd(atomic_word(by_a + a), count);
    atomicAdd(atomic_word(by_b + b), count);
    atomicAdd(atomic_word(by_d + std::abs(a - b)), count);
    atomicAdd(atomic_word(by_s + a + b), count);
    const double value = static_cast<double>(count);
    own = own + Sums{value, count_log(count), value * value};
    largest = greater(largest, value);
  }
  const Sums cells = block_reduce(own);
  largest = block_reduce(largest, Most{});
  const double total = cells.weight, levels = Quantizer::of({bins}, blockIdx.x / per_image).levels;

  // Each statistic is a short sum over one marginal, which one thread takes.
  const auto mean = [&](S statistic, double shift) {
    return marginal_sum(statistic, by_a, by_d, by_s, size, shift, levels) / total;
  };
  const auto entropy = [&](const i64* marginal, int length) {
    double sum = count_log(static_cast<i64>(total));
    for (int v = 0; v < length; ++v) sum -= count_log(marginal[v]);
    return sum / total;
  };
  const bool has_work = threadIdx.x < warp_size && total > 0;
  const double shift = has_work ? floor(mean(S::s, 0) / 2) : 0;
  const S statistic = static_cast<S>(threadIdx.x);
  if (has_work && request.needed.has(statistic)) {
    statistics[threadIdx.x] =
        threadIdx.x < mean_statistics ? mean(statistic, shift)
        : statistic == S::energy      ? cells.squares / (total * total)
        : statistic == S::maximum     ? largest / total
        : statistic == S::entropy     ? (count_log(static_cast<i64>(total)) - cells.value) / total
        : statistic == S::entropy_s   ? entropy(by_s, 2 * size)
                                      : entropy(statistic == S::entropy_d   ? by_d
                                                : statistic == S::entropy_a ? by_a
                                                                            : by_b,
                                                size);
  }
  __syncthreads();
  if (static_cast<int>(threadIdx.x) >= request.count) return;
  const auto get = [&](S wanted) { return statistics[static_cast<int>(wanted)]; };
  out[Index{blockIdx.x} * request.count + threadIdx.x] =
      total > 0 ? feature_value(request.features[threadIdx.x], request.symmetric, shift, get) : NAN;
}

void average_defined(const Context& context, const double* values, Index images, Index matrices,
                     Index features, double* out) {
  for_each_index(context, images * features, [=] __device__(Index slot) {
    double sum = 0, count = 0;
    for (Index m = 0; m < matrices; ++m) {
      const double value = values[(slot / features * matrices + m) * features + slot % features];
      if (value == value) {
        sum += value;
        ++count;
      }
    }
    out[slot] = count > 0 ? sum / count : NAN;
  });
}

}  // namespace

void glcm_features(const Context& context, const ConstView& image, const ConstView& mask,
                   const Pairing& pairing, const FeatureRequest& request, Table<double> out) {
  const bool merged = request.aggregate == Aggregate::merge,
             averaged = request.aggregate == Aggregate::mean;
  const Index matrices = merged ? 1 : std::ssize(pairing.offsets), size = pairing.levels,
              features = std::ssize(request.features);
  const Request wanted{upload(context, request.features), static_cast<int>(features),
                       StatisticSet(request.features, pairing.symmetric), pairing.symmetric};
  for_each_part(
      context, image.count, 2 * image.pixels() + 8 * matrices * (size * (size + 5) + features),
      [&](const Context& own, Index first, Index count) {
        const double* const bins = pairing.bins.data + first * BinsColumn::count;
        i64 *const counts = own.scratch<i64>(count * matrices * size * size),
                   *const marginals = own.scratch<i64>(count * matrices * 5 * size);
        double* const results = out.data + first * (out.size / image.count);
        double* const values =
            averaged ? own.scratch<double>(count * matrices * features) : results;
        count_pairs(own,
                    quantize(own, part_of(image, first, count), part_of(mask, first, count), bins),
                    pairing, merged, counts);
        fill_bytes(own, marginals, count * matrices * 5 * size);
        launch(own, describe_kernel,
               {count * matrices, block_threads,
                reduction_bytes + statistic_count * Index{sizeof(double)}},
               counts, static_cast<int>(size), matrices, bins, wanted, marginals, values);
        if (averaged) average_defined(own, values, count, matrices, features, results);
      });
}

}  // namespace lk::cuda
