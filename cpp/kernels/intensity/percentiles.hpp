// Exact percentiles of one image. `out` stays as it is if the image has no value.
#pragma once

#include "kernels/clustering/histogram.hpp"

namespace lk::LK_ISA {

void percentiles_of_levels(const Levels& levels, Table<const double> percents, double* out);
void percentiles_of_floats(const ConstView& image, const OrderedMask& mask,
                           Table<const double> percents, double* out);

}  // namespace lk::LK_ISA
