#include "common/pixels.cuh"

namespace lk::cuda {
namespace {

/// The value that has as many before it as after it, with ties ordered by position.
void filter_three_by_three(const Context& context, ConstView image, View out, Border border) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    u64 keys[9], median = 0;
#pragma unroll
    for (int a = 0; a < 9; ++a)
      keys[a] =
          key_of(read<double>(image.image(i), {at.z, at.y + a / 3 - 1, at.x + a % 3 - 1}, border));
#pragma unroll
    for (int a = 0; a < 9; ++a) {
      int before = 0;
#pragma unroll
      for (int b = 0; b < 9; ++b)
        if (b < a ? keys[b] <= keys[a] : keys[b] < keys[a]) ++before;
      if (before == 4) median = keys[a];
    }
    write(out.image(i), at, value_of(median));
  });
}

/// Splits the interval that holds the median, and draws its ends in to values that occur.
void filter_by_bisection(const Context& context, ConstView image, View out, Extent radius,
                         Border border) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    u64 low = 0, high = ~u64{0};
    while (low < high) {
      const u64 middle = low + (high - low) / 2;
      u64 below = low, above = high;
      Index count = 0;
      for (Index z = at.z - radius.z; z <= at.z + radius.z; ++z) {
        for (Index y = at.y - radius.y; y <= at.y + radius.y; ++y) {
          for (Index x = at.x - radius.x; x <= at.x + radius.x; ++x) {
            const u64 key = key_of(read<double>(image.image(i), {z, y, x}, border));
            if (key <= middle) {
              ++count;
              below = greater(below, key);
            } else above = lesser(above, key);
          }
        }
      }
      if (count > volume(window_of(radius)) / 2) high = below;
      else low = above;
    }
    write(out.image(i), at, value_of(low));
  });
}

}  // namespace

void median_filter(const Context& context, const ConstView& image, const View& out, Extent radius,
                   Border border) {
  if (radius == Extent{0, 1, 1}) filter_three_by_three(context, image, out, border);
  else filter_by_bisection(context, image, out, radius, border);
}

}  // namespace lk::cuda
