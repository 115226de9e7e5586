#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

/// A variance below this share of the greatest is rounding, and counts as 0.
constexpr double least_variance = 1e-14;

double diameter_of(const std::vector<Point>& points) {
  // The copies of the first point that fill the last vector change nothing.
  const Index count = padded<double>(std::ssize(points));
  const Rows<double> axes(3, count);
  for (Index i = 0; i < count; ++i)
    for (int axis = 0; axis < 3; ++axis)
      axes[axis][i] = points[i < std::ssize(points) ? i : 0][axis];
  Vec<double> greatest(0);
  for (Index i = 0; i < count; i += lanes<double>) {
    if (i % 256 == 0) check_interrupt();
    const Vec<double> z = load(axes[0] + i), y = load(axes[1] + i), x = load(axes[2] + i);
    for (Index j = i; j < count; ++j) {
      const Vec<double> dz = z - axes[0][j], dy = y - axes[1][j], dx = x - axes[2][j];
      greatest = xsimd::max(greatest, dz * dz + dy * dy + dx * dx);
    }
  }
  return std::sqrt(xsimd::reduce_max(greatest));
}

/// Turns half voxels into voxels from the middle of the points' box, and gives that box's sides.
Point centre(std::vector<Point>& points) {
  Point low = points[0], high = low;
  for (const Point& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = lesser(low[axis], point[axis]);
      high[axis] = greater(high[axis], point[axis]);
    }
  }
  for (Point& point : points)
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = point[axis] / 2 - (low[axis] + high[axis]) / 4;
  return (high - low) * Point{0.5, 0.5, 0.5};
}

void measure_voxels(const Voxels& voxels, const Point& spacing, double* row) {
  Point variances = eigenvalues(voxels.covariance, spacing);
  for (double& variance : variances)
    if (variance < least_variance * variances[0]) variance = 0;
  std::ranges::copy(voxels.centroid, row + ShapeColumn::centroid);
  std::ranges::copy(variances, row + ShapeColumn::variances);
}

void measure_hull(Hull hull, const Point& spacing, bool enclose, double* row) {
  row[ShapeColumn::hull_volume] = hull.volume;
  row[ShapeColumn::hull_area] = hull.area;
  std::ranges::copy(centre(hull.corners) * spacing, row + ShapeColumn::extent);
  if (enclose) {
    const Point squares = eigenvalues(least_ellipsoid(hull.corners), spacing);
    for (int i = 0; i < 3; ++i) row[ShapeColumn::ellipsoid + i] = std::sqrt(squares[i]);
  }
  for (Point& corner : hull.corners) corner = corner * spacing;
  row[ShapeColumn::diameter] = diameter_of(hull.corners);
  if (enclose) std::ranges::copy(least_box(hull.corners), row + ShapeColumn::box);
}

}  // namespace

void measure_shape(const ConstView& masks, Axes<double> spacing, bool enclose,
                   Table<std::int64_t> patterns, Table<double> out) {
  Checks check = check_masks(masks, spacing);
  check.table("patterns", patterns, {masks.count, cube_patterns, PatternColumn::count});
  check.table("out", out, {masks.count, ShapeColumn::count});

  const bool deep = masks.ndim == 3;
  const Point steps{deep ? spacing.z : 0, spacing.y, spacing.x};
  const Swap swap = Swap::for_long_rows(masks.shape);
  for_each_image(masks, 4, [&](Index i) {
    const BitImage bits = BitImage::of(swap(masks), i);
    count_patterns(bits, swap, &patterns[i * cube_patterns * PatternColumn::count]);
    Voxels voxels = survey_voxels(bits, swap);
    double* const row = &out[i * ShapeColumn::count];
    std::fill_n(row, ShapeColumn::count, std::numeric_limits<double>::quiet_NaN());
    row[ShapeColumn::voxels] = static_cast<double>(voxels.count);
    if (voxels.count == 0) return;
    measure_voxels(voxels, steps, row);
    measure_hull(convex_hull(std::move(voxels.outposts), voxels.seed, steps), steps,
                 enclose && deep, row);
  });
}

}  // namespace lk::LK_ISA
