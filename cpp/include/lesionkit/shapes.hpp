// Measures of a mask's shape, and of the values in and around it. Masks are uint8, and non-zero is
// inside. One in 2-D counts as a plane of a volume whose spacing along z is 0. A mask's mesh is
// that of marching cubes, whose vertices lie halfway between a voxel inside and one outside.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

/// The longest side of a mask whose shape is measured.
inline constexpr Index max_shape_side = 1 << 20;

/// Bit 4z + 2y + x of a pattern is corner (z, y, x) of a cube of eight voxels.
inline constexpr Index cube_patterns = 256;

/// How many cubes the mesh crosses, and the sums of the z, y and x of their last corners.
struct PatternColumn {
  static constexpr int cubes = 0, positions = 1, count = 4;
};

/// `centroid` is in voxels along z, y and x, and `extent` is the mesh's along those axes. The rest
/// of the triples have their greatest first: the principal `variances` of the voxels' centres, the
/// sides of the least `box` at any angle that a search finds, and the semi-axes of the least
/// `ellipsoid`. Those two, `diameter` and the convex hull are of the mesh.
struct ShapeColumn {
  static constexpr int voxels = 0, centroid = 1, variances = 4, extent = 7, diameter = 10,
                       hull_volume = 11, hull_area = 12, box = 13, ellipsoid = 16, count = 19;
};

/// `patterns` is (count, cube_patterns, PatternColumn), and `out` is (count, ShapeColumn). The box
/// and the ellipsoid are NaN in 2-D, or unless `enclose` is set. An empty mask has 0 voxels, and
/// NaN for the rest.
LK_API void measure_shape(const ConstView& masks, Axes<double> spacing, bool enclose,
                          Table<std::int64_t> patterns, Table<double> out);

/// The greatest distances between vertices of the mesh that share their z, their y or their x.
/// `out` is (count, 3), and 0 for an empty mask.
LK_API void plane_diameters(const ConstView& masks, Axes<double> spacing, Table<double> out);

/// The voxels inside a mask, the sum of their values, and its sums times z, y and x.
struct MassColumn {
  static constexpr int voxels = 0, total = 1, moments = 2, count = 5;
};

/// `out` is (count, MassColumn).
LK_API void measure_mass(const ConstView& images, const ConstView& masks, Table<double> out);

/// The highest mean around any voxel with the greatest value, and around any voxel at all.
struct PeakColumn {
  static constexpr int at_maximum = 0, highest = 1, count = 2;
};

/// The highest means of the finite values within `radius` of a voxel of the mask. The masks cover
/// the part of the images that starts at `origin`, and their voxels count only where the image is
/// finite. `out` is (count, PeakColumn), and NaN if no voxel counts.
LK_API void sphere_peaks(const ConstView& images, const ConstView& masks, Extent origin,
                         Axes<double> spacing, double radius, Table<double> out);

/// The work of `autocorrelation` for each voxel grows with the sides, so beyond this use an FFT.
inline constexpr Index max_autocorrelation_side = 256;

struct AutocorrelationColumn {
  static constexpr int moran = 0, geary = 1, count = 2;
};

/// Moran's I and Geary's C of the values inside each mask, with pairs weighted by the inverse of
/// their distance. `out` is (count, AutocorrelationColumn), and NaN unless the values are finite
/// and differ.
LK_API void autocorrelation(const ConstView& images, const ConstView& masks, Axes<double> spacing,
                            Table<double> out);

}  // namespace lk
