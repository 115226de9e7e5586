#include "kernels/smoothing.hpp"

#include "lesionkit/filters.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int largest_unrolled_radius = 6;

/// The weighted sum of `tap(-R) .. tap(R)`. Every path adds in this order, so all agree exactly.
template <int R, class T, class Tap>
LK_INLINE Vec<T> weigh(const Vec<T>* weights, const Tap& tap) {
  Vec<T> sum = weights[0] * tap(std::integral_constant<int, 0>{});
  unrolled<R>([&](auto i) LK_LAMBDA {
    const Vec<T> pair =
        tap(std::integral_constant<int, -(i + 1)>{}) + tap(std::integral_constant<int, i + 1>{});
    sum = xsimd::fma(weights[i + 1], pair, sum);
  });
  return sum;
}

/// out[x] = the weighted sum of `line(i)[x]` for i in -radius..radius.
template <class T, class Line>
void weigh_lines(const std::vector<T>& weights, const Line& line, T* out, Index n) {
  const Index radius = std::ssize(weights) - 1;
  const auto pass = [&](auto group) LK_LAMBDA {
    for_each_step<group * lanes<T>>(n, [&](Index x) LK_LAMBDA {
      Vec<T> sums[group];
      unrolled<group>([&](auto g)
                          LK_LAMBDA { sums[g] = load(line(0) + x + g * lanes<T>) * weights[0]; });
      for (Index i = 1; i <= radius; ++i) {
        const T *before = line(-i) + x, *after = line(i) + x;
        const Vec<T> weight(weights[i]);
        unrolled<group>([&](auto g) LK_LAMBDA {
          sums[g] =
              xsimd::fma(weight, load(before + g * lanes<T>) + load(after + g * lanes<T>), sums[g]);
        });
      }
      unrolled<group>([&](auto g) LK_LAMBDA { store(out + x + g * lanes<T>, sums[g]); });
    });
  };
  if (n >= 8 * lanes<T>) pass(std::integral_constant<int, 4>{});
  else if (n % (3 * lanes<T>) == 0) pass(std::integral_constant<int, 3>{});  // with two margins
  else pass(std::integral_constant<int, 1>{});
}

/// `weigh_lines` along a row, with neighbours slid out of whole vectors. `n` is at least `Group`
/// vectors.
template <int Group, class T>
void weigh_by_sliding(const std::vector<T>& weights, const T* row, T* out, Index n) {
  constexpr int step = lanes<T>;
  const Index radius = std::ssize(weights) - 1;
  for_each_step<Group * step>(n, [&](Index x) {
    Vec<T> sums[Group], before[Group + 1], after[Group + 1];
    unrolled<Group>([&](auto g) LK_LAMBDA { sums[g] = load(row + x + g * step) * weights[0]; });
    for (Index done = 0; done < radius; done += step) {
      unrolled<Group + 1>([&](auto g) LK_LAMBDA {
        before[g] = load(row + x + (g - 1) * step - done);
        after[g] = load(row + x + g * step + done);
      });
      unrolled<step>([&](auto i) LK_LAMBDA {
        if (done + i >= radius) return;
        const Vec<T> weight(weights[done + i + 1]);
        unrolled<Group>([&](auto g) LK_LAMBDA {
          const Vec<T> pair =
              slide<step - i - 1>(before[g], before[g + 1]) + slide<i + 1>(after[g], after[g + 1]);
          sums[g] = xsimd::fma(weight, pair, sums[g]);
        });
      });
    }
    unrolled<Group>([&](auto g) LK_LAMBDA { store(out + x + g * step, sums[g]); });
  });
}

