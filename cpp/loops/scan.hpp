// Walks images in memory order, for work whose result does not depend on the order of the pixels.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include "loops/bits.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {

inline constexpr Index max_run = 2048;

/// Up to `max_run` pixels at a fixed stride.
template <class Byte>
struct BasicRun {
  Byte* data;
  Index stride, size;

  /// The pixels side by side: in place if they lie so, else copied into `buffer`.
  template <class T>
  const T* dense(T* buffer) const {
    if (stride == sizeof(T)) return reinterpret_cast<const T*>(data);
    pixel_reader<T>(dtype_of<T>())(data, stride, buffer, size);
    return buffer;
  }

  /// Calls `fill(pixels)` with a dense place for the run, and stores what it wrote.
  template <class T, class Fill>
  void produce(const Fill& fill) const {
    alignas(cache_line) T buffer[max_run];
    const bool direct = stride == sizeof(T);
    fill(direct ? reinterpret_cast<T*>(data) : buffer);
    if (!direct) pixel_writer<T>(dtype_of<T>())(buffer, data, stride, size);
  }
};

using Run = BasicRun<std::byte>;
using ConstRun = BasicRun<const std::byte>;

/// Single images of one shape, in the memory order of the first. Any but the first may be none.
template <class... Bytes>
class Scan {
  static constexpr std::size_t N = sizeof...(Bytes);

 public:
  Scan(double cycles_per_pixel, const BasicView<Bytes>&... images) : data_(images.data...) {
    const std::array<ConstView, N> views{images...};
    pixels_ = views[0].pixels();
    workers_ = workers_for(cycles_per_pixel * static_cast<double>(pixels_));
    constexpr Index Extent::* members[] = {&Extent::x, &Extent::y, &Extent::z};
    for (std::size_t v = 0; v < N; ++v) {
      for (int a = 0; a < 3; ++a) {
        axes_[a].length = views[0].shape.*members[a];
        axes_[a].stride[v] = views[v].stride.*members[a];
      }
    }
    const auto rank = [](const Axis& axis) {
      return std::pair(axis.length == 1, std::abs(axis.stride[0]));
    };
    std::ranges::sort(axes_, {}, rank);
    merge(axes_[1], axes_[2]);
    merge(axes_[0], axes_[1]);
  }

  int workers() const { return workers_; }

  /// Calls `body(worker, runs...)` with a matching run of each image, in parallel.
  template <class Body>
  void for_each(const Body& body) const {
    const Index share = clamped<Index>(ceil_div(pixels_, 4 * workers_), max_run, 1 << 20);
    const Index task_size = round_up(share, max_run);
    parallel_for(ceil_div(pixels_, task_size), workers_, [&](Index task, int worker) {
      const Index begin = task * task_size, end = lesser(begin + task_size, pixels_);
      Index x = begin % axes_[0].length, y = begin / axes_[0].length % axes_[1].length;
      Index z = begin / axes_[0].length / axes_[1].length;
      for (Index left = end - begin; left > 0;) {
        const Index size = lesser(lesser(max_run, left), axes_[0].length - x);
        [&]<std::size_t... V>(std::index_sequence<V...>) LK_LAMBDA {
          body(worker, BasicRun<Bytes>{std::get<V>(data_) + offset(V, z, y, x), axes_[0].stride[V],
                                       size}...);
        }(std::make_index_sequence<N>{});
        left -= size;
        if ((x += size) < axes_[0].length) continue;
        x = 0;
        if (++y == axes_[1].length) {
          y = 0;
          ++z;
        }
      }
    });
  }

 private:
  struct Axis {
    Index length;
    std::array<Index, N> stride;
  };

  Index offset(std::size_t image, Index z, Index y, Index x) const {
    return x * axes_[0].stride[image] + y * axes_[1].stride[image] + z * axes_[2].stride[image];
  }

  /// Joins two axes into `inner` if `outer` merely continues it in every image.
  static void merge(Axis& inner, Axis& outer) {
    for (std::size_t v = 0; v < N; ++v)
      if (outer.stride[v] != inner.stride[v] * inner.length) return;
    inner.length *= outer.length;
    outer.length = 1;
  }

  Index pixels_;
  int workers_;
  std::tuple<Bytes*...> data_;
  std::array<Axis, 3> axes_;
};

