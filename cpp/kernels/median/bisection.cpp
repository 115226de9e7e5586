#include <vector>

#include "kernels/median/methods.hpp"
#include "loops/neighbourhood.hpp"
#include "loops/ordered.hpp"

namespace lk::LK_ISA {
namespace {

/// Halves each lane's interval until it holds the median alone: any window, at one comparison per
/// value and bit. `window` has room for a vector per value.
template <class K, class Finish>
void select_by_bisection(const std::vector<const K*>& rows, Index radius, K* window, Index n,
                         K* out, Finish finish) {
  using V = Vec<K>;
  const Index count = std::ssize(rows) * (2 * radius + 1), size = count * lanes<K>;
  for_each_step<lanes<K>>(n, [&](Index x) {
    V low = load(rows[0] + x), high = low;
    K* next = window;
    for (const K* row : rows) {
      for (Index dx = -radius; dx <= radius; ++dx, next += lanes<K>) {
        const V value = load(row + x + dx);
        store(next, value);
        low = xsimd::min(low, value);
        high = xsimd::max(high, value);
      }
    }
    while (xsimd::any(low != high)) {
      const V middle = (low & high) + ((low ^ high) >> 1);
      // Wide keys are sparse, so the interval also shrinks to the nearest values that occur.
      constexpr bool shrinks = sizeof(K) >= 4;
      V above[2] = {V(0), V(0)}, next_up[2] = {high, high}, next_down[2] = {low, low};
      const auto take = [&](int j, V value) LK_LAMBDA {
        const auto is_above = value > middle;
        above[j] = xsimd::incr_if(above[j], is_above);
        if constexpr (shrinks) {
          next_up[j] = xsimd::select(is_above, xsimd::min(next_up[j], value), next_up[j]);
          next_down[j] = xsimd::select(is_above, next_down[j], xsimd::max(next_down[j], value));
        }
      };
      take(0, load(window));
      for (Index i = lanes<K>; i < size; i += 2 * lanes<K>)
        unrolled<2>([&](auto j) LK_LAMBDA { take(j, load(window + i + j * lanes<K>)); });
      const auto higher = above[0] + above[1] > V(static_cast<K>(count / 2));
      low =
          xsimd::select(higher, shrinks ? xsimd::min(next_up[0], next_up[1]) : middle + K(1), low);
      high = xsimd::select(higher, high, shrinks ? xsimd::max(next_down[0], next_down[1]) : middle);
    }
    store(out + x, finish(low));
    if (count > 1000) check_interrupt();
  });
}

}  // namespace

void median_by_bisection(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                         Border border) {
  visit_pixel(image.dtype, [&]<class T>() {
    using K = Key<T>;
    const KeyRows<T> keys(image, out, tile, radius, border, false);
    const Extent size = window_of(radius);
    RecentRows<K> recent(tile, radius);
    const Buffer<K> window(volume(size) * lanes<K>, Uninitialized{});
    std::vector<const K*> rows(size.z * size.y);
    for_each_row(tile, radius, [&](Index z, Index y) {
      keys.read(z, y, recent.push());
      if (!tile.holds_row(z -= radius.z, y -= radius.y)) return;
      auto row = rows.begin();
      for (Index dz = -radius.z; dz <= radius.z; ++dz)
        for (Index dy = -radius.y; dy <= radius.y; ++dy) *row++ = recent.at({dz, dy, 0});
      keys.produce(z, y, [&](K* result, auto finish) {
        select_by_bisection(rows, radius.x, window.data(), tile.width(), result, finish);
      });
    });
  });
}

}  // namespace lk::LK_ISA
