// The steps of `measure_shape`. Those that take bits give their results with `swap` undone.
#pragma once

#include "kernels/shapes/geometry.hpp"
#include "kernels/shapes/masks.hpp"

namespace lk::LK_ISA {

/// Fills (cube_patterns, PatternColumn).
void count_patterns(const BitImage& bits, Swap swap, i64* patterns);

struct Voxels {
  Index count = 0;
  Point centroid{};  ///< in voxels
  Matrix<3> covariance{};
  /// Vertices of the mesh, in half voxels, among which are all corners of its hull.
  std::vector<Point> outposts;
  Point seed{};  ///< the centre of one voxel, in half voxels
};

Voxels survey_voxels(const BitImage& bits, Swap swap);

struct Hull {
  std::vector<Point> corners;  ///< in half voxels; none lies between two others
  double volume = 0, area = 0;
};

/// Of points in half voxels, which surround `seed` by at least 1 along each axis.
Hull convex_hull(std::vector<Point> points, const Point& seed, const Point& spacing);

/// The sides of the least box that a search finds around points that lie about the origin.
Point least_box(const std::vector<Point>& points);

/// The matrix whose eigenvalues are the squared semi-axes of the least ellipsoid around points
/// that span a solid.
Matrix<3> least_ellipsoid(const std::vector<Point>& points);

}  // namespace lk::LK_ISA
