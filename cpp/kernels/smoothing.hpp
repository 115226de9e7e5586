// Separable Gaussian smoothing as a stream of rows, for the filter and for Canny.
#pragma once

#include "loops/rows.hpp"
#include "shared/weights.hpp"

namespace lk::LK_ISA {

template <class T>
struct GaussianWeights {
  GaussianWeights(Axes<double> sigma, Extent reach)
      : radius(reach),
        z(gaussian_weights<T>(sigma.z, reach.z)),
        y(gaussian_weights<T>(sigma.y, reach.y)),
        x(gaussian_weights<T>(sigma.x, reach.x)) {}

  double cycles() const {
    return 0.1 * sizeof(T) +
           0.025 * sizeof(T) * static_cast<double>(radius.z + radius.y + radius.x);
  }

  Extent radius;
  std::vector<T> z, y, x;
};

/// Filters a row with symmetric `weights` for offsets 0..radius. Beside the row there must be room
/// for the radius, rounded up to whole vectors.
template <class T>
void weigh_along_row(const std::vector<T>& weights, const T* row, T* out, Index n);

/// The last `size` rows of a stream, addressed by their offset from the middle one.
template <class T>
class RowRing {
 public:
  RowRing(Index size, Index width, Index margin) : size_(size), rows_(size, width, margin) {
    for (Index i = 0; i < 2 * size; ++i) order_.push_back(rows_[i < size ? i : i - size]);
  }

  /// Drops the oldest row, and returns it for the newest to be written into.
  T* push() {
    T* const row = order_[oldest_];
    oldest_ = oldest_ + 1 == size_ ? 0 : oldest_ + 1;
    return row;
  }
  T* const* middle() const { return order_.data() + oldest_ + size_ / 2; }

 private:
  Index size_, oldest_ = 0;
  Rows<T> rows_;
  std::vector<T*> order_;
};

template <class T>
class Smoother {
 public:
  Smoother(const ConstView& image, const Tile& tile, const GaussianWeights<T>& weights,
           Border border);

  /// Calls `emit(z, y, fill)` for each row of the tile; `fill(row)` writes the smoothed row.
  template <class Emit>
  void run(const Emit& emit) {
    const Extent radius = weights_.radius;
    for (Index z = tile_.begin.z - radius.z; z < tile_.end.z + radius.z; ++z) {
      if (radius.z > 0) plane_ = planes_.push();
      for (Index y = tile_.begin.y - radius.y; y < tile_.end.y + radius.y; ++y)
        if (take_row(z, y)) emit(z - radius.z, y - radius.y, [&](T* row) { finish_row(row); });
      if (radius.z > 0) check_interrupt();
    }
  }

 private:
  /// Reads one row and smooths it along z. True if that completes a row of the tile.
  bool take_row(Index z, Index y);
  void finish_row(T* out) const;

  const Tile tile_;
  const GaussianWeights<T>& weights_;
  const RowReader<T> reader_;
  const Index margin_, pitch_;
  RowRing<T> planes_, rows_;
  const Rows<T> columns_;
  T* plane_ = nullptr;
};

}  // namespace lk::LK_ISA
