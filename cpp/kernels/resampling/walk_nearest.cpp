// The nearest voxels along an oblique row.
#include "kernels/resampling/walk.hpp"

namespace lk::LK_ISA {
namespace {

/// In bytes from the anchor.
void locate(const Walk& walk, i32* __restrict offsets) {
  const auto offset = [&](int axis, Index x) LK_LAMBDA {
    const auto last = static_cast<i32>(along(walk.source.shape, axis) - 1);
    const i32 voxel = clamped(along(walk.tracks, axis).place(x).below, 0, last);
    return static_cast<u32>(voxel - along(walk.anchor, axis)) *
           static_cast<u32>(along(walk.source.stride, axis));
  };
  const Index count = round_up(walk.end - walk.begin, walk_step);
  for (Index i = 0, x = walk.begin; i < count; ++i, ++x)
    offsets[i] = static_cast<i32>(offset(0, x) + offset(1, x) + offset(2, x));
}

template <class T, class Out>
void walk_nearest(const Walk& walk) {
  alignas(cache_line) WalkRow<i32> offsets;
  locate(walk, offsets.data());
  const std::byte* const anchor = walk.source.address(walk.anchor.z, walk.anchor.y, walk.anchor.x);
  Out* const out = reinterpret_cast<Out*>(walk.out) + walk.begin;
  const Index count = walk.end - walk.begin, ahead = walk.ahead;
  const auto copy = [&](Index i)
                        LK_LAMBDA { out[i] = *reinterpret_cast<const T*>(anchor + offsets[i]); };
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    prefetch(anchor, ahead + offsets[i]);
    unrolled<4>([&](int lane) LK_LAMBDA { copy(i + lane); });
  }
  for (; i < count; ++i) copy(i);
}

}  // namespace

RowWalker nearest_walker(const Sampling& sampling) {
  RowWalker walker;
  if (sampling.source.dtype == sampling.out.dtype)
    visit_size(sampling.out.dtype, [&]<class T>() { walker = walk_nearest<T, T>; });
  else
    visit_among<u8, u16, i16>(sampling.source.dtype,
                              [&]<class T>() { walker = walk_nearest<T, float>; });
  return walker;
}

}  // namespace lk::LK_ISA
