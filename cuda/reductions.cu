// Numbers that describe a whole image. Each block reduces a stretch, and one thread joins an
// image's stretches in order.
#include "common/block.cuh"
#include "shared/moments.hpp"
#include "shared/tables.hpp"

namespace lk::cuda {
namespace {

constexpr Index stretch_length = 8192;

template <class Reducer>
__global__ void __launch_bounds__(block_threads, 1)
    reduce_kernel(Stretches stretches, Reducer reducer, typename Reducer::Part* parts) {
  const auto total = block_reduce(reducer.gather(stretches), typename Reducer::Join{});
  if (threadIdx.x == 0) parts[blockIdx.x] = total;
}

template <class Reducer>
void reduce(const Context& context, const ConstView& images, Reducer reducer) {
  const Stretches stretches(images, stretch_length);
  auto* const parts = context.scratch<typename Reducer::Part>(stretches.count);
  launch(context, reduce_kernel<Reducer>, {stretches.count, block_threads, reduction_bytes},
         stretches, reducer, parts);
  for_each_index(context, images.count, [=] __device__(Index i) {
    auto total = parts[i * stretches.per_image];
    for (Index p = 1; p < stretches.per_image; ++p)
      total = typename Reducer::Join{}(total, parts[i * stretches.per_image + p]);
    reducer.report(i, total);
  });
}

struct RangeReducer {
  struct Part {
    double low = HUGE_VAL, high = -HUGE_VAL;
  };
  struct Join {
    __device__ Part operator()(Part a, Part b) const {
      return {lesser(a.low, b.low), greater(a.high, b.high)};
    }
  };
  __device__ Part gather(const Stretches& stretches) const {
    Part part;
    stretches.for_each_sample(image, mask,
                              [&](double value) { part = Join{}(part, {value, value}); });
    return part;
  }
  __device__ void report(Index i, Part range) const {
    const bool empty = range.low > range.high;
    Bounds{empty ? 0 : range.low, empty ? 0 : range.high}.write(out.data, i);
  }

  ConstView image, mask;
  Table<double> out;
};

struct DeviationReducer {
  using Part = Spread;
  struct Join {
    __device__ Part operator()(Part a, Part b) const {
      a.absorb(b);
      return a;
    }
  };
  __device__ Part gather(const Stretches& stretches) const {
    Sums sums;
    double shift = 0;
    stretches.for_each_sample(image, {}, [&](double value) {
      if (sums.weight == 0) shift = value;
      sums = sums + Sums{1, value - shift, (value - shift) * (value - shift)};
    });
    return Spread::from_sums(sums.weight, shift, sums.value, sums.squares);
  }
  __device__ void report(Index i, Part spread) const { out[i] = spread.deviation(); }

  ConstView image;
  Table<double> out;
};

struct OverlapReducer {
  struct Part {
    u32 a = 0, b = 0, both = 0;
  };
  struct Join {
    __device__ Part operator()(Part p, Part q) const {
      return {p.a + q.a, p.b + q.b, p.both + q.both};
    }
  };
  __device__ Part gather(const Stretches& stretches) const {
    Part part;
    for (Index p = stretches.begin() + threadIdx.x; p < stretches.end(); p += block_threads) {
      const Extent at = position_of(p, a.shape);
      const auto inside = [&](const ConstView& masks) {
        return (read<double>(masks.image(stretches.image()), at) == label) == has_label;
      };
      const bool in_a = inside(a), in_b = inside(b);
      part = Join{}(part, {in_a, in_b, in_a && in_b});
    }
    return part;
  }
  __device__ void report(Index i, Part counts) const {
    double* const row = &out[i * OverlapColumn::count];
    row[OverlapColumn::first] = counts.a;
    row[OverlapColumn::second] = counts.b;
    row[OverlapColumn::both] = counts.both;
  }

  ConstView a, b;
  bool has_label;
  double label;
  Table<double> out;
};

}  // namespace

void value_range(const Context& context, const ConstView& image, const ConstView& mask,
                 Table<double> out) {
  reduce(context, image, RangeReducer{image, mask, out});
}

void standard_deviation(const Context& context, const ConstView& image, Table<double> out) {
  reduce(context, image, DeviationReducer{image, out});
}

void overlap(const Context& context, const ConstView& a, const ConstView& b,
             std::optional<double> label, Table<double> out) {
  reduce(context, a, OverlapReducer{a, b, label.has_value(), label.value_or(0), out});
}

}  // namespace lk::cuda
