// One thread for each window. It lists the window's pairs, sums their terms, and sorts the list to
// get counts, so that no thread needs a matrix of its own.
#include "texture/counts.cuh"

namespace lk::cuda {
namespace {

constexpr int map_threads = 64;
/// When the lists do not fit shared memory, they get this much global memory.
constexpr Index list_budget = Index{256} << 20;

struct MapPlan {
  ConstView levels;
  View out;
  Extent window;
  const Extent* offsets;
  const Feature* features;
  const double* bins;
  int offset_count, group_size;
  StatisticSet needed;
  bool symmetric;
  Index list_length;
  u16* lists;  ///< null if they are in shared memory
};

/// One thread's list. The entries of a block's threads are interleaved.
struct List {
  __device__ u16& operator[](int i) const { return first[i * map_threads]; }
  __device__ void push(int value) { (*this)[size++] = static_cast<u16>(value); }

  /// Calls `body(value, count)` for each distinct value.
  template <class Body>
  __device__ void for_each_run(const Body& body) const {
    int gap = 1;
    while (gap < size / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {  // Shell's sort
      for (int i = gap; i < size; ++i) {
        const u16 value = (*this)[i];
        int j = i;
        for (; j >= gap && (*this)[j - gap] > value; j -= gap) (*this)[j] = (*this)[j - gap];
        (*this)[j] = value;
      }
    }
    for (int begin = 0, i = 1; i <= size; ++i)
      if (i == size || (*this)[i] != (*this)[begin]) {
        body((*this)[begin], i - begin);
        begin = i;
      }
  }

  u16* first;
  int size = 0;
};

/// Calls `body(a, b)` for each pair of a group of offsets in the window whose corner is `corner`.
template <class Body>
__device__ __forceinline__ void for_each_pair(const MapPlan& plan, const u16* corner,
                                              int first_offset, const Body& body) {
  const Index row = plan.levels.shape.x, plane = row * plan.levels.shape.y;
  for (int o = first_offset; o < first_offset + plan.group_size; ++o) {
    const Extent d = plan.offsets[o], n = plan.window;
    const Index apart = d.z * plane + d.y * row + d.x;
    const int width = static_cast<int>(n.x - std::abs(d.x));
    for (Index z = greater<Index>(-d.z, 0); z < lesser(n.z, n.z - d.z); ++z) {
      for (Index y = greater<Index>(-d.y, 0); y < lesser(n.y, n.y - d.y); ++y) {
        const u16* const line = corner + z * plane + y * row + greater<Index>(-d.x, 0);
        for (int x = 0; x < width; ++x) {
          const int a = line[x], b = line[x + apart];
          if ((a | b) != no_level) body(a, b);
        }
      }
    }
  }
}

/// Fills `statistics`, whose entries lie `map_threads` apart. False if the window has no pair.
__device__ bool describe_window(const MapPlan& plan, const u16* corner, int first_offset,
                                double levels, u16* room, double* statistics) {
  using S = Statistic;
  const auto put = [&](S statistic, double value) {
    statistics[static_cast<int>(statistic) * map_threads] = value;
  };
  // Listing a pair as its lesser and greater level folds a symmetric matrix onto its upper half.
  List cells{room};
  for_each_pair(plan, corner, first_offset, [&](int a, int b) {
    cells.push(plan.symmetric ? lesser(a, b) << 8 | greater(a, b) : a << 8 | b);
  });
  if (cells.size == 0) return false;

  for (int s = 0; s < mean_statistics; ++s) {
    if (!plan.needed.has(static_cast<S>(s))) continue;
    double sum = 0;
    for (int i = 0; i < cells.size; ++i) {
      const int a = cells[i] >> 8, b = cells[i] & 255;
      // Floats hold every whole term exactly except the third and fourth powers.
      sum += static_cast<S>(s) == S::s3 || static_cast<S>(s) == S::s4
                 ? pair_term<double>(static_cast<S>(s), a, b, levels)
                 : pair_term(static_cast<S>(s), static_cast<float>(a), static_cast<float>(b),
                             static_cast<float>(levels));
    }
    put(static_cast<S>(s), sum / cells.size);
  }

  if (plan.needed.has(S::entropy) || plan.needed.has(S::energy) || plan.needed.has(S::maximum)) {
    const double total = plan.symmetric ? 2.0 * cells.size : cells.size;
    double energy = 0, entropy = 0, maximum = 0;
    cells.for_each_run([&](int cell, int count) {
      const bool diagonal = cell >> 8 == (cell & 255);
      const double p = (plan.symmetric && diagonal ? 2 * count : count) / total,
                   copies = plan.symmetric && !diagonal ? 2 : 1;
      energy += copies * p * p;
      entropy -= copies * p * log2(p);
      maximum = greater(maximum, p);
    });
    put(S::energy, energy);
    put(S::entropy, entropy);
    put(S::maximum, maximum);
  }
  for (int s = static_cast<int>(S::entropy_s); s < statistic_count; ++s) {
    const S kind = static_cast<S>(s);
    if (!plan.needed.has(kind)) continue;
    List values{room};
    for_each_pair(plan, corner, first_offset, [&](int a, int b) {
      values.push(kind == S::entropy_s   ? a + b
                  : kind == S::entropy_d ? std::abs(a - b)
                  : kind == S::entropy_a ? a
                                         : b);
      if (kind == S::entropy_a && plan.symmetric) values.push(b);
    });
    double entropy = 0;
    values.for_each_run(
        [&](int, int count) { entropy -= count * log2(static_cast<double>(count) / values.size); });
    put(kind, entropy / values.size);
  }
  return true;
}

__global__ void __launch_bounds__(map_threads, 1) maps_kernel(MapPlan plan) {
  double* const statistics = shared_memory<double>() + threadIdx.x;
  u16* const lists =
      plan.lists ? plan.lists + blockIdx.x * plan.list_length * map_threads
                 : reinterpret_cast<u16*>(shared_memory<double>() + statistic_count * map_threads);
  const Index pixels = plan.out.pixels();
  for (Index slot = Index{blockIdx.x} * map_threads + threadIdx.x; slot < plan.out.count * pixels;
       slot += Index{gridDim.x} * map_threads) {
    const Index i = slot / pixels;
    const Extent at = position_of(slot % pixels, plan.out.shape);
    const ConstView levels = plan.levels.image(i);
    const View out = plan.out.image(i);
    const auto result = [&](Index f) -> float& {
      return out.channel(f).at<float>(at.z, at.y, at.x);
    };
    const bool inside = levels.at<u16>(at.z + plan.window.z / 2, at.y + plan.window.y / 2,
                                       at.x + plan.window.x / 2) != no_level;
    int matrices = 0;
    for (int first = 0; inside && first < plan.offset_count; first += plan.group_size) {
      if (!describe_window(plan, &levels.at<u16>(at.z, at.y, at.x), first,
                           Quantizer::of({plan.bins}, i).levels, lists + threadIdx.x, statistics))
        continue;
      const auto get = [&](Statistic s) { return statistics[static_cast<int>(s) * map_threads]; };
      for (Index f = 0; f < plan.out.channels; ++f)
        result(f) = (matrices > 0 ? result(f) : 0) +
                    static_cast<float>(feature_value(plan.features[f], plan.symmetric, 0, get));
      ++matrices;
    }
    for (Index f = 0; f < plan.out.channels; ++f)
      result(f) = matrices > 0 ? result(f) / static_cast<float>(matrices) : NAN;
  }
}

}  // namespace

void glcm_maps(const Context& context, const ConstView& image, const ConstView& mask,
               const Pairing& pairing, const FeatureRequest& request, Extent radius, Border border,
               const ChannelView& out) {
  const int offsets = static_cast<int>(pairing.offsets.size()),
            group_size = request.aggregate == Aggregate::merge ? offsets : 1;
  const StatisticSet needed(request.features, pairing.symmetric);
  const Index list_length =
      group_size * volume(window_of(radius)) * (needed.has(Statistic::entropy_a) ? 2 : 1);
  const Index list_bytes = list_length * map_threads * sizeof(u16),
              fixed_bytes = statistic_count * map_threads * sizeof(double);
  const bool in_shared = fixed_bytes + list_bytes <= most_shared_bytes;
  const Index blocks =
      lesser(ceil_div(out.count * out.pixels(), map_threads),
             in_shared ? Index{1} << 30 : greater<Index>(list_budget / list_bytes, 1));
  const MapPlan plan{
      quantize(context, image, mask, pairing.bins.data, radius, border),
      out,
      window_of(radius),
      upload(context, pairing.offsets),
      upload(context, request.features),
      pairing.bins.data,
      offsets,
      group_size,
      needed,
      pairing.symmetric,
      list_length,
      in_shared ? nullptr : context.scratch<u16>(blocks * list_length * map_threads)};
  launch(context, maps_kernel, {blocks, map_threads, fixed_bytes + (in_shared ? list_bytes : 0)},
         plan);
}

}  // namespace lk::cuda
