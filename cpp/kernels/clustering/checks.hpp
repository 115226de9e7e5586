// The checks that the clustering kernels share.
#pragma once

#include "lesionkit/clustering.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {

inline Checks check_pixels(const ConstView& image, const ConstView& mask, Index most_channels = 1) {
  Checks check("image", image, pixel_dtypes, most_channels);
  check.mask(mask);
  return check;
}

/// `start` holds the centres, if they are given.
inline void check_iteration(const Iteration& iteration, Table<double> start) {
  require(iteration.max_iter >= 0, "iteration.max_iter", "must be 0 or more");
  require_not_negative("iteration.tol", iteration.tol);
  if (!iteration.given_start) return;
  for (Index i = 0; i < start.size; ++i) require_finite("the given centers", start[i]);
}

inline void check_exponent(double m) {
  require(m > 1, "fuzziness.m", "must be above 1");
  require_between("fuzziness.m", m, 1, max_fuzziness);
}

inline void check_fuzziness(const Checks& check, const Fuzziness& fuzziness) {
  check_exponent(fuzziness.m);
  const Extent radius = fuzziness.radius;
  for (const Index along : {radius.z, radius.y, radius.x})
    require_between("fuzziness.radius", along, 0, max_spatial_radius);
  check.radius("fuzziness.radius", radius);
}

inline Checks check_clusters(const ConstChannelView& image, const ConstView& mask,
                             const Iteration& iteration, const Clusters& out) {
  Checks check = check_pixels(image, mask, max_cluster_channels);
  check.output("out.labels", out.labels, DType::u8);
  const Index k = check.open_table("out.centers", out.centers, {image.count, image.channels});
  require_between("the number of out.centers", k, 1, max_classes);
  check.table("out.summary", out.summary, {image.count, SummaryColumn::count});
  check_iteration(iteration, out.centers);
  if (image.channels == 1 || iteration.given_start) return check;

  const Index trials = check.open_table("iteration.draws", iteration.draws, {k});
  require(trials > 0, "iteration.draws", "is empty, but several channels need it or a given start");
  for (Index i = 0; i < iteration.draws.size; ++i)
    require_between("iteration.draws", iteration.draws[i], 0, 1);
  return check;
}

}  // namespace lk::LK_ISA
