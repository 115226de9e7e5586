#include "kernels/shapes/masks.hpp"

namespace lk::LK_ISA {
namespace {

struct Mass {
  Index voxels = 0;
  double total = 0;
  Axes<double> moments;
};

Mass mass_of(const ConstView& image, const BitImage& bits, const Tile& tile) {
  using Doubles = Vec<double>;
  const RowReader<double> reader(image, tile);
  const Buffer<double> buffer(tile.width());
  Index voxels = 0;
  Doubles total(0), by_z(0), by_y(0), by_x(0);
  for_each_row(tile, [&](Index z, Index y) {
    const u64* const row = bits.row(z, y);
    const RowSpan span = span_in(tile, row);
    if (span.empty()) return;
    reader.read(z, y, buffer.data());
    for (Index w = span.begin / 64; 64 * w < span.end; ++w) voxels += std::popcount(row[w]);
    const Index first = span.begin / lanes<double> * lanes<double>;
    Doubles sum(0), xs = lane_indices<double>() + static_cast<double>(first);
    for (Index x = first; x < span.end; x += lanes<double>, xs += Doubles(lanes<double>)) {
      const Doubles values = xsimd::select(flags_from<double>(bits_from(row, x)),
                                           load(&buffer[x - tile.begin.x]), Doubles(0));
      sum += values;
      by_x += values * xs;
    }
    total += sum;
    by_z += sum * static_cast<double>(z);
    by_y += sum * static_cast<double>(y);
  });
  return {voxels, lane_sum(total), {lane_sum(by_z), lane_sum(by_y), lane_sum(by_x)}};
}

}  // namespace

void measure_mass(const ConstView& images, const ConstView& masks, Table<double> out) {
  Checks check("images", images, pixel_dtypes);
  check.input("masks", masks, DType::u8);
  check.table("out", out, {images.count, MassColumn::count});

  constexpr double cycles = 1;
  const Swap swap = Swap::for_long_rows(masks.shape);
  for_each_image(images, cycles, [&](Index i) {
    const ConstView image = swap(images).image(i);
    const BitImage bits = BitImage::of(swap(masks), i);
    const TileGrid grid(image, {.cycles = cycles, .fixed = true});
    std::vector<Mass> parts(grid.count());
    parallel_for(grid.count(), grid.workers(),
                 [&](Index tile, int) { parts[tile] = mass_of(image, bits, grid[tile]); });

    double* const row = &out[i * MassColumn::count];
    std::fill_n(row, MassColumn::count, 0);
    for (const Mass& part : parts) {
      const Axes<double> moments = swap(part.moments);
      row[MassColumn::voxels] += static_cast<double>(part.voxels);
      row[MassColumn::total] += part.total;
      row[MassColumn::moments] += moments.z;
      row[MassColumn::moments + 1] += moments.y;
      row[MassColumn::moments + 2] += moments.x;
    }
  });
}

}  // namespace lk::LK_ISA
