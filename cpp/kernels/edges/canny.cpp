// Smoothing, gradient and suppression stream through rolling rows and leave two bits per pixel.
// Hysteresis then floods the weak bits from the strong ones.
#include "kernels/edges/checks.hpp"
#include "kernels/smoothing.hpp"
#include "loops/bits.hpp"
#include "loops/neighbourhood.hpp"
#include "shared/gradient.hpp"

namespace lk::LK_ISA {
namespace {

/// True where a squared magnitude is a peak along the grid direction nearest to its gradient.
template <int Dims, class T, class At>
LK_INLINE Flags<T> is_peak(Vec<T> own, Axes<Vec<T>> d, const Axes<T>& heading, const At& at) {
  using V = Vec<T>;
  const V y = xsimd::abs(d.y) * heading.y, x = xsimd::abs(d.x) * heading.x;
  const V z = Dims == 3 ? xsimd::abs(d.z) * heading.z : V(0);
  const V least =
      (Dims == 3 ? xsimd::max(z, xsimd::max(y, x)) : xsimd::max(y, x)) * T(sector_slope);
  const Flags<T> on_y = y > least, on_x = x > least;

  // The neighbour on one side, where the first axis that is stepped along has the sign of `lead`.
  const auto neighbour = [&](int side) LK_LAMBDA {
    const auto along_x = [&](int dz, int dy, V lead) LK_LAMBDA {
      const V slanted =
          xsimd::select((d.x > T(0)) ^ (lead > T(0)), at(dz, dy, -side), at(dz, dy, side));
      return xsimd::select(on_x, slanted, at(dz, dy, 0));
    };
    const V in_plane = xsimd::select(on_y, along_x(0, side, d.y), at(0, 0, side));
    if constexpr (Dims == 2) {
      return in_plane;
    } else {
      const V slanted = xsimd::select((d.y > T(0)) ^ (d.z > T(0)), along_x(side, -side, d.z),
                                      along_x(side, side, d.z));
      return xsimd::select(z > least, xsimd::select(on_y, slanted, along_x(side, 0, d.z)),
                           in_plane);
    }
  };
  return (own < std::numeric_limits<T>::infinity()) & (own > neighbour(-1) * T(tie_margin)) &
         (own * T(tie_margin) >= neighbour(1));
}

template <class T, int Dims, int Directions>
void find_peaks(const ConstView& image, const Tile& tile, const GaussianWeights<T>& smoothing,
                const GradientWeights<T> weights, T low, T high, BitImage& weak, BitImage& strong) {
  constexpr Index depth = Dims == 3 ? 1 : 0, rim = 2;
  const Tile wide{tile.image,
                  {tile.begin.z - rim * depth, tile.begin.y - rim, tile.begin.x - rim},
                  {tile.end.z + rim * depth, tile.end.y + rim, tile.end.x + rim}};
  const Index width = tile.width();
  const Extent one{depth, 1, 0}, two{2 * depth, 2, 0};
  RecentRows<T> smooth(wide.height(), one, two, wide.width(), lanes<T>);
  RecentRows<T> squares(wide.height(), one, one, wide.width(), lanes<T>);

  Smoother<T>(image, wide, smoothing, Border::mirror).run([&](Index z, Index y, const auto& fill) {
    fill(smooth.push());
    T* const row = squares.push();
    if (z < tile.begin.z || y < tile.begin.y) return;
    const Stencil<Dims, T> ahead(smooth);
    for (Index x = 0; x < width + rim + 1; x += lanes<T>) {
      const auto d = axis_differences<Dims, Directions, Vec<T>>(ahead.around(x));
      store(row + x, squared_magnitude<Dims, Directions>(d, weights, ahead.around(x)));
    }
    if (!tile.holds_row(z -= 2 * depth, y -= 2)) return;

    const Stencil<Dims, T> values(smooth, {-depth, -1, rim}), lengths(squares, {0, 0, rim});
    for (Index start = 0; start < width; start += 64) {
      const Index end = lesser(start + 64, width), word = (tile.begin.x + start) / 64;
      u64 above_low = 0, above_high = 0, peaks = 0;
      for (Index x = start; x < end; x += lanes<T>) {
        const Vec<T> own = lengths.around(x)(0, 0, 0);
        above_low |= u64{(own > low).mask()} << (x - start);
        above_high |= u64{(own > high).mask()} << (x - start);
      }
      if (!above_low) continue;
      for (Index x = start; x < end; x += lanes<T>) {
        const auto d = axis_differences<Dims, Directions, Vec<T>>(values.around(x));
        const auto at = lengths.around(x);
        peaks |= u64{is_peak<Dims>(at(0, 0, 0), d, weights.heading, at).mask()} << (x - start);
      }
      peaks &= above_low & low_bits(end - start);
      weak.row(z, y)[word] = peaks;
      strong.row(z, y)[word] = peaks & above_high;
    }
  });
}

}  // namespace

void canny(const ConstView& image, Axes<double> sigma, Extent radius, const GradientOperator& op,
           Table<const double> thresholds, const View& out) {
  Checks check = check_operator(image, op);
  check.sigma("sigma", sigma);
  check.radius("radius", radius);
  check.table("thresholds", thresholds, {image.count, BoundsColumn::count});
  for (Index i = 0; i < image.count; ++i) {
    const auto [low, high] = Bounds::of(thresholds.data, i);
    require((low >= 0 && low <= high) || (std::isnan(low) && std::isnan(high)), "thresholds",
            "must be 0 or more, and rise from low to high");
  }
  check.output("out", out, DType::u8);

  visit_operator(image, op, [&]<class T, int Dims, int Directions>() {
    const GaussianWeights<T> gaussian(sigma, radius);
    const TileHints hints{.halo = {radius.z + (Dims == 3 ? 2 : 0), radius.y + 2, radius.x + 2},
                          .cycles = gaussian.cycles() + 0.2 * sizeof(T) * Dims,
                          .max_width = 2048 / sizeof(T),
                          .plane_bytes = sizeof(T)};
    for_each_image(image, hints.cycles, [&](Index i) {
      const CannyLevels<T> levels(Bounds::of(thresholds.data, i));
      GaussianWeights<T> smoothing = gaussian;
      for (T& weight : smoothing.x) weight *= levels.scale;
      BitImage weak(image), strong(image);
      for_each_tile(image.image(i), hints, [&](Tile tile) {
        const FlushTinyResults flush;
        tile.image = i;
        find_peaks<T, Dims, Directions>(image, tile, smoothing, GradientWeights<T>(op, Dims),
                                        levels.low, levels.high, weak, strong);
      });
      flood(strong, weak, true);
      strong.write(out, i);
    });
  });
}

}  // namespace lk::LK_ISA
