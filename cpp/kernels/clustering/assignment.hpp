// Passes over one image of a batch that need its pixels in place: labels, memberships and
// spatial FCM.
#pragma once

#include "kernels/clustering/classes.hpp"

namespace lk::LK_ISA {

struct Scene {
  const ConstChannelView& image;
  const ConstView& mask;
  Index index;
};

/// Labels the grey levels of one image by comparing them with the midpoints between sorted centres.
void label_by_thresholds(const ConstView& image, const OrderedMask& mask,
                         const std::vector<double>& centers, const View& labels);

/// Labels each pixel with its nearest centre, and returns the sum of squared distances.
double label_by_distance(const Scene& scene, const Frame& frame, const Centers& centers,
                         const View& labels);

void label_by_membership(const Scene& scene, const Frame& frame, const Centers& centers,
                         const Fuzziness& fuzziness, const View& labels);

void write_memberships(const Scene& scene, const Frame& frame, const Centers& centers,
                       const Fuzziness& fuzziness, const ChannelView& out);

Progress run_spatial_fuzzy(const Scene& scene, const Frame& frame, const Iteration& iteration,
                           const Fuzziness& fuzziness, Centers& centers);

}  // namespace lk::LK_ISA
