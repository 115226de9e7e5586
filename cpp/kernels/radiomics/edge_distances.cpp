// The distance along each row comes from its runs. Two sweeps then bring in the other axes.
#include "kernels/radiomics/families.hpp"
#include "loops/bits.hpp"

namespace lk::LK_ISA {
namespace {

/// 1, 2, ... 2, 1. It writes zeros beyond the run, up to a vector further.
LK_INLINE void fill_run(u16* run, Index length) {
  for (Index x = 0; x < length; x += lanes<u16>) {
    const Vec<u16> from_start = xsimd::sadd(lane_indices<u16>(), Vec<u16>(static_cast<u16>(x + 1)));
    const Vec<u16> from_end =
        xsimd::ssub(Vec<u16>(static_cast<u16>(length - x)), lane_indices<u16>());
    store(run + x, xsimd::min(from_start, from_end));
  }
}

}  // namespace

EdgeDistances::EdgeDistances(const LevelBlock& block, const ConstView& mask)
    : margin_(block.margin + lanes<u16>), memory_(block.shape.z * block.plane_step + 2 * margin_) {
  u16* const distances = memory_.data() + margin_;
  const BitImage bits = BitImage::of(mask, 0);
  for (Index z = 0; z < block.shape.z; ++z) {
    for (Index y = 0; y < block.shape.y; ++y) {
      u16* const row = distances + z * block.plane_step + y * block.row_step;
      const u64* const words = bits.row(z, y);
      Index start = -1;
      for (Index w = 0; w <= bits.words; ++w) {
        for_each_bit(words[w] ^ from_left(words + w), [&](int bit) LK_LAMBDA {
          const Index x = 64 * w + bit;
          if (start >= 0) fill_run(row + start, x - start);
          start = start < 0 ? x : -1;
        });
      }
    }
    check_interrupt();
  }

  // With rows shorter than a vector, the lanes beyond one row are too high until their own turn.
  const Index stride = lesser(lanes<u16>, block.row_step);
  const Index across = block.deep ? block.plane_step : block.row_step;
  const auto lower = [&](u16* at, Index sign) LK_LAMBDA {
    const Vec<u16> nearest = xsimd::min(load(at + sign * block.row_step), load(at + sign * across));
    store(at, xsimd::min(load(at), nearest + u16{1}));
  };
  const Index size = block.shape.z * block.plane_step, count = ceil_div(size, stride);
  for (Index i = 0; i < count; ++i) {
    lower(distances + i * stride, -1);
    check_interrupt_at(i);
  }
  for (Index i = 0; i < count; ++i) {
    lower(distances + size - lanes<u16> - i * stride, 1);
    check_interrupt_at(i);
  }
}

}  // namespace lk::LK_ISA
