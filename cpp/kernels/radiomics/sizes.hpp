// The matrix that four families share: counts by grey level and by a size, which is the length of a
// run, the pixels or the distance of a zone, or the number of equal neighbours plus one.
#pragma once

#include "kernels/radiomics/families.hpp"

namespace lk::LK_ISA {

class SizeCounts {
 public:
  /// Sizes up to `tabled` have a row of counters. The rare larger ones are listed.
  SizeCounts(Index levels, Index tabled)
      : levels_(levels), tabled_(tabled), rows_(tabled + 1, levels + 1) {}

  /// A function of (level, size) that counts one. It holds what a tight loop needs in registers.
  auto counter() {
    return [this, cells = rows_[0], pitch = rows_.pitch(), tabled = tabled_](Index level,
                                                                             Index size) LK_LAMBDA {
      if (size <= tabled) [[likely]]
        ++cells[size * pitch + level];
      else list(level, size);
    };
  }

  /// Counts as of size 1 the pixels of the `histogram` that nothing counted so far covers.
  void count_rest_as_single(const std::vector<i64>& histogram);
  void absorb(const SizeCounts& other);
  /// The 16 features in the IBSI's order, and then the energy. `pixels` is what the counts are a
  /// percentage of.
  FeatureSums describe(double pixels);

 private:
  void list(Index level, Index size);

  Index levels_, tabled_;
  Rows<i64> rows_;
  std::vector<u64> listed_;  ///< size * 65536 + level
};

}  // namespace lk::LK_ISA
