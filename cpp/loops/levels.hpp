// Reads the rows of a tile as grey levels.
#pragma once

#include "loops/rows.hpp"
#include "shared/quantize.hpp"

namespace lk::LK_ISA {

void quantize(const float* values, Index n, Quantizer quantizer, u16* levels);
void quantize(const double* values, Index n, Quantizer quantizer, u16* levels);

class LevelReader {
 public:
  /// What lies beyond a constant border has no level.
  LevelReader(const ConstView& image, const ConstView& mask, Quantizer quantizer, const Tile& tile,
              Extent halo = {}, Border border = Border::mirror);

  /// Fills `row[-halo.x .. width + halo.x)`. False if the mask or the border leaves no pixel.
  bool read(Index z, Index y, u16* row) const;

 private:
  Quantizer quantizer_;
  Index halo_, size_;
  std::optional<RowReader<u8>> mask_;
  std::optional<RowReader<u16>> bytes_;
  std::optional<RowReader<float>> floats_;
  std::optional<RowReader<double>> doubles_;
  Buffer<u8> flags_;
  Buffer<u16> table_;
  Buffer<double> values_;
};

}  // namespace lk::LK_ISA
