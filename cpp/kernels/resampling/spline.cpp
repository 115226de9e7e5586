// The prefilter of the cubic B-spline. Along each axis, a recursion runs forwards and another back:
//
//   sum[i]         = voxel[i] + pole * sum[i - 1]
//   coefficient[i] = -6 * pole * sum[i] + pole * coefficient[i + 1]
//
// Lines are mirrored at their ends. A voxel that is not finite cuts its line, and each piece goes
// on with the value at its cut end.
#include "kernels/resampling/spline.hpp"

#include <sys/mman.h>

#include <atomic>
#include <numbers>

namespace lk::LK_ISA {
namespace {

template <class W>
constexpr W pole = std::numbers::sqrt3 - 2;

/// Lines that lie side by side, so that each step along them is a row of whole vectors.
template <class W>
struct Lines {
  W* data;
  Index length, pitch, width;

  W* operator[](Index i) const { return data + i * pitch; }
};

/// The steps of the recursions. Without a cut, both variants give the same bytes.
template <class W, bool MayBeCut>
struct Recursion {
  static LK_INLINE Vec<W> unless_cut(Vec<W> neighbour, Vec<W> joined, Vec<W> cut) {
    if constexpr (MayBeCut) return xsimd::select(xsimd::isnan(neighbour), cut, joined);
    else return joined;
  }

  /// Infinity becomes NaN, and all NaNs become the same one.
  static LK_INLINE Vec<W> screened(Vec<W> voxel) {
    return unless_cut(voxel - voxel, voxel, std::numeric_limits<W>::quiet_NaN());
  }

  /// The sum after a long run of one value.
  static LK_INLINE Vec<W> settled(Vec<W> voxel) { return voxel * W(1 / (1 - pole<double>)); }

  static LK_INLINE Vec<W> forward(Vec<W> before, Vec<W> voxel) {
    return unless_cut(before, xsimd::fma(Vec<W>(pole<W>), before, voxel), settled(voxel));
  }

  static LK_INLINE Vec<W> at_mirror(Vec<W> before, Vec<W> sum) {
    return xsimd::fma(Vec<W>(pole<W>), unless_cut(before, before, sum), sum) *
           std::numbers::sqrt3_v<W>;
  }

  static LK_INLINE Vec<W> backward(Vec<W> before, Vec<W> sum, Vec<W> after) {
    const Vec<W> voxel = xsimd::fma(Vec<W>(-pole<W>), unless_cut(before, before, sum), sum);
    return unless_cut(after, xsimd::fma(Vec<W>(pole<W>), after, sum * W(-6 * pole<double>)),
                      at_mirror(settled(voxel), sum));
  }
};

/// The most lines that `filter_strip` takes.
template <class W>
constexpr Index strip_width = 2048 / sizeof(W);

template <class W, bool MayBeCut>
void filter_strip(const Lines<W> lines) {
  using Step = Recursion<W, MayBeCut>;
  const auto produce = [&](Index i, W* row, const auto& value) LK_LAMBDA {
    check_interrupt_at(i);
    for (Index x = 0; x < lines.width; x += lanes<W>) store(row + x, value(x));
  };
  alignas(cache_line) W lead_in[strip_width<W>];  // the sums just before the first voxel
  const auto sums_before = [&](Index i) { return i > 0 ? lines[i - 1] : lead_in; };

  constexpr Index horizon = spline_horizon(dtype_of<W>());
  for (Index i = horizon; i > 0; --i) {
    const W* const row = lines[border_source(i, lines.length, Border::mirror)];
    produce(i, lead_in, [&](Index x) LK_LAMBDA {
      const Vec<W> voxel = Step::screened(load(row + x));
      return i == horizon ? Step::settled(voxel) : Step::forward(load(lead_in + x), voxel);
    });
  }
  for (Index i = 0; i < lines.length; ++i) {
    W *const row = lines[i], *const before = sums_before(i);
    produce(i, row, [&](Index x) LK_LAMBDA {
      return Step::forward(load(before + x), Step::screened(load(row + x)));
    });
  }
  W* const last = lines[lines.length - 1];
  produce(0, last, [&, before = sums_before(lines.length - 1)](Index x) LK_LAMBDA {
    return Step::at_mirror(load(before + x), load(last + x));
  });
  for (Index i = lines.length - 2; i >= 0; --i) {
    W *const row = lines[i], *const before = sums_before(i), *const after = lines[i + 1];
    produce(i, row, [&](Index x) LK_LAMBDA {
      return Step::backward(load(before + x), load(row + x), load(after + x));
    });
  }
}

/// False if a value is not finite, or so large that the filter could make it so.
template <class W>
bool is_tame(const W* row, Index width) {
  using Bits = xsimd::as_integer_t<W>;
  Vec<Bits> largest(0);  // magnitudes sort as their bits do, with NaN last
  for (Index x = 0; x < width; x += lanes<W>)
    largest = xsimd::max(largest, xsimd::bitwise_cast<Bits>(xsimd::abs(load(row + x))));
  return xsimd::all(largest < std::bit_cast<Bits>(std::numeric_limits<W>::max() / 64));
}

template <class W>
class Prefilter {
 public:
  Prefilter(const ConstView& image, const View& out, const Axes<Coordinate>& map)
      : image_(image), out_(out), map_(map), pitch_(out.stride.y / Index{sizeof(W)}) {}

