// Taps at one distance share a table from difference to 16-bit weight, spatial term included.
// Four such taps are interleaved, so that one dot product adds them all to a pixel's sum.
#include "kernels/bilateral/bytes.hpp"

#include "loops/neighbourhood.hpp"
#include "shared/weights.hpp"
#include "simd/bytes.hpp"
#include "simd/exp2.hpp"

namespace lk::LK_ISA {

#if LK_HAS_BYTE_TABLES
namespace {

constexpr Index step = lanes<u8>;
constexpr float full_weight = 65535;
/// Each weight is off by at most 2^-17, so this many move a result by under half a level.
constexpr Index most_taps = 256;

struct Quad {
  Index table;
  std::array<Extent, 4> taps;  ///< where a distance has too few taps, the centre fills in
};

struct Footprint {
  std::vector<Quad> quads;
  std::vector<float> spatial_weights;
  std::vector<Index> fillers;  ///< for each table
};

std::optional<Footprint> footprint_of(Axes<double> sigma, Extent radius) {
  std::vector<std::pair<float, Extent>> taps;
  for (Index dz = -radius.z; dz <= radius.z; ++dz) {
    for (Index dy = -radius.y; dy <= radius.y; ++dy) {
      const Index reach = ellipsoid_reach(as_real(radius), dz, dy);
      for (Index dx = -reach; dx <= reach; ++dx)
        if (dz || dy || dx)
          taps.push_back({static_cast<float>(spatial_exponent(sigma, dz, dy, dx)), {dz, dy, dx}});
      if (std::ssize(taps) > most_taps) return std::nullopt;
    }
  }
  std::ranges::sort(taps, {}, [](const auto& tap) { return tap.first; });
  Footprint footprint;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (i == 0 || taps[i].first != taps[i - 1].first) {
      footprint.spatial_weights.push_back(std::exp2(taps[i].first) * full_weight);
      footprint.fillers.push_back(0);
    }
    Index& free_slots = footprint.fillers.back();
    if (free_slots == 0) {
      footprint.quads.push_back({std::ssize(footprint.fillers) - 1, {}});
      free_slots = 4;
    }
    footprint.quads.back().taps[--free_slots] = taps[i].second;
  }
  return footprint;
}

/// For each distance, the 256 low bytes of its weights and then the 256 high bytes.
struct Weights {
  Weights(const Footprint& footprint, double sigma_range)
      : tables(std::ssize(footprint.fillers), 512) {
    const float factor = range_factor<float>(sigma_range);
    for (Index d = 0; d < 256; d += lanes<float>) {
      const Vec<float> scaled = (lane_indices<float>() + static_cast<float>(d)) * factor;
      const Vec<float> range = Exp2<float>::of(-(scaled * scaled));
      for (Index t = 0; t < std::ssize(footprint.fillers); ++t) {
        const Vec<i32> weight = xsimd::nearbyint_as_int(range * footprint.spatial_weights[t]);
        store_narrowed(tables[t] + d, weight & 255);
        store_narrowed(tables[t] + 256 + d, weight >> 8);
      }
    }
    for (Index t = 0; t < std::ssize(footprint.fillers); ++t)
      centre -= static_cast<float>(footprint.fillers[t] * (tables[t][0] + 256 * tables[t][256]));
  }

  Rows<u8> tables;
  float centre = full_weight;  ///< less what the fillers add
};

struct QuadRows {
  const u8* table;
  const u8* rows[4];
};

/// Pixels are held with their top bit flipped, as the dot product takes signed bytes.
LK_INLINE Vec<u8> filter_vector(const std::vector<QuadRows>& quads, const u8* row, Index x,
                                float centre_weight) {
  const Vec<u8> pixels = load(row + x), ones(1);
  const std::array<Vec<u8>, 4> centres = interleave_bytes(pixels, pixels, pixels, pixels);
  DotSums sums[4][2]{}, totals[4][2]{};
  for (const QuadRows& quad : quads) {
    const std::array<Vec<u8>, 4> taps =
        interleave_bytes(load(quad.rows[0] + x), load(quad.rows[1] + x), load(quad.rows[2] + x),
                         load(quad.rows[3] + x));
    unrolled<4>([&](auto i) LK_LAMBDA {
      const Vec<u8> distance = signed_distance(taps[i], centres[i]);
      unrolled<2>([&](auto high) LK_LAMBDA {
        const Vec<u8> weights = look_up(quad.table + 256 * high, distance);
        sums[i][high] = add_dot_products(sums[i][high], weights, taps[i]);
        totals[i][high] = add_dot_products(totals[i][high], weights, ones);
      });
    });
  }
  std::array<Vec<i32>, 4> means;
  unrolled<4>([&](auto i) LK_LAMBDA {
    const auto joined = [](const DotSums* halves) LK_LAMBDA {
      return xsimd::to_float(Vec<i32>(__m512i(halves[0] + 256 * halves[1])));
    };
    const Vec<float> centre = xsimd::to_float(xsimd::bitwise_cast<i32>(centres[i]) >> 24);
    const Vec<float> sum = xsimd::fma(centre, Vec<float>(centre_weight), joined(sums[i]));
    means[i] = xsimd::nearbyint_as_int(sum / (joined(totals[i]) + centre_weight));
  });
  return gather_signed_bytes(means) ^ u8 { 128 };
}

void filter_tile(const ConstView& image, const View& out, const Tile& tile,
                 const Footprint& footprint, const Weights& weights, Extent radius, Border border) {
  const RowReader<u8> reader(image, tile, radius, border);
  const RowWriter<u8> writer(out, tile);
  const Index width = tile.width();
  RecentRows<u8> recent(tile, radius);
  std::vector<QuadRows> quads(footprint.quads.size());

  for_each_row(tile, radius, [&](Index z, Index y) {
    u8* const incoming = recent.push();
    reader.read(z, y, incoming);
    for (Index x = -padded<u8>(radius.x); x < width + radius.x; x += step)
      store(incoming + x, load(incoming + x) ^ u8{128});
    if (!tile.holds_row(z - radius.z, y - radius.y)) return;

    for (std::size_t q = 0; q < quads.size(); ++q) {
      quads[q].table = weights.tables[footprint.quads[q].table];
      for (int i = 0; i < 4; ++i) quads[q].rows[i] = recent.at(footprint.quads[q].taps[i]);
    }
    writer.produce(z - radius.z, y - radius.y, [&](u8* result) {
      for_each_step<step>(width, [&](Index x) {
        store(result + x, filter_vector(quads, recent.at({}), x, weights.centre));
      });
    });
  });
}

}  // namespace

bool try_byte_tables(const ConstView& image, const View& out, Table<const double> sigma_range,
                     Axes<double> sigma, Extent radius, Border border) {
  if (image.dtype != DType::u8 || image.channels > 1) return false;
  const std::optional<Footprint> footprint = footprint_of(sigma, radius);
  if (!footprint) return false;
  const TileHints hints{.halo = radius,
                        .cycles = 0.3 * static_cast<double>(footprint->quads.size() + 1),
                        .plane_bytes = 2};
  for_each_tile(image, hints, [&](const Tile& tile) {
    filter_tile(image, out, tile, *footprint, Weights(*footprint, sigma_range[tile.image]), radius,
                border);
  });
  return true;
}
#else
bool try_byte_tables(const ConstView&, const View&, Table<const double>, Axes<double>, Extent,
                     Border) {
  return false;
}
#endif

}  // namespace lk::LK_ISA
