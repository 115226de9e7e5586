// A sphere is a bundle of rows, each centred on one x. They are added up from the widest to the
// narrowest, and once all that reach w pixels are in, the running sum holds the sphere's slices at
// x - w and x + w. Nothing is subtracted, so a huge value spoils no sphere but its own.
#include "kernels/shapes/masks.hpp"

namespace lk::LK_ISA {
namespace {

using Doubles = Vec<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

struct Sphere {
  /// As far as it can matter within an image of `shape`.
  Sphere(double radius, Axes<double> spacing, Extent shape) {
    const auto holds = [&](Index z, Index y, Index x) {
      const double dz = z * spacing.z, dy = y * spacing.y, dx = x * spacing.x;
      return z < shape.z && y < shape.y && x < shape.x &&
             dz * dz + dy * dy + dx * dx <= radius * radius;
    };
    while (holds(reach.z + 1, 0, 0)) ++reach.z;
    while (holds(0, reach.y + 1, 0)) ++reach.y;
    while (holds(0, 0, reach.x + 1)) ++reach.x;
    rows.resize(reach.x + 1);
    for (Index z = -reach.z; z <= reach.z; ++z) {
      check_interrupt();
      for (Index y = 0, x = reach.x; holds(std::abs(z), y, 0); ++y) {
        while (!holds(std::abs(z), y, x)) --x;
        rows[x].push_back({z, y});
        if (y > 0) rows[x].push_back({z, -y});
      }
    }
  }

  Extent reach;
  std::vector<std::vector<Extent>> rows;  ///< by how far they reach along x
};

struct Peaks {
  /// The greatest value, and the highest mean around it.
  std::pair<double, double> at_maximum{-infinity, -infinity};
  double highest = -infinity;
};

LK_INLINE Flags<double> are_finite(Doubles values) { return values - values == Doubles(0); }

/// The search in one tile. It holds the planes in reach as doubles, with NaN beyond the image.
class TileSearch {
 public:
  /// `tile` is in the image.
  TileSearch(const ConstView& image, const Tile& tile, const Sphere& sphere)
      : sphere_(sphere),
        tile_(tile),
        depth_(image.shape.z),
        height_(tile.height() + 2 * sphere.reach.y),
        ring_(lesser(2 * sphere.reach.z + 1, depth_)),
        reader_(image, tile, sphere.reach, Border::constant, no_number),
        planes_(ring_ * height_, tile.width() + step, sphere.reach.x),
        lines_(3, tile.width() + step, sphere.reach.x),
        unread_(greater<Index>(tile.begin.z - sphere.reach.z, 0)) {}

  void move_to(Index z) {
    for (; unread_ <= lesser(z + sphere_.reach.z, depth_ - 1); ++unread_)
      for (Index y = 0; y < height_; ++y)
        reader_.read(unread_, tile_.begin.y - sphere_.reach.y + y,
                     planes_[unread_ % ring_ * height_ + y]);
    const auto first_row = [&](Index plane) {
      return planes_[plane % ring_ * height_ + sphere_.reach.y];
    };
    centres_ = first_row(z);
    rows_.clear();
    group_ends_.clear();
    voxels_ = 0;
    for (Index w = sphere_.reach.x; w >= 0; --w) {
      for (const Extent& row : sphere_.rows[w]) {
        if (z + row.z < 0 || z + row.z >= depth_) continue;
        rows_.push_back(first_row(z + row.z) + row.y * planes_.pitch());
        voxels_ += 2 * w + 1;
      }
      group_ends_.push_back(rows_.size());
    }
  }

  /// `y`, `span` and the bits of `inside` count from the tile's start.
  void search_row(Index y, RowSpan span, const u64* inside) {
    span.begin = span.begin / lanes<double> * lanes<double>;
    const Index offset = y * planes_.pitch();
    double *const sums = lines_[0], *const counts = lines_[1];
    add_spheres(offset, span, sums, [](Doubles values) { return values; });
    std::fill(counts + span.begin, counts + span.end, static_cast<double>(voxels_));
    if (!std::all_of(sums + span.begin, sums + span.end, is_finite<double>)) {
      add_spheres(offset, span, sums,
                  [](Doubles v) { return xsimd::select(are_finite(v), v, Doubles(0)); });
      add_spheres(offset, span, counts,
                  [](Doubles v) { return xsimd::select(are_finite(v), Doubles(1), Doubles(0)); });
    }

    const double* const values = centres_ + offset;
    Doubles highest(peaks.highest);
    for (Index x = span.begin; x < span.end; x += lanes<double>) {
      const auto counted = flags_from<double>(bits_from(inside, x)) & are_finite(load(values + x));
      const Doubles means = load(sums + x) / load(counts + x);
      highest = xsimd::select(counted & (means > highest), means, highest);
      const auto rivals = counted & (load(values + x) >= Doubles(peaks.at_maximum.first));
      for_each_bit(rivals.mask(), [&](int i) {
        peaks.at_maximum = greater(peaks.at_maximum, {values[x + i], sums[x + i] / counts[x + i]});
      });
    }
    peaks.highest = xsimd::reduce_max(highest);
  }

