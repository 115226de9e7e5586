// Reads and writes the rows of a tile in a working type, whatever the dtype, strides and border.
#pragma once

#include <algorithm>

#include "loops/buffer.hpp"
#include "runtime/tiles.hpp"
#include "simd/convert.hpp"

namespace lk::LK_ISA {

/// Copies one image between any two layouts, in blocks that suit the cache.
void copy_image(const ConstView& from, const View& to);

/// The part of one image from `begin` up to `end`.
template <class Byte>
BasicView<Byte> crop(BasicView<Byte> image, Extent begin, Extent end) {
  image.data = image.address(begin.z, begin.y, begin.x);
  image.shape = {end.z - begin.z, end.y - begin.y, end.x - begin.x};
  return image;
}

/// Room for one image in row-major order.
class StagedImage {
 public:
  StagedImage() = default;
  explicit StagedImage(const ConstView& like);
  View view;

 private:
  Buffer<std::byte> memory_;
};

template <class W>
class RowReader {
 public:
  /// `outside` is the value beyond a constant border.
  RowReader(const ConstView& batch, const Tile& tile, Extent halo = {},
            Border border = Border::mirror, W outside = 0)
      : image_(batch.image(tile.image)),
        read_(pixel_reader<W>(batch.dtype)),
        border_(border),
        outside_(outside),
        origin_(tile.begin.x),
        left_(tile.begin.x - halo.x),
        right_(tile.end.x + halo.x) {
    const Extent shape = image_.shape;
    held_.begin = {greater<Index>(tile.begin.z - halo.z, 0),
                   greater<Index>(tile.begin.y - halo.y, 0), greater<Index>(left_, 0)};
    held_.end = {lesser(tile.end.z + halo.z, shape.z), lesser(tile.end.y + halo.y, shape.y),
                 lesser(right_, shape.x)};
    near_ = crop(image_, held_.begin, held_.end);
    if (near_.shape.z > 0 && near_.shape.y > 0 && is_transposed(near_)) {
      staging_ = StagedImage(near_);
      copy_image(near_, staging_.view);
      near_ = staging_.view;
    }
    const Index overhang = greater(held_.begin.x - left_, right_ - held_.end.x);
    is_simple_ = overhang == 0 || (border == Border::mirror && overhang < held_.width());
    if (overhang > 0 && !is_simple_) {
      sources_ = Buffer<Index>(right_ - left_ - held_.width(), Uninitialized{});
      for_each_beyond([&](Index x, Index i) { sources_[i] = border_source(x, shape.x, border); });
    }
    is_copy_ =
        near_.dtype == dtype_of<W>() && near_.stride.x == sizeof(W) && held_.width() >= lanes<W>;
  }

  /// Fills `row[-halo.x .. width + halo.x)`. The row (z, y) may lie beyond the image.
  LK_INLINE void read(Index z, Index y, W* row) const {
    if (!is_simple_ || !held_.holds_row(z, y)) return read_anywhere(z, y, row);
    W* const first = row + (held_.begin.x - origin_);
    const Index size = held_.width(), before = held_.begin.x - left_, after = right_ - held_.end.x;
    const std::byte* const source = near_address(z, y);
    if (is_copy_) {
      const W* const pixels = reinterpret_cast<const W*>(source);
      for_each_step<lanes<W>>(
          size, [&](Index x) LK_LAMBDA { store(first + x, opaque(load(pixels + x))); });
    } else {
      read_(source, near_.stride.x, first, size);
    }
    for (Index i = 1; i <= before; ++i) first[-i] = first[i];
    for (Index i = 1; i <= after; ++i) first[size - 1 + i] = first[size - 1 - i];
  }

  /// As `read` with no halo, but a row of 128 bytes or more that needs no change stays in place.
  const W* peek(Index z, Index y, W* buffer) const {
    const bool in_place = is_copy_ && held_.holds_row(z, y) && held_.width() == right_ - left_ &&
                          held_.width() >= 2 * cache_line / Index{sizeof(W)};
    if (in_place) return reinterpret_cast<const W*>(near_address(z, y));
    read(z, y, buffer);
    return buffer;
  }

