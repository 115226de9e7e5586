#include "kernels/resampling/passes.hpp"

#include "simd/gather.hpp"

namespace lk::LK_ISA {
namespace {

template <class T, int Count>
void blend_rows(const std::byte* const* rows, const double* weights, std::byte* out, Index width) {
  using W = Real<T>;
  const T* from[Count];
  Vec<W> factors[Count];
  unrolled<Count>([&](int tap) LK_LAMBDA {
    from[tap] = reinterpret_cast<const T*>(rows[tap]);
    factors[tap] = static_cast<W>(weights[tap]);
  });
  for_each_step<lanes<W>>(width, [&](Index x) LK_LAMBDA {
    Vec<W> sum = opaque(load_as<W>(from[0] + x));
    if constexpr (Count > 1) sum *= factors[0];
    unrolled<Count - 1>([&](int tap) LK_LAMBDA {
      sum = xsimd::fma(factors[tap + 1], load_as<W>(from[tap + 1] + x), sum);
    });
    store(reinterpret_cast<W*>(out) + x, sum);
  });
}

}  // namespace

RowBlender row_blender(DType dtype, int count) {
  RowBlender blender = nullptr;
  visit_pixel(dtype, [&]<class T>() {
    with_constant<1, 4>(count, [&](auto constant) { blender = blend_rows<T, constant>; });
  });
  return blender;
}

RowSampler::RowSampler(const Stretch& stretch, int order, DType dtype)
    : width_(stretch.end - stretch.begin) {
  visit_size(dtype, [&]<class W>() { prepare<W>(stretch, order + 1); });
}

template <class W>
void RowSampler::prepare(const Stretch& stretch, int tap_count) {
  using Bits = xsimd::as_unsigned_integer_t<W>;
  constexpr Index item = sizeof(W), block_lanes = block_bytes / item;
  const Index vectors = ceil_div(width_, lanes<W>), entries = vectors * tap_count;

  // The voxels and weights, lane by lane. As in `for_each_step`, the last vector moves back.
  const Buffer<i32> voxels(entries * lanes<W>, Uninitialized{});
  weights_ = Buffer<std::byte>(entries * sizeof(Vec<W>), Uninitialized{});
  for (Index vector = 0, next = 0; vector < vectors; ++vector) {
    const Index first = lesser(vector * lanes<W>, greater<Index>(width_ - lanes<W>, 0));
    for (int tap = 0; tap < tap_count; ++tap) {
      for (Index lane = 0; lane < lanes<W>; ++lane, ++next) {
        const Taps& taps = stretch.taps[lesser(first + lane, width_ - 1)];
        voxels[next] = taps.voxels[tap];
        if (tap_count > 1) reinterpret_cast<W*>(weights_.data())[next] = taps.weights[tap];
      }
    }
  }

  const Index blocks = entries * vector_blocks;
  const Index source_width = stretch.source_end - stretch.source_begin;
  offsets_ = Buffer<Index>(entries * lanes<W>, Uninitialized{});
  Index windows = 0;
  for (Index block = 0; block < blocks; ++block) {
    const auto [low, high] =
        std::ranges::minmax(std::span(&voxels[block * block_lanes], block_lanes));
    offsets_[block] = low;
    windows = greater(windows, (high - low) / block_lanes + 1);
  }
  if (!shuffles_bytes || windows > most_windows || windows * block_lanes > source_width) {
    windows = 0;
    for (Index i = 0; i < entries * lanes<W>; ++i) offsets_[i] = voxels[i] * item;
  } else {
    constexpr Bits each_byte = std::numeric_limits<Bits>::max() / 255;
    constexpr auto byte_numbers = static_cast<Bits>(0x0706050403020100);
    shuffles_ = Buffer<u8>(entries * windows * lanes<u8>, Uninitialized{});
    Bits* const shuffles = reinterpret_cast<Bits*>(shuffles_.data());
    std::fill_n(shuffles, entries * windows * lanes<W>, 128 * each_byte);
    for (Index block = 0; block < blocks; ++block) {
      const Index first = lesser(offsets_[block], source_width - windows * block_lanes);
      offsets_[block] = first * item;
      for (Index i = block * block_lanes; i < (block + 1) * block_lanes; ++i) {
        const Index byte = (voxels[i] - first) * item;
        const Index vector = i / lanes<W> * windows + byte / block_bytes;
        shuffles[vector * lanes<W> + i % lanes<W>] = byte % block_bytes * each_byte + byte_numbers;
      }
    }
  }

  with_constant<0, shuffles_bytes ? most_windows : 0>(windows, [&](auto constant) {
    sample_ = sample<W, 1, constant>;
    if constexpr (std::is_floating_point_v<W>) {
      if (tap_count == 2) sample_ = sample<W, 2, constant>;
      if (tap_count == 4) sample_ = sample<W, 4, constant>;
    }
  });
}

template <class W, int TapCount, int Windows>
void RowSampler::sample(const RowSampler& self, const std::byte* const* rows, std::byte* const* out,
                        Index count) {
  constexpr int offset_count = Windows > 0 ? vector_blocks : lanes<W>;
  const std::byte* from[most_rows];
  std::byte* to[most_rows];
  unrolled<most_rows>([&](int i) LK_LAMBDA {
    from[i] = rows[lesser<Index>(i, count - 1)];
    to[i] = out[lesser<Index>(i, count - 1)];
  });
  const Index* next_offsets = self.offsets_.data();
  const u8* next_shuffle = self.shuffles_.data();
  const W* next_weights = reinterpret_cast<const W*>(self.weights_.data());
  for_each_step<lanes<W>>(self.width_, [&](Index x) LK_LAMBDA {
    // The tables of one vector stay in registers for all rows.
    Index starts[TapCount][vector_blocks];
    Vec<u8> shuffles[TapCount][greater(Windows, 1)];
    Vec<W> weights[TapCount];
    unrolled<TapCount>([&](int tap) LK_LAMBDA {
      unrolled<vector_blocks>([&](int block) LK_LAMBDA {
        starts[tap][block] = next_offsets[tap * offset_count + block];
      });
      unrolled<Windows>([&](int window) LK_LAMBDA {
        shuffles[tap][window] = load(next_shuffle);
        next_shuffle += lanes<u8>;
      });
      if constexpr (TapCount > 1) weights[tap] = load(next_weights + tap * lanes<W>);
    });
    const auto pick = [&](const std::byte* row, int tap) LK_LAMBDA {
      if constexpr (Windows == 0) return gather<W>(row, next_offsets + tap * offset_count);
      Vec<u8> bytes(0);
      unrolled<Windows>([&](int window) LK_LAMBDA {
        bytes |= shuffle_blocks(load_blocks(row + window * block_bytes, starts[tap]),
                                shuffles[tap][window]);
      });
      return xsimd::bitwise_cast<W>(bytes);
    };
#pragma GCC unroll 4
    for (Index i = 0; i < most_rows; ++i) {
      Vec<W> sum = pick(from[i], 0);
      if constexpr (TapCount > 1) {
        sum *= weights[0];
        unrolled<TapCount - 1>([&](int before) LK_LAMBDA {
          const int tap = before + 1;
          const Vec<W> more = xsimd::fma(weights[tap], pick(from[i], tap), sum);
          // Only the last tap can lack weight, and zero times infinity would be NaN.
          sum = tap < TapCount - 1 ? more : xsimd::select(weights[tap] > W(0), more, sum);
        });
      }
      store(reinterpret_cast<W*>(to[i]) + x, sum);
    }
    next_offsets += TapCount * offset_count;
    next_weights += TapCount * lanes<W>;
  });
}

}  // namespace lk::LK_ISA
