// Statistics of grey values, and the linear map that normalises by them. `mask` is a uint8 view or
// none. Pixels that are masked out, NaN or infinite take no part in the statistics.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// Each image's number of pixels that take part, their mean and their population deviation. Each
/// table is (count). `remainders` is what the means lost when they were rounded to double. The
/// means and deviations of an image with no such pixel are NaN.
LK_API void moments(const ConstView& image, const ConstView& mask, Table<double> pixels,
                    Table<double> means, Table<double> remainders, Table<double> deviations);

/// Exact percentiles, linear between the two nearest values. `percents` are from 0 to 100, and
/// `out` is (count, percents.size). It is NaN for an image with no pixel that takes part.
LK_API void percentiles(const ConstView& image, const ConstView& mask, Table<const double> percents,
                        Table<double> out);

/// (value - origin - remainder) / unit, and with `clip` at least 0 and at most 1. Each table is
/// (count). A unit of 0 counts as 1, and one of NaN gives zeros. NaN and infinite pixels stay as
/// they are. `out` is float64 for a float64 image, else float32.
LK_API void rescale(const ConstView& image, Table<const double> origins,
                    Table<const double> remainders, Table<const double> units, bool clip,
                    const View& out);

}  // namespace lk
