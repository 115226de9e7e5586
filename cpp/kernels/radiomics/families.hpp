// The families of features that work on grey levels.
#pragma once

#include "kernels/radiomics/block.hpp"

namespace lk::LK_ISA {

/// The sum of each feature over the matrices that were not empty.
struct FeatureSums {
  std::array<double, feature_count> values{};
  double matrices = 0;

  void absorb(const FeatureSums& other) {
    for (std::size_t f = 0; f < values.size(); ++f) values[f] += other.values[f];
    matrices += other.matrices;
  }
};

/// The pixels of one image at each level, with none at level 0.
std::vector<i64> count_by_level(const ConstView& image, const ConstView& mask, Quantizer quantizer);
FeatureSums describe_histogram(const std::vector<i64>& histogram);

/// These two need the slab's histogram.
FeatureSums describe_runs(const Slab& slab, bool merge_directions, int skipped);
FeatureSums describe_tones(const Slab& slab, bool counts_lone);

FeatureSums describe_pairs(const Slab& slab, bool merge_directions);
FeatureSums describe_dependence(const Slab& slab);

/// Laid out as the block: the steps across faces from each pixel to the outside of `mask`.
class EdgeDistances {
 public:
  EdgeDistances(const LevelBlock& block, const ConstView& mask);
  const u16* data() const { return memory_.data() + margin_; }

 private:
  Index margin_;
  Buffer<u16> memory_;
};

/// The features by size and by distance. With no `distances`, only the sizes are described.
std::pair<FeatureSums, FeatureSums> describe_zones(const Slab& slab,
                                                   const EdgeDistances* distances);

}  // namespace lk::LK_ISA
