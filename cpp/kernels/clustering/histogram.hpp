// Passes over the values of one image that lie inside its mask.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "loops/scan.hpp"

namespace lk::LK_ISA {

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool empty() const { return low > high; }
};

Range range_of(const ConstView& image, const OrderedMask& mask);

/// Grey levels in rising order, with the number of pixels at each.
struct Levels {
  std::vector<double> values, weights;
  /// The sum of squares that was lost where several values were merged into one level.
  double residual = 0;

  Index size() const { return std::ssize(values); }
  void add(double value, double weight) {
    values.push_back(value);
    weights.push_back(weight);
  }
};

/// Every value that occurs in an 8- or 16-bit image.
Levels count_integer_levels(const ConstView& image, const OrderedMask& mask);

/// The same for floats in `range`, if they hold such integers, as scans read into floats often do.
std::optional<Levels> count_whole_levels(const ConstView& image, const OrderedMask& mask,
                                         Range range);

}  // namespace lk::LK_ISA