  Peaks peaks;

 private:
  static constexpr int vectors = 4;
  static constexpr Index step = vectors * lanes<double>;

  /// Sums `term(value)` over the sphere around each pixel of the span.
  template <class Term>
  void add_spheres(Index offset, RowSpan span, double* sums, const Term& term) const {
    double* const running = lines_[2];
    Index w = sphere_.reach.x;
    std::fill(running + span.begin - round_up(w, lanes<double>), running + span.end + w, 0);
    std::fill(sums + span.begin, sums + span.end, 0);
    std::size_t first = 0;
    for (const std::size_t last : group_ends_) {
      for (Index x = span.begin - round_up(w, lanes<double>); x < span.end + w && first < last;
           x += step) {
        Doubles parts[vectors];
        unrolled<vectors>([&](auto i)
                              LK_LAMBDA { parts[i] = load(running + x + i * lanes<double>); });
        for (std::size_t row = first; row < last; ++row) {
          const double* const values = rows_[row] + offset + x;
          unrolled<vectors>([&](auto i)
                                LK_LAMBDA { parts[i] += term(load(values + i * lanes<double>)); });
        }
        unrolled<vectors>([&](auto i)
                              LK_LAMBDA { store(running + x + i * lanes<double>, parts[i]); });
      }
      for (Index x = span.begin; x < span.end; x += lanes<double>) {
        const Doubles other = w > 0 ? load(running + x - w) : Doubles(0);
        store(sums + x, load(sums + x) + (load(running + x + w) + other));
      }
      first = last;
      --w;
    }
  }

  const Sphere& sphere_;
  Tile tile_;
  Index depth_, height_, ring_;
  RowReader<double> reader_;
  Rows<double> planes_, lines_;
  Index unread_;  ///< the next plane

  // Of the spheres around the tile's first row in the present plane:
  const double* centres_ = nullptr;
  std::vector<const double*> rows_;      ///< widest first
  std::vector<std::size_t> group_ends_;  ///< in `rows_`, of those of each width
  Index voxels_ = 0;
};

Extent moved(Extent at, Extent by) { return {at.z + by.z, at.y + by.y, at.x + by.x}; }

/// `tile` is in the mask.
Peaks peaks_in(const ConstView& image, const BitImage& bits, Extent origin, const Tile& tile,
               const Sphere& sphere) {
  TileSearch search(image, {0, moved(tile.begin, origin), moved(tile.end, origin)}, sphere);
  for (Index z = tile.begin.z; z < tile.end.z; ++z) {
    search.move_to(z + origin.z);
    for (Index y = tile.begin.y; y < tile.end.y; ++y) {
      const RowSpan span = span_in(tile, bits.row(z, y));
      if (span.empty()) continue;
      check_interrupt();
      search.search_row(y - tile.begin.y, {span.begin - tile.begin.x, span.end - tile.begin.x},
                        bits.row(z, y) + tile.begin.x / 64);
    }
  }
  return search.peaks;
}

}  // namespace

void sphere_peaks(const ConstView& images, const ConstView& masks, Extent origin,
                  Axes<double> spacing, double radius, Table<double> out) {
  Checks check("images", images, pixel_dtypes);
  check.input("masks", masks, DType::u8, {.shape = masks.shape});
  for (const auto axis : {&Extent::z, &Extent::y, &Extent::x})
    require(origin.*axis >= 0 && origin.*axis <= images.shape.*axis - masks.shape.*axis, "origin",
            "must put masks within images");
  check.spacing("spacing", spacing);
  require_not_negative("radius", radius);
  check.table("out", out, {images.count, PeakColumn::count});

  const Swap swap = Swap::for_long_rows(images.shape);
  const Sphere sphere(radius, swap(spacing), swap(images.shape));
  const Extent window = window_of(sphere.reach);
  const double cycles = 4 + 0.1 * static_cast<double>(window.z * window.y + window.x);
  for_each_image(masks, cycles, [&](Index i) {
    const BitImage bits = BitImage::of(swap(masks), i);
    const TileGrid grid(swap(masks).image(i), {.halo = sphere.reach,
                                               .cycles = cycles,
                                               .plane_bytes = sizeof(double),
                                               .holds_plane = true});
    std::vector<Peaks> parts(grid.count());
    parallel_for(grid.count(), grid.workers(), [&](Index tile, int) {
      parts[tile] = peaks_in(swap(images).image(i), bits, swap(origin), grid[tile], sphere);
    });
    Peaks best;
    for (const Peaks& part : parts)
      best = {greater(best.at_maximum, part.at_maximum), greater(best.highest, part.highest)};
    const bool found = best.at_maximum.first > -infinity;
    double* const row = &out[i * PeakColumn::count];
    row[PeakColumn::at_maximum] = found ? best.at_maximum.second : no_number;
    row[PeakColumn::highest] = found ? best.highest : no_number;
  });
}

}  // namespace lk::LK_ISA
