// The mesh's vertices lie in two kinds of plane. In one through voxels they are half a voxel from
// the voxels' centres, along y or x. In one between voxels they are where the two sides differ.
// The farthest pair in a plane is the start of one row and the end of another.
#include "kernels/shapes/masks.hpp"

namespace lk::LK_ISA {
namespace {

struct Pixel {
  Index y, x;
};

/// Drops the points that are not corners of the outline on the side of greater x. Their y rises.
void keep_corners(std::vector<Pixel>& points) {
  std::size_t kept = 0;
  for (const Pixel next : points) {
    for (; kept >= 2; --kept) {
      const Pixel a = points[kept - 2], b = points[kept - 1];
      if ((b.x - a.x) * (next.y - a.y) > (next.x - a.x) * (b.y - a.y)) break;
    }
    points[kept++] = next;
  }
  points.resize(kept);
}

/// Finds the greatest diameter in any of the planes that it is given.
class PlaneSearch {
 public:
  PlaneSearch(const BitImage& bits, Axes<double> spacing) : bits_(bits), spacing_(spacing) {}

  /// `word(y, w)` gives the plane's bits, and its vertices reach `overhang` further than two pixels
  /// do, along either axis.
  template <class Word>
  void add(Index overhang, const Word& word) {
    starts_.clear();
    ends_.clear();
    Index left = bits_.shape.x, right = 0;
    for (Index y = 0; y < bits_.shape.y; ++y) {
      const RowSpan span = span_in(0, bits_.words, [&](Index w) { return word(y, w); });
      if (span.empty()) continue;
      starts_.push_back({y, -span.begin});
      ends_.push_back({y, span.end - 1});
      left = lesser(left, span.begin);
      right = greater(right, span.end - 1);
    }
    if (!ends_.empty() && squared(ends_.back().y - ends_[0].y, right - left, overhang) > greatest)
      compare_corners(overhang);
  }

  double greatest = 0;  ///< squared

 private:
  double squared(Index height, Index width, Index overhang) const {
    const auto of = [&](double y, double x) {
      return y * spacing_.y * (y * spacing_.y) + x * spacing_.x * (x * spacing_.x);
    };
    return greater(of(height + overhang, width), of(height, width + overhang));
  }

  void compare_corners(Index overhang) {
    keep_corners(starts_);
    keep_corners(ends_);
    for (const Pixel start : starts_)
      for (const Pixel end : ends_)
        greatest = greater(greatest,
                           squared(std::abs(end.y - start.y), std::abs(end.x + start.x), overhang));
  }

  const BitImage& bits_;
  Axes<double> spacing_;
  std::vector<Pixel> starts_, ends_;  ///< the starts are mirrored in x
};

double diameter_at_one_z(const ConstView& mask, Axes<double> spacing) {
  const Swap swap = Swap::for_long_rows({1, mask.shape.y, mask.shape.x});
  const BitImage bits = BitImage::of(swap(mask), 0);
  PlaneSearch search(bits, swap(spacing));
  // The middle is likely to be widest, and to rule out the rest by their boxes.
  for (Index i = 0, planes = bits.shape.z + 1; i < planes; ++i) {
    check_interrupt();
    const Index z = (i + planes / 2) % planes;
    search.add(1, [&](Index y, Index w) { return bits.row(z, y)[w]; });
    search.add(0, [&](Index y, Index w) { return bits.row(z, y)[w] ^ bits.row(z - 1, y)[w]; });
  }
  return std::sqrt(search.greatest);
}

template <class T>
Axes<T> with_first(int axis, Axes<T> values) {
  if (axis != 0) std::swap(values.z, axis == 1 ? values.y : values.x);
  return values;
}

}  // namespace

void plane_diameters(const ConstView& masks, Axes<double> spacing, Table<double> out) {
  Checks check = check_masks(masks, spacing);
  check.table("out", out, {masks.count, 3});

  if (masks.ndim == 2) spacing.z = 0;
  const int workers = workers_for(4.0 * static_cast<double>(masks.count * masks.pixels()));
  parallel_for(3 * masks.count, workers, [&](Index task, int) {
    const int axis = static_cast<int>(task % 3);
    ConstView mask = masks.image(task / 3);
    mask.shape = with_first(axis, mask.shape);
    mask.stride = with_first(axis, mask.stride);
    out[task] = diameter_at_one_z(mask, with_first(axis, spacing));
  });
}

}  // namespace lk::LK_ISA