template <class T>
LK_INLINE bool all_finite(const T* values, Index n) {
  if constexpr (std::is_floating_point_v<T>) {
    if (n < lanes<T>) return std::all_of(values, values + n, is_finite<T>);
    Vec<T> faults(0);
    for_each_step<lanes<T>>(
        n, [&](Index x) LK_LAMBDA { faults = faults | (load(values + x) - load(values + x)); });
    return xsimd::all(faults == Vec<T>(0));
  }
  return true;
}

/// One bit for each of up to 64 flags, from `first` on, that is not zero. There are `n` in all.
LK_INLINE u64 flag_bits(const u8* flags, Index first, Index n) {
  const auto is_set = [](Vec<u8> flag) LK_LAMBDA { return flag != Vec<u8>(0); };
  if (first + 64 <= n) return bits_where(flags + first, is_set);
  if (n >= 64) return bits_where(flags + n - 64, is_set) >> (first + 64 - n);
  u8 padded_flags[64]{};
  std::memcpy(padded_flags, flags, n);
  return bits_where(padded_flags, is_set);
}

/// Copies the values whose flag is non-zero to `kept`, which may be `values`, and counts them.
template <class T>
Index keep_flagged(const T* values, const u8* flags, Index n, T* kept) {
  constexpr int few_stretches = 3;
  Index count = 0;
  for (Index x = 0; x < n; x += 64) {
    u64 bits = flag_bits(flags, x, n);
    if (std::popcount(bits & ~(bits << 1)) > few_stretches) {
      for_each_bit(bits, [&](int bit) LK_LAMBDA { kept[count++] = values[x + bit]; });
      continue;
    }
    for (; bits; bits &= bits + (bits & -bits)) {
      const int first = std::countr_zero(bits), length = std::countr_one(bits >> first);
      std::memmove(kept + count, values + x + first, length * sizeof(T));
      count += length;
    }
  }
  return count;
}

/// One image's mask in the memory order of that image. It is copied if it lay across that order,
/// so make it once for all passes.
class OrderedMask {
 public:
  OrderedMask(const ConstView& mask, const ConstView& image) : view(mask) {
    const Orientation turn = Orientation::by_memory(image);
    if (!mask || !is_transposed(turn(mask))) return;
    copy_ = StagedImage(turn(mask));
    copy_image(turn(mask), copy_.view);
    view = turn(copy_.view);
  }
  ConstView view;

 private:
  StagedImage copy_;
};

/// The finite values of one image that lie inside its mask, which must outlive them.
template <class T>
class Samples {
 public:
  Samples(const ConstView& image, const OrderedMask& mask, double cycles_per_pixel)
      : scan_(cycles_per_pixel, image, mask.view), is_masked_(mask.view) {}

  int workers() const { return scan_.workers(); }

  /// Calls `body(values, count, worker)` on groups of 1 to `max_run` values, in parallel.
  template <class Body>
  void for_each(const Body& body) const {
    const auto pass_on = [&](const T* values, Index n, int worker) {
      alignas(cache_line) T finite[max_run];
      if (!all_finite(values, n)) {
        alignas(cache_line) u8 flags[max_run];
        for (Index x = 0; x < n; ++x) flags[x] = is_finite(values[x]);
        n = keep_flagged(values, flags, n, finite);
        values = finite;
      }
      if (n > 0) body(values, n, worker);
    };
    // The few values that a mask leaves of each row are collected, so that groups are long.
    const Buffer<Group> groups(is_masked_ ? workers() : 0, Uninitialized{});
    for (int worker = 0; is_masked_ && worker < workers(); ++worker) groups[worker].size = 0;
    scan_.for_each([&](int worker, const ConstRun& pixels, const ConstRun& inside) {
      alignas(cache_line) T buffer[max_run];
      if (!is_masked_) return pass_on(pixels.dense(buffer), pixels.size, worker);
      alignas(cache_line) u8 flags[max_run];
      auto& [values, size] = groups[worker];
      if (size + pixels.size > max_run) pass_on(values, std::exchange(size, 0), worker);
      size += keep_flagged(pixels.dense(buffer), inside.dense(flags), pixels.size, values + size);
    });
    for (int worker = 0; is_masked_ && worker < workers(); ++worker)
      pass_on(groups[worker].values, groups[worker].size, worker);
  }

 private:
  struct alignas(cache_line) Group {
    T values[max_run];
    Index size;
  };

  Scan<const std::byte, const std::byte> scan_;
  bool is_masked_;
};

}  // namespace lk::LK_ISA
