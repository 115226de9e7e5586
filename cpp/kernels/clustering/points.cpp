#include "kernels/clustering/points.hpp"

#include <numeric>

#include "shared/clustering.hpp"

namespace lk::LK_ISA {
namespace {

template <class T>
Index find_zero(const T* values, Index x, Index end) {
  while (x + lanes<T> <= end && xsimd::none(load(values + x) == Vec<T>(0))) x += lanes<T>;
  while (x < end && values[x] != 0) ++x;
  return x;
}

}  // namespace

void Centers::sort_distinct() {
  std::vector<std::pair<double, std::vector<double>>> keyed;
  for (Index j = 0; j < count(); ++j) {
    const double* const first = (*this)[j];
    keyed.emplace_back(std::accumulate(first, first + channels, 0.0),
                       std::vector(first, first + channels));
  }
  std::ranges::sort(keyed);
  keyed.erase(std::unique(keyed.begin(), keyed.end()), keyed.end());
  values.clear();
  for (const auto& [sum, center] : keyed) values.insert(values.end(), center.begin(), center.end());
}

Frame::Frame(const std::vector<Range>& ranges) {
  Range widest{0, 0};
  for (const Range& range : ranges) {
    origin.push_back(range.empty() ? 0 : clamped(0.0, range.low, range.high));
    if (range.high / 2 - range.low / 2 > widest.high / 2 - widest.low / 2) widest = range;
  }
  scale = unit_scale(widest.low, widest.high);
  span = widest.high * scale - widest.low * scale;
}

Frame Frame::of(const ConstChannelView& image, Index index, const ConstView& mask) {
  const OrderedMask inside(mask.image(index), image);
  std::vector<Range> ranges;
  for (Index c = 0; c < image.channels; ++c)
    ranges.push_back(range_of(image.image(index).channel(c), inside));
  return Frame(ranges);
}

TileHints point_tiles(const ConstView& image, Index k, Extent halo) {
  return {.halo = halo,
          .cycles = 0.4 * static_cast<double>((k + 2) * (image.channels + 2)),
          .max_width = halo.x == 0 ? block_size : (block_size - 2 * halo.x) / 64 * 64,
          .plane_bytes = 4 * k,
          .fixed = true};
}

template <class T>
PointReader<T>::PointReader(const ConstChannelView& image, const ConstView& mask,
                            const Frame& frame, const Tile& tile, Extent halo)
    : frame_(frame),
      size_(tile.width() + 2 * halo.x),
      halo_(halo.x),
      block_(image.channels * block_size),
      inside_(block_size) {
  if (size_ > block_size) throw std::invalid_argument("the window is too wide");
  for (Index c = 0; c < image.channels; ++c) channels_.emplace_back(image.channel(c), tile, halo);
  if (mask) mask_.emplace_back(mask, tile, halo);
}

template <class T>
const T* PointReader<T>::read(Index z, Index y) {
  T *const inside = inside_.data(), *const block = block_.data();
  const Index channels = std::ssize(channels_), size = size_;
  if (mask_.empty()) std::fill_n(inside, size, T(1));
  else mask_[0].read(z, y, inside + halo_);
  for (Index c = 0; c < channels; ++c) channels_[c].read(z, y, block + c * block_size + halo_);

  // The scale is applied in two halves, each of which fits T.
  const int exponent = std::ilogb(frame_.scale);
  const Vec<T> first(std::ldexp(T(1), exponent / 2)),
      second(std::ldexp(T(1), exponent - exponent / 2));
  const Vec<T> zero(0);
  for (Index x = 0; x < size; x += lanes<T>) {
    auto takes_part = load(inside + x) != zero;
    for (Index c = 0; c < channels; ++c) {
      const Vec<T> value = load(block + c * block_size + x);
      takes_part = takes_part & (value - value == zero);
    }
    store(inside + x, xsimd::select(takes_part, Vec<T>(1), zero));
    for (Index c = 0; c < channels; ++c) {
      T* const values = block + c * block_size + x;
      const Vec<T> coordinate = (load(values) - static_cast<T>(frame_.origin[c])) * first * second;
      store(values, xsimd::select(takes_part, coordinate, zero));
    }
  }
  return block;
}

template <class T>
Points<T>::Points(const ConstChannelView& image, Index index, const ConstView& mask,
                  const Frame& frame)
    : channels_(image.channels),
      data_(round_up(image.pixels(), block_size) * (channels_ + 1), Uninitialized{}) {
  // Raster order, so that the sums do not depend on the layout. A strip of rows is read at a time.
  constexpr Index strip_height = 32;
  const Extent shape = image.shape;
  for (Index z = 0; z < shape.z; ++z) {
    for (Index top = 0; top < shape.y; top += strip_height) {
      const Index bottom = lesser(top + strip_height, shape.y);
      std::vector<PointReader<T>> readers;
      for (Index x = 0; x < shape.x; x += block_size) {
        const Tile tile{index, {z, top, x}, {z + 1, bottom, lesser(x + block_size, shape.x)}};
        readers.emplace_back(image, mask, frame, tile);
      }
      for (Index y = top; y < bottom; ++y) {
        for (PointReader<T>& reader : readers) {
          const T *const row = reader.read(z, y), *const inside = reader.inside();
          for (Index x = 0; x < reader.size();) {
            const Index limit = lesser(reader.size(), x + block_size - size_ % block_size);
            const Index run = find_zero(inside, x, limit) - x;
            for (Index c = 0; c < channels_; ++c)
              std::copy_n(row + c * block_size + x, run, &at(size_, c));
            std::fill_n(&at(size_, channels_), run, T(1));
            size_ += run;
            for (x += run; x < reader.size() && inside[x] == 0;) ++x;
          }
        }
      }
      check_interrupt();
    }
  }
  clear_tail();
}

template <class T>
Points<T>::Points(const Levels& levels, const Frame& frame)
    : channels_(1), size_(levels.size()), data_(2 * round_up(size_, block_size), Uninitialized{}) {
  for (Index i = 0; i < size_; ++i) {
    at(i, 0) = static_cast<T>((levels.values[i] - frame.origin[0]) * frame.scale);
    at(i, 1) = static_cast<T>(levels.weights[i]);
  }
  clear_tail();
}

template <class T>
void Points<T>::clear_tail() {
  for (Index c = 0; c <= channels_; ++c)
    for (Index i = size_; i % block_size != 0; ++i) at(i, c) = 0;
}

template class PointReader<float>;
template class PointReader<double>;
template class Points<float>;
template class Points<double>;

}  // namespace lk::LK_ISA
