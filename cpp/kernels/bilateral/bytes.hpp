#pragma once

#include "shared/pixel.hpp"

namespace lk::LK_ISA {

/// The bilateral filter of grey uint8 images over a small window, where the instruction set can
/// look bytes up in registers. Returns false, with nothing done, in every other case.
bool try_byte_tables(const ConstView& image, const View& out, Table<const double> sigma_range,
                     Axes<double> sigma, Extent radius, Border border);

}  // namespace lk::LK_ISA