 private:
  __attribute__((noinline)) void read_anywhere(Index z, Index y, W* row) const {
    W* const by_x = row - origin_;
    z = border_source(z, image_.shape.z, border_);
    y = border_source(y, image_.shape.y, border_);
    if (z < 0 || y < 0) return std::fill(by_x + left_, by_x + right_, outside_);

    const Index first = held_.begin.x, last = held_.end.x;
    if (held_.holds_row(z, y))
      read_(near_address(z, y), near_.stride.x, by_x + first, last - first);
    else read_(image_.address(z, y, first), image_.stride.x, by_x + first, last - first);

    const Index* const sources = sources_.data();
    for_each_beyond([&](Index x, Index i) LK_LAMBDA {
      const Index source = sources ? sources[i] : border_source(x, image_.shape.x, border_);
      if (source >= first && source < last) by_x[x] = by_x[source];
      else if (source < 0) by_x[x] = outside_;
      else read_(image_.address(z, y, source), image_.stride.x, by_x + x, 1);
    });
  }

  /// Calls `body(x, i)` for the i-th column of the halo that lies beyond the image.
  template <class Body>
  LK_INLINE void for_each_beyond(const Body& body) const {
    Index i = 0;
    for (Index x = left_, first = held_.begin.x; x < first; ++x) body(x, i++);
    for (Index x = held_.end.x, right = right_; x < right; ++x) body(x, i++);
  }

  const std::byte* near_address(Index z, Index y) const {
    return near_.address(z - held_.begin.z, y - held_.begin.y);
  }

  ConstView image_, near_;
  Tile held_{};
  StagedImage staging_;
  Buffer<Index> sources_;  ///< of the columns beyond the image, unless `is_simple_`
  PixelReader<W> read_;
  Border border_;
  W outside_;
  Index origin_, left_, right_;
  bool is_simple_;  ///< a held row needs at most one mirroring at each end
  bool is_copy_;
};

/// Every row of the tile must be written. The output may hold them only once the writer is gone.
template <class W>
class RowWriter {
 public:
  RowWriter(const View& batch, const Tile& tile)
      : part_(crop(batch.image(tile.image), tile.begin, tile.end)),
        write_(pixel_writer<W>(batch.dtype)),
        origin_(tile.begin),
        width_(tile.width()) {
    if (part_.pixels() <= most_staged && is_transposed(part_)) {
      staging_ = std::make_unique<Staging>(part_);
      part_ = staging_->image.view;
    }
    direct_ = part_.dtype == dtype_of<W>() && part_.stride.x == sizeof(W) && width_ >= lanes<W>;
    if (!direct_) buffer_ = Buffer<W>(width_, Uninitialized{});
  }

  void write(Index z, Index y, const W* row) const {
    write_(row, part_.address(z - origin_.z, y - origin_.y), part_.stride.x, width_);
  }

  bool is_direct() const { return direct_; }

  /// A place for a row, which is the output itself where that is possible. It has room for the
  /// width or for one vector, whichever is more, as `for_each_step` needs.
  W* open(Index z, Index y) const {
    return direct_ ? &part_.at<W>(z - origin_.z, y - origin_.y) : buffer_.data();
  }
  void close(Index z, Index y) const {
    if (!direct_) write(z, y, buffer_.data());
  }

  template <class Fill>
  void produce(Index z, Index y, const Fill& fill) const {
    fill(open(z, y));
    close(z, y);
  }

 private:
  static constexpr Index most_staged = 1 << 18;
  struct Staging {
    explicit Staging(const View& part) : target(part), image(part) {}
    ~Staging() { copy_image(image.view, target); }
    View target;
    StagedImage image;
  };

  View part_;
  std::unique_ptr<Staging> staging_;
  PixelWriter<W> write_;
  Extent origin_;
  Index width_;
  bool direct_;
  Buffer<W> buffer_;
};

}  // namespace lk::LK_ISA
