#include "loops/rows.hpp"

namespace lk::LK_ISA {
namespace {

/// Floats go by whole vectors, and integers by 16 bytes.
template <class T>
using Line = std::conditional_t<std::is_floating_point_v<T>, Vec<T>,
                                xsimd::make_sized_batch_t<T, 16 / sizeof(T)>>;

/// `Side` is the length of a line, or for bytes half of that.
template <class T, int Side>
LK_INLINE void transpose_block(const std::byte* from, Index from_stride, std::byte* to,
                               Index to_stride) {
  constexpr int size = Line<T>::size;
  Line<T> lines[size];
  unrolled<size>([&](auto i) LK_LAMBDA {
    const std::byte* const line = from + i % Side * from_stride;
    if constexpr (Side == size)
      lines[i] = Line<T>::load_unaligned(reinterpret_cast<const T*>(line));
    else {
      u64 half;
      std::memcpy(&half, line, Side);
      lines[i] = xsimd::bitwise_cast<T>(Line<u64>(half));
    }
  });
  if constexpr (std::is_floating_point_v<T>) {
    transpose(lines);
  } else {
    unrolled<std::countr_zero(unsigned{size})>([&](auto) LK_LAMBDA {
      Line<T> mixed[size];
      unrolled<size / 2>([&](auto i) LK_LAMBDA {
        mixed[2 * i] = xsimd::zip_lo(lines[i], lines[i + size / 2]);
        mixed[2 * i + 1] = xsimd::zip_hi(lines[i], lines[i + size / 2]);
      });
      unrolled<size>([&](auto i) LK_LAMBDA { lines[i] = mixed[i]; });
    });
  }
  unrolled<Side>(
      [&](auto i) LK_LAMBDA { std::memcpy(to + i * to_stride, &lines[i].data, Side * sizeof(T)); });
}

/// False if the plane is not turned by the copy, or is too small for blocks of this side.
template <class T, int Side = Line<T>::size>
bool try_transpose(const ConstView from, const View to, Index z) {
  constexpr Index item = sizeof(T), span = cache_line / item;
  const Index height = from.shape.y, width = from.shape.x;
  if (from.stride.y != item || to.stride.x != item || lesser(height, width) < Side) return false;
  for (Index x0 = 0; x0 < width; x0 += span) {
    for (Index row = 0; row < height; row += Side) {
      for (Index column = x0; column < lesser(x0 + span, width); column += Side) {
        const Index y = lesser(row, height - Side), x = lesser(column, width - Side);
        transpose_block<T, Side>(from.address(z, y, x), from.stride.x, to.address(z, y, x),
                                 to.stride.y);
      }
    }
  }
  return true;
}

template <class T>
void copy_plane(const ConstView& from, const View& to, Index z) {
  constexpr Index item = sizeof(T), span = cache_line / item;
  if (try_transpose<T>(from, to, z)) return;
  using Bits = typename std::conditional_t<std::is_integral_v<T>, std::type_identity<T>,
                                           xsimd::as_unsigned_integer<T>>::type;
  if (try_transpose<Bits, lesser<int>(Line<Bits>::size, 8)>(from, to, z)) return;
  for (Index x0 = 0; x0 < from.shape.x; x0 += span)
    for (Index y = 0; y < from.shape.y; ++y)
      for (Index x = x0; x < lesser(x0 + span, from.shape.x); ++x)
        std::memcpy(to.address(z, y, x), from.address(z, y, x), item);
}

template <class Byte>
void swap_z_and_y(BasicView<Byte>& view) {
  std::swap(view.shape.z, view.shape.y);
  std::swap(view.stride.z, view.stride.y);
}

template <class Byte>
void swap_y_and_x(BasicView<Byte>& view) {
  std::swap(view.shape.y, view.shape.x);
  std::swap(view.stride.y, view.stride.x);
}

}  // namespace

StagedImage::StagedImage(const ConstView& like)
    : view{.dtype = like.dtype, .ndim = like.ndim, .count = 1, .shape = like.shape} {
  // An odd number of cache lines per row keeps a column from crowding into one set.
  const Index item = size_of(like.dtype),
              row = (ceil_div(like.shape.x * item, cache_line) | 1) * cache_line;
  view.stride = {(like.shape.y | 1) * row, row, item};
  memory_ = Buffer<std::byte>(like.shape.z * view.stride.z, Uninitialized{});
  view.data = memory_.data();
}

void copy_image(const ConstView& source, const View& target) {
  ConstView from = source;
  View to = target;
  if (is_transposed(to)) {
    swap_y_and_x(from);
    swap_y_and_x(to);
  }
  if (from.shape.z > 1 &&
      (from.shape.y == 1 || std::abs(from.stride.z) < std::abs(from.stride.y))) {
    swap_z_and_y(from);
    swap_z_and_y(to);
  }
  const Index item = size_of(from.dtype);
  const auto copy = item == 1   ? copy_plane<u8>
                    : item == 2 ? copy_plane<u16>
                    : item == 4 ? copy_plane<float>
                                : copy_plane<double>;
  for (Index z = 0; z < from.shape.z; ++z) copy(from, to, z);
}

}  // namespace lk::LK_ISA
