// An ellipsoid is a stack of rows, each reaching some way along x. The widest rows are combined
// first, and the running result is widened on the way to the narrower ones.
#include "lesionkit/regions.hpp"
#include "loops/direct.hpp"
#include "loops/ordered.hpp"
#include "loops/windows.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"
#include "shared/weights.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index band_bytes = 8192;

/// The rows that reach equally far.
struct Stage {
  Index reach;
  std::vector<Extent> rows;
};

std::vector<Stage> stages_of(Axes<double> radius, Extent halo) {
  std::vector<Stage> stages(halo.x + 1);
  for (Index dz = -halo.z; dz <= halo.z; ++dz)
    for (Index dy = -halo.y; dy <= halo.y; ++dy)
      if (const Index reach = lesser(ellipsoid_reach(radius, dz, dy), halo.x); reach >= 0)
        stages[halo.x - reach].rows.push_back({dz, dy, 0});
  for (Index i = 0; i <= halo.x; ++i) stages[i].reach = halo.x - i;
  std::erase_if(stages, [](const Stage& stage) { return stage.rows.empty() && stage.reach > 0; });
  return stages;
}

/// The discs and balls that reach one pixel: the square, and the two crosses.
template <class T, class Op>
bool try_nearest_neighbours(const ConstView& image, const View& out, const Tile& tile, Extent halo,
                            const std::vector<Stage>& stages) {
  if (halo.x != 1 || halo.y != 1 || halo.z > 1) return false;
  using V = Vec<T>;
  struct Row {
    V whole, middle;
  };
  const auto across = [](V a, V b, V c) LK_LAMBDA { return Row{Op{}(Op{}(a, b), c), b}; };
  const auto square = [](const ThreeRows<Row>& rows) LK_LAMBDA {
    return Op{}(Op{}(rows.upper.whole, rows.lower.whole), rows.outer.whole);
  };
  const auto cross = [](const ThreeRows<Row>& rows) LK_LAMBDA {
    return Op{}(Op{}(rows.upper.middle, rows.lower.middle),
                Op{}(rows.outer.middle, rows.centre.whole));
  };
  const auto deep_cross = [cross](const ThreeRows<Row>& rows, V front, V back)
                              LK_LAMBDA { return Op{}(cross(rows), Op{}(front, back)); };
  const std::size_t wide_rows = stages[0].rows.size(), narrow_rows = stages[1].rows.size();
  if (halo.z == 1)
    return wide_rows == 1 && narrow_rows == 4 &&
           try_direct_filter<T, 3>(image, out, tile, Border::nearest, across, deep_cross);
  return wide_rows == 1
             ? try_direct_filter<T, 2>(image, out, tile, Border::nearest, across, cross)
             : try_direct_filter<T, 2>(image, out, tile, Border::nearest, across, square);
}

template <class T, class Op>
void filter_tile(const ConstView& image, const View& out, const Tile& tile, Extent halo,
                 const std::vector<Stage>& stages) {
  if (try_nearest_neighbours<T, Op>(image, out, tile, halo, stages)) return;
  using K = Key<T>;
  // Whatever mirrors into a window is in it already, so the border adds nothing.
  const KeyRows<T> keys(image, out, tile, halo, Border::mirror, std::is_same_v<Op, Least>);

  // The rows lie end to end, so that each stage runs over a band of them as over one long row.
  const Index width = tile.width(), height = tile.height() + 2 * halo.y, planes = 2 * halo.z + 1;
  const Index margin = padded<K>(halo.x), pitch = margin + padded<K>(width + halo.x);
  const Index band = clamped<Index>(band_bytes / (pitch * sizeof(K)), 1, tile.height());
  const Buffer<K> block(planes * height * pitch + margin, Uninitialized{});
  const Rows<K> partial(2, band * pitch, margin);
  const auto row = [&](Index z, Index y) {
    return &block[(floor_mod(z, planes) * height + y - tile.begin.y + halo.y) * pitch + margin];
  };

  std::vector<const K*> terms;
  const auto filter_band = [&](Index z, Index y, Index rows) {
    for (Index s = 0; s < std::ssize(stages); ++s) {
      const Index reach = stages[s].reach, widen = s > 0 ? stages[s - 1].reach - reach : -1;
      const Index lead = reach > 0 ? margin : 0;
      terms.clear();
      for (Index dx = -widen; dx <= widen; ++dx) terms.push_back(partial[(s + 1) % 2] + dx - lead);
      for (const Extent d : stages[s].rows) terms.push_back(row(z + d.z, y + d.y) - lead);
      if (reach > 0)
        reduce_rows<K, Op>(terms.data(), std::ssize(terms), partial[s % 2] - lead, rows * pitch);
    }
    for (Index r = 0; r < rows; ++r) {
      keys.produce(z, y + r, [&](K* result, auto finish) {
        reduce_rows<K, Op>(terms.data(), std::ssize(terms), result, width, finish);
      });
      for (const K*& term : terms) term += pitch;
    }
    if (stages.size() > 8) check_interrupt();
  };
  for (Index z = tile.begin.z - halo.z; z < tile.end.z + halo.z; ++z) {
    Index unread = tile.begin.y - halo.y;
    for (Index y = tile.begin.y; y < tile.end.y; y += band) {
      const Index rows = lesser(band, tile.end.y - y);
      for (K* to = row(z, unread); unread < y + rows + halo.y; ++unread, to += pitch)
        keys.read(z, unread, to);
      if (z >= tile.begin.z + halo.z) filter_band(z - halo.z, y, rows);
    }
  }
}

template <class Op>
void filter(const ConstView& image, const View& out, Axes<double> radius) {
  const Extent halo = ellipsoid_halo(radius, image.shape), size = window_of(halo);
  const std::vector<Stage> stages = stages_of(radius, halo);
  const Index item = size_of(image.dtype);
  const TileHints hints{.halo = halo,
                        .cycles = 0.02 * static_cast<double>(item * (size.z * size.y + 2 * size.x)),
                        .max_width = 4096 / item,
                        .plane_bytes = item,
                        .holds_plane = true};
  for_each_tile(image, hints, [&](const Tile& tile) {
    visit_pixel(image.dtype,
                [&]<class T>() { filter_tile<T, Op>(image, out, tile, halo, stages); });
  });
}

template <class Op>
void check_and_filter(const ConstView& image, const View& out, Axes<double> radius) {
  const Checks check = check_filter(image, out);
  const auto whole = [](double along) {
    require_between("radius", std::floor(along), 0, max_radius);
    return static_cast<Index>(along);
  };
  check.radius("radius", {whole(radius.z), whole(radius.y), whole(radius.x)});

  const Orientation turn(out);
  filter<Op>(turn(image), turn(out), turn(radius));
}

}  // namespace

void erode(const ConstView& image, const View& out, Axes<double> radius) {
  check_and_filter<Least>(image, out, radius);
}
void dilate(const ConstView& image, const View& out, Axes<double> radius) {
  check_and_filter<Greatest>(image, out, radius);
}

}  // namespace lk::LK_ISA
