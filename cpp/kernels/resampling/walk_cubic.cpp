// The cubic spline along an oblique row. Each position sums short rows of four coefficients over
// y and z, as one small vector. The weights before that, and the sum over x after it, go by whole
// vectors of positions.
#include "kernels/resampling/spline.hpp"
#include "kernels/resampling/walk.hpp"

namespace lk::LK_ISA {
namespace {

/// The byte offsets of the four planes or rows that a position draws on. The voxel below may be
/// -1, and each has two entries: for its centre, where the last tap must not bring in NaN, and for
/// the positions past it.
class TapTable {
 public:
  TapTable(Index length, Index stride, int order) : entries_(2 * (length + 1)) {
    for (Index entry = 0; entry < std::ssize(entries_); ++entry) {
      const Index below = entry / 2 - 1, last_tap = 2 + entry % 2;
      for (Index tap = 0; tap < 4; ++tap) {
        const Index voxel = order == 0 ? below : below - 1 + lesser(tap, last_tap);
        entries_[entry][tap] = border_source(voxel, length, Border::mirror) * stride;
      }
    }
  }

  static LK_INLINE u32 entry(Place place) {
    return 2 * static_cast<u32>(place.below + 1) + (place.is_central() ? 0 : 1);
  }

  const std::array<Index, 4>& operator[](u32 entry) const { return entries_[entry]; }

 private:
  std::vector<std::array<Index, 4>> entries_;
};

template <class W>
struct AxisTaps {
  alignas(cache_line) WalkRow<u32> entries;
  alignas(cache_line) WalkRow<W> weights[4];
};

template <class W>
void locate(const Walk& walk, int axis, int order, AxisTaps<W>* __restrict taps) {
  const Track& track = along(walk.tracks, axis);
  const auto last = static_cast<i32>(along(walk.source.shape, axis) - 1);
  const Index count = round_up(walk.end - walk.begin, walk_step);
  for (Index i = 0; i < count; ++i) {
    Place place = track.place(walk.begin + i);
    place.below = clamped(place.below, -1, last);
    taps->entries[i] = TapTable::entry(place);
    const std::array<W, 4> weights = spline_weights(place.past<W>(place.below));
    unrolled<4>([&](int tap) LK_LAMBDA { taps->weights[tap][i] = weights[tap]; });
  }
  if (order == 0)
    for (int tap = 0; tap < 4; ++tap)
      std::fill_n(taps->weights[tap].data(), count, tap == 1 ? 1 : 0);
}

/// With `Depth` 1, z takes just the nearest plane.
template <class W, int Depth>
class CubicWalker {
 public:
  explicit CubicWalker(const Sampling& sampling)
      : map_(sampling.map),
        planes_(sampling.source.shape.z, sampling.source.stride.z, map_.z.order),
        rows_(sampling.source.shape.y, sampling.source.stride.y, map_.y.order) {}

  void operator()(const Walk& walk) const {
    AxisTaps<W> taps[3];
    for (int axis = 0; axis < 3; ++axis) locate(walk, axis, along(map_, axis).order, &taps[axis]);
    alignas(cache_line) WalkRow<std::array<W, 4>> columns;
    const Index count = walk.end - walk.begin;
    for (Index i = 0; i < count; ++i)
      sum_columns(walk.source.data, walk.ahead, taps, i, columns[i].data());

    W* __restrict const out = reinterpret_cast<W*>(walk.out) + walk.begin;
    for (Index i = 0; i < count; ++i) {
      const auto term = [&](int tap) LK_LAMBDA {
        const W weight = taps[2].weights[tap][i], product = weight * columns[i][tap];
        return weight > 0 ? product : 0;
      };
      out[i] = (term(0) + term(1)) + (term(2) + term(3));
    }
  }

 private:
  LK_INLINE void sum_columns(const std::byte* coefficients, Index ahead, const AxisTaps<W>* taps,
                             Index i, W* columns) const {
    constexpr int width = lesser<int>(lanes<W>, 4);
    using Part = xsimd::make_sized_batch_t<W, width>;
    static_assert(Spline::margin >= 2);
    const Index first_column = Index{taps[2].entries[i] / 2} - 2;
    const std::array<Index, 4>&planes = planes_[taps[0].entries[i]],
                            &rows = rows_[taps[1].entries[i]];
    unrolled<4 / width>([&](int part) LK_LAMBDA {
      const std::byte* const corner =
          coefficients + (first_column + part * width) * Index{sizeof(W)};
      if (part == 0) prefetch(corner, planes[1] + rows[1] + ahead);
      const auto weighted_sum = [&](const AxisTaps<W>& own, const auto& value) LK_LAMBDA {
        Part sum = value(0) * own.weights[0][i];
        unrolled<3>([&](int before) LK_LAMBDA {
          sum = xsimd::fma(Part(own.weights[before + 1][i]), value(before + 1), sum);
        });
        return sum;
      };
      const auto in_plane = [&](int plane) LK_LAMBDA {
        return weighted_sum(taps[1], [&](int row) LK_LAMBDA {
          return Part::load_unaligned(
              reinterpret_cast<const W*>(corner + planes[plane] + rows[row]));
        });
      };
      const Part sum = Depth == 1 ? in_plane(0) : weighted_sum(taps[0], in_plane);
      sum.store_unaligned(columns + part * width);
    });
  }

  Axes<Coordinate> map_;
  TapTable planes_, rows_;
};

}  // namespace

RowWalker cubic_walker(const Sampling& sampling) {
  RowWalker walker;
  visit_real(sampling.out.dtype, [&]<class W>() {
    if (sampling.map.z.order == 0) walker = CubicWalker<W, 1>(sampling);
    else walker = CubicWalker<W, 4>(sampling);
  });
  return walker;
}

}  // namespace lk::LK_ISA
