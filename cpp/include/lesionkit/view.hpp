// The array types that every kernel takes. They describe memory and never own it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#define LK_API __attribute__((visibility("default")))
#ifdef __CUDACC__
#define LK_SHARED __host__ __device__
#else
#define LK_SHARED
#endif

namespace lk {

using Index = std::int64_t;

enum class DType { u8, u16, i16, i32, i64, f32, f64 };

/// What lies beyond the edge of `a b c`: `c b|a`, `b a|a`, `a a|a`, `b c|a` or `0 0|a`.
enum class Border { mirror, reflect, nearest, wrap, constant };

/// One value for each axis. A 2-D image has depth 1, and radius 0 along z.
template <class T>
struct Axes {
  T z{}, y{}, x{};
  friend constexpr bool operator==(const Axes&, const Axes&) = default;
};
using Extent = Axes<Index>;

/// No kernel takes larger images, or windows that reach further or hold more.
inline constexpr Index max_image_pixels = 0x7fffffff;
inline constexpr Index max_radius = 2047;
inline constexpr Index max_window_pixels = 1 << 24;

LK_SHARED constexpr Index volume(Extent e) { return e.z * e.y * e.x; }

/// The side lengths of a window that reaches `radius` pixels from its centre.
LK_SHARED constexpr Extent window_of(Extent radius) {
  return {2 * radius.z + 1, 2 * radius.y + 1, 2 * radius.x + 1};
}

LK_SHARED constexpr Index size_of(DType dtype) {
  switch (dtype) {
    case DType::u8: return 1;
    case DType::u16:
    case DType::i16: return 2;
    case DType::i32:
    case DType::f32: return 4;
    default: return 8;
  }
}

template <class T>
LK_SHARED constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>) return DType::u8;
  else if constexpr (std::is_same_v<T, std::uint16_t>) return DType::u16;
  else if constexpr (std::is_same_v<T, std::int16_t>) return DType::i16;
  else if constexpr (std::is_same_v<T, std::int32_t>) return DType::i32;
  else if constexpr (std::is_same_v<T, std::int64_t>) return DType::i64;
  else if constexpr (std::is_same_v<T, float>) return DType::f32;
  else {
    static_assert(std::is_same_v<T, double>, "not an element type of lesionkit");
    return DType::f64;
  }
}

/// T, and const if Model is.
template <class T, class Model>
using ConstLike = std::conditional_t<std::is_const_v<Model>, const T, T>;

/// A batch of images or volumes. Strides are in bytes, and may be zero or negative.
/// A default-constructed view stands for "none", as in "no mask". Use it as `View` or `ConstView`.
template <class Byte>
struct BasicView {
  Byte* data = nullptr;
  DType dtype = DType::u8;
  int ndim = 2;
  Index count = 0;
  Index channels = 1;
  Extent shape;
  Index image_stride = 0;
  Index channel_stride = 0;
  Extent stride;

  friend constexpr bool operator==(const BasicView&, const BasicView&) = default;

  /// What may be written may also be read.
  template <std::same_as<const std::byte> ReadOnly>
  LK_SHARED operator BasicView<ReadOnly>() const {
    return {data, dtype, ndim, count, channels, shape, image_stride, channel_stride, stride};
  }

  LK_SHARED explicit operator bool() const { return data != nullptr; }
  LK_SHARED Index pixels() const { return volume(shape); }

  LK_SHARED Byte* address(Index z, Index y, Index x = 0) const {
    return data + z * stride.z + y * stride.y + x * stride.x;
  }
  template <class T>
  LK_SHARED ConstLike<T, Byte>& at(Index z, Index y, Index x = 0) const {
    return *reinterpret_cast<ConstLike<T, Byte>*>(address(z, y, x));
  }
  LK_SHARED BasicView image(Index index) const {
    BasicView one = *this;
    one.data += index * image_stride;
    one.count = 1;
    return one;
  }
  LK_SHARED BasicView channel(Index index) const {
    BasicView one = *this;
    one.data += index * channel_stride;
    one.channels = 1;
    return one;
  }
};

/// A view whose channel axis counts: the type tells a binding to expect that axis.
template <class Byte>
struct BasicChannelView : BasicView<Byte> {
  template <std::same_as<const std::byte> ReadOnly>
  LK_SHARED operator BasicChannelView<ReadOnly>() const {
    return {*this};
  }
};

/// Kernels write to these.
using View = BasicView<std::byte>;
using ChannelView = BasicChannelView<std::byte>;
/// Kernels only read these.
using ConstView = BasicView<const std::byte>;
using ConstChannelView = BasicChannelView<const std::byte>;

inline ChannelView with_channels(const View& view) { return {view}; }
inline ConstChannelView with_channels(const ConstView& view) { return {view}; }

/// A dense table of numbers in row-major order.
template <class T>
struct Table {
  T* data = nullptr;
  Index size = 0;
  LK_SHARED T& operator[](Index i) const { return data[i]; }
};

/// The columns of a table of ranges, or of pairs of thresholds.
struct BoundsColumn {
  static constexpr int low = 0, high = 1, count = 2;
};

/// One dense row-major image: a `ConstView` of const data, and otherwise a `View`.
template <class T>
auto view_of(T* data, Index height, Index width) {
  using Byte = ConstLike<std::byte, T>;
  constexpr Index item = sizeof(T);
  return BasicView<Byte>{.data = reinterpret_cast<Byte*>(data),
                         .dtype = dtype_of<std::remove_const_t<T>>(),
                         .count = 1,
                         .shape = {1, height, width},
                         .stride = {height * width * item, width * item, item}};
}

/// One dense row-major volume.
template <class T>
auto view_of(T* data, Index depth, Index height, Index width) {
  auto view = view_of(data, height, width);
  view.ndim = 3;
  view.shape.z = depth;
  return view;
}

/// As above, for a caller that names T without its const: `view_of<float>(const_floats, 3, 4)`.
template <class T, class Pointee, class... Lengths>
  requires std::same_as<Pointee, const T> && (!std::is_const_v<T>)
ConstView view_of(Pointee* data, Lengths... lengths) {
  return view_of<const T>(data, lengths...);
}

}  // namespace lk