  void run() {
    const Extent shape = out_.shape;
    const TileGrid tiles(image_, {.cycles = 3, .max_width = shape.x});
    // A plane that one tile holds is filtered along y while it is in the cache.
    const bool holds_planes = tiles[0].height() == shape.y;
    parallel_for(tiles.count(), tiles.workers(), [&](Index index, int) {
      read_tile(tiles[index], holds_planes && map_.y.order == 3);
    });
    if (map_.y.order == 3 && !holds_planes)
      filter_in_parallel({row(0, 0), shape.y, pitch_, pitch_}, shape.z);
    if (map_.z.order == 3)
      filter_in_parallel({row(0, 0), shape.z, shape.y * pitch_, shape.y * pitch_}, 1);
  }

 private:
  /// So many rows are turned into lines side by side, to hide the latency of the recursion.
  static constexpr Index band = 128 / sizeof(W);

  /// With its margin.
  W* row(Index z, Index y) const { return &out_.at<W>(z, y) - Spline::margin; }

  void read_tile(const Tile& tile, bool along_y) {
    const Index width = out_.shape.x, margin = Spline::margin;
    const RowReader<W> reader(image_, tile);
    const Buffer<W> turned(map_.x.order == 3 ? width * band_pitch(tile) : 0);
    for (Index z = tile.begin.z; z < tile.end.z; ++z) {
      for (Index first = tile.begin.y; first < tile.end.y; first += band) {
        const Index end = lesser(first + band, tile.end.y);
        for (Index y = first; y < end; ++y) {
          W* const values = row(z, y);
          store(values, Vec<W>(0));
          store(values + pitch_ - lanes<W>, Vec<W>(0));
          if (pitch_ > lanes<W>) store(values + pitch_ - 2 * lanes<W>, Vec<W>(0));
          reader.read(z, y, values + margin);
          if (image_.dtype == dtype_of<W>() && !may_be_cut_ && !is_tame(values, pitch_))
            may_be_cut_ = true;
        }
        if (map_.x.order == 3)
          filter_rows(crop(out_, {z, first, 0}, {z + 1, end, width}), turned.data(),
                      band_pitch(tile));
        for (Index i = 1; i <= margin; ++i) {
          const Index left = border_source(-i, width, Border::mirror);
          for (Index y = first; y < end; ++y) {
            W* const values = row(z, y) + margin;
            values[-i] = values[left];
            values[width - 1 + i] = values[width - 1 - left];
          }
        }
      }
      if (along_y) filter({row(z, 0), out_.shape.y, pitch_, pitch_});
    }
  }

  static Index band_pitch(const Tile& tile) {
    return round_up(lesser(tile.height(), band), lanes<W>);
  }

  void filter_rows(const View& rows, W* scratch, Index pitch) const {
    constexpr Index item = sizeof(W);
    View turned = rows;
    turned.data = reinterpret_cast<std::byte*>(scratch);
    turned.stride = {0, item, pitch * item};
    copy_box(rows, turned);
    filter({scratch, rows.shape.x, pitch, round_up(rows.shape.y, lanes<W>)});
    copy_box(turned, rows);
  }

  void filter(const Lines<W> lines) const {
    const FlushTinyResults flush;  // a sum decays for ever across a background of zeros
    const auto filter_one = may_be_cut_ ? filter_strip<W, true> : filter_strip<W, false>;
    for (Index x = 0; x < lines.width; x += strip_width<W>)
      filter_one(
          {lines.data + x, lines.length, lines.pitch, lesser(strip_width<W>, lines.width - x)});
  }

  /// Filters `count` sets of lines that follow each other in memory.
  void filter_in_parallel(const Lines<W> lines, Index count) const {
    const int workers = workers_for(static_cast<double>(out_.pixels()));
    const Index share = round_up(ceil_div(lines.width * count, workers), cache_line / sizeof(W));
    const Index width = lesser(share, strip_width<W>), strips = ceil_div(lines.width, width);
    parallel_for(count * strips, workers, [&](Index index, int) {
      const Index x = index % strips * width;
      filter({lines[index / strips * lines.length] + x, lines.length, lines.pitch,
              lesser(width, lines.width - x)});
    });
  }

  ConstView image_;
  View out_;
  Axes<Coordinate> map_;
  Index pitch_;
  std::atomic<bool> may_be_cut_ = false;
};

/// Faulting a large copy in by small pages takes longer than filtering it.
void ask_for_huge_pages([[maybe_unused]] std::byte* memory, [[maybe_unused]] Index size) {
#ifdef MADV_HUGEPAGE
  constexpr Index huge_page = 2 << 20;
  const Index skip = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  if (size >= skip + huge_page)
    madvise(memory + skip, (size - skip) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace

Spline::Spline(const ConstView& image, const Axes<Coordinate>& map) {
  visit_real(image.dtype, [&]<class W>() {
    const Extent shape = image.shape;
    const Index item = sizeof(W), row = round_up(shape.x + 2 * margin, lanes<W>) * item;
    const Index size = shape.z * shape.y * row;
    memory_ = Buffer<std::byte>(size, Uninitialized{});
    ask_for_huge_pages(memory_.data(), size);
    coefficients_ =
        view_of(reinterpret_cast<W*>(memory_.data()) + margin, shape.z, shape.y, shape.x);
    coefficients_.stride = {shape.y * row, row, item};
    Prefilter<W>(image, coefficients_, map).run();
  });
}

}  // namespace lk::LK_ISA
