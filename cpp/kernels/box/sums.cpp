// Means from the sums of whole windows.
#include "kernels/box/methods.hpp"
#include "loops/direct.hpp"
#include "loops/windows.hpp"

namespace lk::LK_ISA {

template <class T>
bool try_mean_of_nine(const ConstView& image, const View& out, const Tile& tile, Border border) {
  const auto across = [](Vec<T> a, Vec<T> b, Vec<T> c) LK_LAMBDA { return a + b + c; };
  const auto mean = [divide = divider<T>(9)](const ThreeRows<Vec<T>>& rows)
                        LK_LAMBDA { return divide(rows.upper + rows.lower + rows.outer); };
  if constexpr (std::is_same_v<T, u16>)
    return try_direct_filter<u8, 2, T>(image, out, tile, border, across, mean);
  else if (image.dtype == DType::u16)
    return try_direct_filter<u16, 2, T>(image, out, tile, border, across, mean);
  else return try_direct_filter<i16, 2, T>(image, out, tile, border, across, mean);
}

template <class T>
void mean_by_axes(const ConstView& image, const View& out, const Tile& tile, Extent radius,
                  Border border) {
  const RowReader<T> reader(image, tile, radius, border);
  const RowWriter<T> writer(out, tile);
  const Index width = tile.width();
  const auto divide = divider<T>(volume(window_of(radius)));
  reduce_boxes<T, Sum>(
      tile, radius, width + 2 * radius.x,
      [&](Index z, Index y, T* row) { reader.read(z, y, row + radius.x); },
      [&](Index z, Index y, const auto& reduce) {
        writer.produce(z, y, [&](T* means) { reduce(means, divide); });
      });
}

template bool try_mean_of_nine<u16>(const ConstView&, const View&, const Tile&, Border);
template bool try_mean_of_nine<i32>(const ConstView&, const View&, const Tile&, Border);
template void mean_by_axes<u16>(const ConstView&, const View&, const Tile&, Extent, Border);
template void mean_by_axes<i32>(const ConstView&, const View&, const Tile&, Extent, Border);
template void mean_by_axes<float>(const ConstView&, const View&, const Tile&, Extent, Border);
template void mean_by_axes<double>(const ConstView&, const View&, const Tile&, Extent, Border);

}  // namespace lk::LK_ISA
