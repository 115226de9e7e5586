// Globally optimal K-means on sorted levels, by dynamic programming.
#pragma once

#include "kernels/clustering/histogram.hpp"

namespace lk::LK_ISA {

struct Partition {
  std::vector<Index> ends;  ///< one past the last level of each class
  std::vector<double> centers;
  double inertia = 0;
};

/// The best partitions into `least_k`..`most_k` classes. None has more classes than levels.
std::vector<Partition> best_partitions(const Levels& levels, Index least_k, Index most_k);

struct GraySolution {
  Levels levels;
  std::vector<Partition> partitions;
};

/// `best_partitions` of one image of any pixel type.
GraySolution solve_gray(const ConstView& image, const OrderedMask& mask, Index least_k,
                        Index most_k);

}  // namespace lk::LK_ISA
