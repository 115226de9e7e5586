// Pixels as points with one coordinate per channel, and the centres that move among them.
#pragma once

#include <vector>

#include "kernels/clustering/histogram.hpp"
#include "loops/rows.hpp"

namespace lk::LK_ISA {

/// Points are handled in blocks of this many, each channel of a block in a row of its own.
inline constexpr Index block_size = 256;

/// Centres in rising order of their sums once `sort_distinct` has run.
struct Centers {
  Index channels = 1;
  std::vector<double> values;

  Index count() const { return std::ssize(values) / channels; }
  double* operator[](Index j) { return values.data() + j * channels; }
  const double* operator[](Index j) const { return values.data() + j * channels; }
  void sort_distinct();
};

/// Maps pixel values to coordinates of about unit range, so that squares cannot overflow and a
/// large common offset costs no precision.
struct Frame {
  explicit Frame(const std::vector<Range>& ranges);
  static Frame of(const ConstChannelView& image, Index index, const ConstView& mask);

  template <class T>
  std::vector<T> inward(const Centers& centers) const {
    std::vector<T> coordinates;
    for (Index i = 0; i < std::ssize(centers.values); ++i)
      coordinates.push_back(
          static_cast<T>((centers.values[i] - origin[i % centers.channels]) * scale));
    return coordinates;
  }
  double outward(double coordinate, Index channel) const {
    return coordinate / scale + origin[channel];
  }

  std::vector<double> origin;
  double scale = 1;
  double span = 0;  ///< the widest range of any channel, in coordinates
};

/// Reads a tile no wider than a block, row by row, as blocks of points.
template <class T>
class PointReader {
 public:
  PointReader(const ConstChannelView& image, const ConstView& mask, const Frame& frame,
              const Tile& tile, Extent halo = {});

  /// The next block. Points that take no part have zero coordinates and zero in `inside()`.
  const T* read(Index z, Index y);
  const T* inside() const { return inside_.data(); }
  Index size() const { return size_; }

 private:
  const Frame& frame_;
  Index size_, halo_;
  std::vector<RowReader<T>> channels_, mask_;
  Buffer<T> block_, inside_;
};

/// Tiles whose rows, with their halo, fit a block. They do not depend on the thread count.
TileHints point_tiles(const ConstView& image, Index k, Extent halo = {});

/// The points that take part, packed in blocks. A block's last row holds their weights.
template <class T>
class Points {
 public:
  Points(const ConstChannelView& image, Index index, const ConstView& mask, const Frame& frame);
  Points(const Levels& levels, const Frame& frame);

  Index size() const { return size_; }
  Index channels() const { return channels_; }
  Index block_count() const { return ceil_div(size_, block_size); }
  T* block(Index index) const { return data_.data() + index * (channels_ + 1) * block_size; }
  T& at(Index point, Index channel) const {
    return block(point / block_size)[channel * block_size + point % block_size];
  }

 private:
  void clear_tail();

  Index channels_, size_ = 0;
  Buffer<T> data_;
};

}  // namespace lk::LK_ISA
