// Scratch memory.
#pragma once

#include <cstring>
#include <memory>

#include "runtime/parallel.hpp"
#include "shared/pixel.hpp"

namespace lk::LK_ISA {

inline constexpr Index cache_line = 64;

/// The least count of T, from `n` up, that fills whole cache lines and so whole vectors.
template <class T>
constexpr Index padded(Index n) {
  return round_up(n, cache_line / Index{sizeof(T)});
}

struct Uninitialized {};

/// Gigabytes take seconds, so Ctrl-C may come in between.
inline __attribute__((noinline)) void clear_bytes(std::byte* memory, Index size) {
  constexpr Index part = 1 << 24;
  for (; size > part; memory += part, size -= part) {
    std::memset(memory, 0, part);
    check_interrupt();
  }
  std::memset(memory, 0, size);
}

/// Memory that starts on a cache line, with one spare line on each side for vectors to overhang.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Index size, Uninitialized) : memory_(new std::byte[bytes(size) + cache_line]) {
    const auto skip = -reinterpret_cast<std::uintptr_t>(memory_.get()) % cache_line;
    data_ = reinterpret_cast<T*>(memory_.get() + skip + cache_line);
  }
  /// Filled with zeros.
  explicit Buffer(Index size) : Buffer(size, Uninitialized{}) {
    clear_bytes(reinterpret_cast<std::byte*>(data_) - cache_line, bytes(size));
  }

  T* data() const { return data_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  static Index bytes(Index size) { return round_up(size * sizeof(T), cache_line) + 2 * cache_line; }

  std::unique_ptr<std::byte[]> memory_;
  T* data_ = nullptr;
};

/// Rows of equal length, each starting on a cache line, with room for `margin` values on each side.
template <class T>
class Rows {
 public:
  Rows(Index count, Index width, Index margin = 0)
      : origin_(padded<T>(margin)),
        pitch_(origin_ + padded<T>(width + margin)),
        buffer_(count * pitch_) {}

  T* operator[](Index row) const { return buffer_.data() + origin_ + row * pitch_; }
  Index pitch() const { return pitch_; }

 private:
  Index origin_, pitch_;
  Buffer<T> buffer_;
};

}  // namespace lk::LK_ISA
