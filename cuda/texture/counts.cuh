// Grey levels and co-occurrence counts in device memory.
#pragma once

#include "common/block.cuh"
#include "shared/texture.hpp"

namespace lk::cuda {

/// Dense uint16 levels, extended by `halo` on every side. A constant border has no level.
View quantize(const Context& context, ConstView image, ConstView mask, const double* bins,
              Extent halo = {}, Border border = Border::constant);

/// Fills (count, offsets, levels, levels), or (count, levels, levels) if `merged`.
void count_pairs(const Context& context, const ConstView& levels, const Pairing& pairing,
                 bool merged, i64* counts);

}  // namespace lk::cuda