/// Smooths along y and x in one pass: neighbours along x come from registers, not memory.
template <int R, class T>
void weigh_both_axes(const GaussianWeights<T>& weights, T* const* middle, T* out, Index n) {
  constexpr int step = lanes<T>;
  Vec<T> along_y[R + 1], along_x[R + 1];
  const T* rows[2 * R + 1];
  unrolled<R + 1>([&](auto i) LK_LAMBDA {
    along_y[i] = weights.y[i];
    along_x[i] = weights.x[i];
  });
  unrolled<2 * R + 1>([&](auto i) LK_LAMBDA { rows[i] = middle[i - R]; });

  const auto column = [&](Index x) LK_LAMBDA {
    return weigh<R>(along_y, [&](auto i) LK_LAMBDA { return load(rows[R + i] + x); });
  };
  const auto sweep = [&](Index begin, Index end) LK_LAMBDA {
    Vec<T> left = column(begin - step), centre = column(begin);
    for (Index x = begin; x < end; x += step) {
      const Vec<T> right = column(x + step);
      store(out + x, weigh<R>(along_x, [&](auto i) LK_LAMBDA {
              if constexpr (i < 0) return slide<step + i>(left, centre);
              else return slide<i>(centre, right);
            }));
      left = centre;
      centre = right;
    }
  };
  const Index whole = greater<Index>(n - n % step, step);
  sweep(0, whole);
  if (n > whole) sweep(n - step, n);
}

}  // namespace

template <class T>
void weigh_along_row(const std::vector<T>& weights, const T* row, T* out, Index n) {
  if (slides_cheaply<T> && n >= 4 * lanes<T>) weigh_by_sliding<4>(weights, row, out, n);
  else weigh_lines(weights, [=](Index i) { return row + i; }, out, n);
}

template void weigh_along_row(const std::vector<float>&, const float*, float*, Index);
template void weigh_along_row(const std::vector<double>&, const double*, double*, Index);

template <class T>
Smoother<T>::Smoother(const ConstView& image, const Tile& tile, const GaussianWeights<T>& weights,
                      Border border)
    : tile_(tile),
      weights_(weights),
      reader_(image, tile, weights.radius, border),
      margin_(padded<T>(greater<Index>(weights.radius.x, 1))),
      pitch_(padded<T>(tile.width()) + 2 * margin_),
      planes_(weights.radius.z > 0 ? 2 * weights.radius.z + 1 : 0,
              pitch_ * (tile.height() + 2 * weights.radius.y), 0),
      rows_(2 * weights.radius.y + 1, padded<T>(tile.width()), margin_),
      columns_(1, padded<T>(tile.width()), margin_) {}

template <class T>
bool Smoother<T>::take_row(Index z, Index y) {
  const Extent radius = weights_.radius;
  if (radius.z == 0) {
    reader_.read(z, y, rows_.push());
  } else {
    const Index offset = (y - tile_.begin.y + radius.y) * pitch_;
    reader_.read(z, y, plane_ + offset + margin_);
    if (z < tile_.begin.z + radius.z) return false;
    const auto line = [planes = planes_.middle(), offset](Index i) { return planes[i] + offset; };
    weigh_lines(weights_.z, line, rows_.push() - margin_, pitch_);
  }
  return y >= tile_.begin.y + radius.y;
}

template <class T>
void Smoother<T>::finish_row(T* out) const {
  const Extent radius = weights_.radius;
  const Index width = tile_.width();
  T* const* const rows = rows_.middle();
  const auto fused = [&](auto r) { weigh_both_axes<r>(weights_, rows, out, width); };
  constexpr int largest = lesser<int>(largest_unrolled_radius, lanes<T>);
  if (radius.x == radius.y && with_constant<1, largest>(radius.x, fused)) return;

  T* const columns = columns_[0];
  const Index margin = margin_;
  weigh_lines(weights_.y, [=](Index i) { return rows[i] - margin; }, columns - margin, pitch_);
  weigh_along_row(weights_.x, columns, out, width);
  if (radius.y > 64) check_interrupt();
}

template class Smoother<float>;
template class Smoother<double>;

void gaussian_filter(const ConstView& image, const View& out, Axes<double> sigma, Extent radius,
                     Border border) {
  const Checks check = check_filter(image, out);
  check.sigma("sigma", sigma);
  check.radius("radius", radius);
  require_border(border);

  visit_real(image.dtype, [&]<class T>() {
    const GaussianWeights<T> weights(sigma, radius);
    const TileHints hints{.halo = radius,
                          .cycles = weights.cycles(),
                          .max_width = width_in_cache(2 * radius.y + 3, sizeof(T)),
                          .plane_bytes = sizeof(T)};
    for_each_tile(image, hints, [&](const Tile& tile) {
      const RowWriter<T> writer(out, tile);
      Smoother<T>(image, tile, weights, border).run([&](Index z, Index y, const auto& fill) {
        writer.produce(z, y, fill);
      });
    });
  });
}

}  // namespace lk::LK_ISA
