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
        low = xsimd::min(low, value), high = xsimd::max(high, value);
      }
    }
    while (xsimd::any(low != high)) {
      const V middle = (low & high) + ((low ^ high) >> 1);
      V above[2] = {V(0), V(0)};
      for (Index i = lanes<K>; i < size; i += 2 * lanes<K>)
        unrolled<2>([&](auto j) LK_LAMBDA {
          above[j] = xsimd::incr_if(above[j], load(window + i + j * lanes<K>) > middle);
        });
      const auto higher =
          xsimd::incr_if(above[0] + above[1], load(window) > middle) > V(static_cast<K>(count / 2));
      low = xsimd::select(higher, middle + K(1), low), high = xsimd::select(higher, high, middle);
    }
    store(out + x, finish(low));
    if (count > 1000) check_interrupt();
  });
}

}  // namespace

void median_by_bisection(const View& image, const View& out, const Tile& tile, Extent radius,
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
