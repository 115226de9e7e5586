#include "lesionkit/regions.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {

void fill_holes(const ConstView& given_mask, const View& given_out) {
  Checks("mask", given_mask, DType::u8)
      .output("out", given_out, DType::u8, {.may_be_in_place = true});

  const Orientation turn(given_out);
  const ConstView mask = turn(given_mask);
  const View out = turn(given_out);
  for_each_image(mask, 0.4, [&](Index i) {
    BitImage background = BitImage::of(mask, i), outside(mask);
    const Extent last{mask.shape.z - 1, mask.shape.y - 1, mask.shape.x - 1};
    for_each_row({i, {}, mask.shape}, [&](Index z, Index y) {
      u64 *const open = background.row(z, y), *const seeds = outside.row(z, y);
      const bool on_border = y == 0 || y == last.y || (background.deep && (z == 0 || z == last.z));
      for (Index w = 0; w < background.words; ++w) {
        open[w] = ~open[w] & background.valid(w);
        seeds[w] = on_border ? open[w] : 0;
      }
      seeds[0] |= open[0] & 1;
      seeds[last.x / 64] |= open[last.x / 64] & u64{1} << last.x % 64;
    });
    flood(outside, background, false);
    outside.write(out, i, true);
  });
}

}  // namespace lk::LK_ISA
