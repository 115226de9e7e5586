// Rows of integers that sort as the pixels do, for filters that only compare. Integer minima are
// quicker than those of floats, and give NaN a definite place.
#pragma once

#include "loops/rows.hpp"

namespace lk::LK_ISA {

template <class T>
using Key = std::conditional_t<std::is_same_v<T, float>, i32,
                               std::conditional_t<std::is_same_v<T, double>, i64, T>>;

struct Least {
  template <class V>
  LK_INLINE V operator()(V a, V b) const {
    return xsimd::min(a, b);
  }
};

struct Greatest {
  template <class V>
  LK_INLINE V operator()(V a, V b) const {
    return xsimd::max(a, b);
  }
};

/// Turns the bits of floats into keys, and keys back into those bits.
template <class T>
LK_INLINE Vec<Key<T>> flip_negatives(Vec<Key<T>> bits) {
  if constexpr (std::is_integral_v<T>) return bits;
  else return bits ^ ((bits >> (8 * sizeof(T) - 1)) & std::numeric_limits<Key<T>>::max());
}

template <class T>
class KeyRows {
 public:
  /// NaN sorts first if `nan_first`, else last.
  KeyRows(const ConstView& image, const View& out, const Tile& tile, Extent halo, Border border,
          bool nan_first)
      : reader_(image, tile, halo, border),
        writer_(out, tile),
        halo_(halo.x),
        width_(tile.width()),
        nan_key_(nan_first ? std::numeric_limits<Key<T>>::min()
                           : std::numeric_limits<Key<T>>::max()),
        floats_(std::is_integral_v<T> ? 0 : 1, width_, halo_) {}

  /// Fills whole vectors, so `row` needs the margins that `Rows` gives it.
  void read(Index z, Index y, Key<T>* row) const {
    if constexpr (std::is_integral_v<T>) {
      reader_.read(z, y, row);
    } else {
      const T* const values = floats_[0];
      reader_.read(z, y, floats_[0]);
      for (Index x = -round_up(halo_, lanes<T>), end = width_ + halo_; x < end; x += lanes<T>) {
        const Vec<T> value = load(values + x);
        const auto is_nan = xsimd::batch_bool_cast<Key<T>>(value != value);
        store(row + x, xsimd::select(is_nan, nan_key_,
                                     flip_negatives<T>(xsimd::bitwise_cast<Key<T>>(value))));
      }
    }
  }

  /// Calls `fill(row, finish)`, which stores `finish` of each key as `for_each_step` would.
  template <class Fill>
  void produce(Index z, Index y, const Fill& fill) const {
    writer_.produce(z, y, [&](T* row) {
      fill(reinterpret_cast<Key<T>*>(row),
           [](Vec<Key<T>> keys) LK_LAMBDA { return flip_negatives<T>(keys); });
    });
  }

  void write(Index z, Index y, const Key<T>* keys) const {
    produce(z, y, [keys, width = width_](Key<T>* row, auto finish) {
      for_each_step<lanes<T>>(
          width, [&](Index x) LK_LAMBDA { store(row + x, finish(opaque(load(keys + x)))); });
    });
  }

 private:
  RowReader<T> reader_;
  RowWriter<T> writer_;
  Index halo_, width_;
  Vec<Key<T>> nan_key_;
  Rows<T> floats_;
};

}  // namespace lk::LK_ISA
