// Agreement between masks.
#pragma once

#include <optional>

#include "lesionkit/view.hpp"

namespace lk {

/// Pixels inside `a`, inside `b` and inside both.
struct OverlapColumn {
  static constexpr int first = 0, second = 1, both = 2, count = 3;
};

/// `out` is (count, OverlapColumn). Inside means equal to `label` if there is one, else non-zero.
/// The images may be int32 too.
LK_API void overlap(const ConstView& a, const ConstView& b, std::optional<double> label,
                    Table<double> out);

/// The larger of the two directed `percentile` distances between the boundaries of uint8 masks.
LK_API void hausdorff(const ConstView& a, const ConstView& b, double percentile,
                      Axes<double> spacing, Table<double> out);

}  // namespace lk
