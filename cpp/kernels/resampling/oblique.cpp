// Resampling by any map. The output is cut into tiles whose part of the source stays in the cache.
#include "kernels/resampling/walk.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index tile_voxels = 1 << 16;

/// How far a position can move within a box of the output.
double travel(const Coordinate& coordinate, Extent size) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += std::abs(along(coordinate.step, axis)) * static_cast<double>(along(size, axis) - 1);
  return sum;
}

/// Rows go along the axis of the output on which a step costs least, counted in cache lines of the
/// source. Turning rows that are not dense in the output costs about half a line a voxel, and
/// starting a row costs about 16.
Orientation best_orientation(const Sampling& sampling) {
  ConstView costs = sampling.out;
  for (int own = 0; own < 3; ++own) {
    double bytes = along(costs.stride, own) == size_of(costs.dtype) ? 0 : cache_line / 2;
    bytes += static_cast<double>(16 * cache_line / along(costs.shape, own));
    for (int axis = 0; axis < 3; ++axis) {
      const Index stride = lesser(std::abs(along(sampling.source.stride, axis)), cache_line);
      const double step = std::abs(along(along(sampling.map, axis).step, own));
      bytes += lesser<double>(step * static_cast<double>(stride), cache_line);
    }
    along(costs.stride, own) = static_cast<Index>(bytes);
  }
  return Orientation(costs);
}

Extent tile_size(const Sampling& sampling, int workers) {
  const Index share = sampling.out.pixels() * sampling.out.count / (workers > 1 ? 4 * workers : 1);
  Extent ideal{16, 16, longest_walk};
  if (const int dense = dense_axis(sampling.out); dense != 2) along(ideal, dense) = 64;
  return halved_until(sampling.out.shape, ideal, [&](Extent size) {
    double bytes = 0;
    for (int axis = 0; axis < 3; ++axis)
      bytes += (travel(along(sampling.map, axis), size) + 2) *
               static_cast<double>(std::abs(along(sampling.source.stride, axis)));
    return size.x <= longest_walk && volume(size) <= lesser(tile_voxels, share) && bytes < 0x1p31;
  });
}

/// The processor cannot foresee an oblique walk, so the walkers prefetch: some rows further on,
/// and at the side of the taps that faces the next plane.
Index bytes_ahead(const Sampling& sampling) {
  constexpr double rows = 4;
  Index bytes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [step, offset, order] = along(sampling.map, axis);
    const double to_side = (order + 1) / 2.0 * clamped(2 * step.z, -1.0, 1.0);
    const double voxels = rows * step.y + to_side + (order > 0 ? 0.5 : 0);
    const auto length = static_cast<double>(along(sampling.source.shape, axis));
    bytes += std::llrint(clamped(voxels, -length, length)) * along(sampling.source.stride, axis);
  }
  return bytes;
}

/// Sets the items of a row from `begin` to `end`.
using RowFiller = void (*)(std::byte* row, Index begin, Index end, double value);

RowFiller row_filler(DType dtype) {
  RowFiller filler = nullptr;
  visit_pixel_or_label(dtype, [&]<class T>() {
    filler = [](std::byte* row, Index begin, Index end, double value) {
      std::fill_n(reinterpret_cast<T*>(row) + begin, end - begin, static_cast<T>(value));
    };
  });
  return filler;
}

void sample_tile(const Sampling& sampling, const Tile& tile, const RowWalker& walker) {
  const ConstView source = sampling.source.image(tile.image);
  const auto track = [&](int axis) {
    return Track(along(sampling.map, axis), along(source.shape, axis), sampling.order() == 0, tile);
  };
  Axes<Track> tracks{track(0), track(1), track(2)};
  Extent anchor;
  for (int axis = 0; axis < 3; ++axis) {
    along(tracks, axis).go_to_plane(tile.begin.z);
    along(tracks, axis).go_to_row(tile.begin.y);
    const Index below = along(tracks, axis).place(0).below;
    along(anchor, axis) = clamped<Index>(below, 0, along(source.shape, axis) - 1);
  }
  const Index ahead = bytes_ahead(sampling);
  const RowFiller fill = row_filler(sampling.out.dtype);
  const Index width = tile.width();
  write_by_rows(crop(sampling.out.image(tile.image), tile.begin, tile.end), [&](const View& out) {
    for_each_row(tile, [&](Index z, Index y) {
      Index begin = 0, end = width;
      for (Track* own : {&tracks.z, &tracks.y, &tracks.x}) {
        if (y == tile.begin.y) own->go_to_plane(z);
        own->go_to_row(y);
        own->clip(begin, end);
      }
      std::byte* const row = out.address(z - tile.begin.z, y - tile.begin.y);
      if (begin < end) {
        const Index first = clamped<Index>(end - walk_step, 0, begin);
        walker({tracks, source, anchor, ahead, first, clamped(first + walk_step, end, width), row});
      }
      if (begin > 0) fill(row, 0, begin, sampling.fill);
      if (end < width) fill(row, end, width, sampling.fill);
    });
  });
}

}  // namespace

void sample_oblique(const Sampling& given) {
  for (const Coordinate& coordinate : {given.map.z, given.map.y, given.map.x})
    require(std::abs(coordinate.offset) + travel(coordinate, given.out.shape) < Track::most_reach,
            "mapping", "must span less than 2^30 voxels if it is oblique");
  const int order = given.order();
  Sampling sampling = given;
  const Orientation orient = best_orientation(given);
  sampling.out = orient(given.out);
  for (Coordinate* coordinate : {&sampling.map.z, &sampling.map.y, &sampling.map.x})
    coordinate->step = orient(coordinate->step);

  const RowWalker walker = order == 0   ? nearest_walker(sampling)
                           : order == 1 ? linear_walker(sampling)
                                        : cubic_walker(sampling);
  const Extent shape = sampling.out.shape;
  const double cycles = order == 0 ? 2 : order == 1 ? 5 : 20;
  const int workers = workers_for(cycles * static_cast<double>(volume(shape) * sampling.out.count));
  const Boxes tiles({}, shape, tile_size(sampling, workers));
  parallel_for(sampling.out.count * tiles.count(), workers, [&](Index index, int) {
    std::optional<FlushTinyResults> flush;  // a spline fades into a background of zeros
    if (order == 3) flush.emplace();
    sample_tile(sampling, tiles[index], walker);
  });
}

}  // namespace lk::LK_ISA
