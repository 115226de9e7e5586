// The checks that the gradient and Canny share.
#pragma once

#include "lesionkit/edges.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {

inline Checks check_operator(const ConstView& image, const GradientOperator& op) {
  const Checks check("image", image, pixel_dtypes);
  require(op.directions == 2 || op.directions == 4, "op.directions", "must be 2 or 4");
  check.spacing("op.spacing", op.spacing);
  return check;
}

}  // namespace lk::LK_ISA
