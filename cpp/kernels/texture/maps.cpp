// Texture maps. Most statistics are box sums of a term per pair; only the entropies, the energy
// and the maximum need counts, which slide with the window.
#include "kernels/texture/checks.hpp"
#include "kernels/texture/window_pairs.hpp"

namespace lk::LK_ISA {
namespace {

struct Plan {
  const Pairing& pairing;
  const FeatureRequest& request;
  StatisticSet needed;
  std::vector<WindowPairs> pairs;
  Index group_size;  ///< how many offsets share a matrix
  CountSteps steps;
};

class TileMaps {
 public:
  TileMaps(const ConstView& image, const ConstView& mask, const Plan& plan, const Tile& tile,
           Extent radius, Border border, const ChannelView& out)
      : plan_(plan),
        tile_(tile),
        radius_(radius),
        width_(tile.width()),
        quantizer_(Quantizer::of(plan.pairing.bins, tile.image)),
        out_(out.image(tile.image)),
        block_{tile.height() + 2 * radius.y, width_ + 2 * radius.x,
               Rows<u16>(
                   (tile.end.z - tile.begin.z + 2 * radius.z) * (tile.height() + 2 * radius.y) + 1,
                   padded<u16>(width_ + 2 * radius.x) + 2 * radius.x)},
        statistics_(statistic_count, width_),
        pair_counts_(width_),
        matrices_(tile.height(), width_) {
    const LevelReader reader(image, mask, quantizer_, tile, radius, border);
    Index line = 0;
    for_each_row(tile, radius,
                 [&](Index z, Index y) { reader.read(z, y, block_.rows[line++] + radius.x); });
  }

  void run() {
    for (Index z = 0; z < tile_.end.z - tile_.begin.z; ++z) {
      bool occupied = false;
      for (Index y = 0; y < tile_.height(); ++y) {
        occupied = occupied || next_inside(z, y, 0) < width_;
        std::fill_n(matrices_[y], width_, 0.0f);
        for (Index f = 0; f < out_.channels; ++f) std::fill_n(result(f, z, y), width_, 0.0f);
      }
      for (Index first = 0; occupied && first < std::ssize(plan_.pairs); first += plan_.group_size)
        add_plane(z, std::span(plan_.pairs).subspan(first, plan_.group_size));
      for (Index y = 0; y < tile_.height(); ++y) {
        const float* const __restrict matrices = matrices_[y];
        for (Index f = 0; f < out_.channels; ++f) {
          float* const __restrict row = result(f, z, y);
          for (Index x = 0; x < width_; ++x) row[x] = matrices[x] > 0 ? row[x] / matrices[x] : NAN;
        }
      }
    }
  }

 private:
  float* result(Index feature, Index z, Index y) const {
    return &out_.channel(feature).at<float>(tile_.begin.z + z, tile_.begin.y + y, tile_.begin.x);
  }
  const u16* centres(Index z, Index y) const {
    return block_.row(z + radius_.z, y + radius_.y) + radius_.x;
  }

  /// The first pixel from `x` on that has a level, or with `inside` false, that has none.
  Index next_inside(Index z, Index y, Index x, bool inside = true) const {
    for (const u16* const row = centres(z, y); x < width_; x += lanes<u16>) {
      const auto outside = load(row + x) == Vec<u16>(no_level);
      if (const u64 found = (inside ? ~outside : outside).mask())
        return lesser(x + std::countr_zero(found), width_);
    }
    return width_;
  }

  void add_plane(Index z, std::span<const WindowPairs> pairs) {
    using S = Statistic;
    const StatisticSet needed = plan_.needed;
    WindowSums sums(block_, pairs, needed, quantizer_.levels, width_);
    std::vector<WindowCounts> counts;
    for (const S kind : {S::entropy, S::entropy_s, S::entropy_d, S::entropy_a, S::entropy_b})
      if (needed.has(kind) ||
          (kind == S::entropy && (needed.has(S::energy) || needed.has(S::maximum))))
        counts.emplace_back(block_, pairs, kind, plan_.pairing.symmetric, plan_.pairing.levels,
                            plan_.steps);

    for (Index y = 0; y < tile_.height(); ++y) {
      sums.advance(z, y);
      for (WindowCounts& one : counts) one.advance(z, y);
      Index begin = next_inside(z, y, 0);
      if (begin < width_) sums.write(pair_counts_.data(), statistics_);
      while (begin < width_) {
        const Index end = next_inside(z, y, begin, false);
        for (WindowCounts& one : counts)
          one.write(begin, end, pair_counts_.data(), needed.has(S::maximum), statistics_);
        add_features(z, y, begin, end);
        begin = next_inside(z, y, end);
      }
      check_interrupt();
    }
  }

  void add_features(Index z, Index y, Index begin, Index end) const {
    const double* const __restrict pairs = pair_counts_.data();
    const double* const __restrict statistics = statistics_[0];
    const Index pitch = statistics_.pitch();
    float* const __restrict matrices = matrices_[y];
    for (Index x = begin; x < end; ++x) matrices[x] += pairs[x] > 0 ? 1.0f : 0.0f;
    for (Index f = 0; f < out_.channels; ++f) {
      float* const __restrict row = result(f, z, y);
      with_constant<0, 2 * feature_count - 1>(
          2 * static_cast<int>(plan_.request.features[f]) + (plan_.pairing.symmetric ? 1 : 0),
          [&](auto variant) {
            for (Index x = begin; x < end; ++x) {
              const auto get = [&](Statistic s) LK_LAMBDA {
                return statistics[static_cast<int>(s) * pitch + x];
              };
              const float value =
                  static_cast<float>(feature_value(Feature(variant / 2), variant % 2 == 1, 0, get));
              row[x] += pairs[x] > 0 ? value : 0.0f;
            }
          });
    }
  }

  const Plan& plan_;
  const Tile tile_;
  const Extent radius_;
  const Index width_;
  const Quantizer quantizer_;
  const View out_;
  const LevelBlock block_;
  const Rows<double> statistics_;
  const Buffer<double> pair_counts_;
  const Rows<float> matrices_;
};

}  // namespace

void glcm_maps(const ConstView& image, const ConstView& mask, const Pairing& pairing,
               const FeatureRequest& request, Extent radius, Border border,
               const ChannelView& out) {
  Checks check = check_pairing(image, mask, pairing, max_map_levels);
  check_request(request);
  require(request.aggregate != Aggregate::none, "request.aggregate", "must be mean or merge");
  check.radius("radius", radius, max_map_window);
  if (request.aggregate == Aggregate::merge)
    check.radius("radius", radius, max_merged_pairs / std::ssize(pairing.offsets));
  const Extent reach = reach_of(pairing.offsets);
  require(reach.z <= 2 * radius.z && reach.y <= 2 * radius.y && reach.x <= 2 * radius.x, "radius",
          "gives a window too small for pairing.offsets");
  require_border(border);
  check.output("out", out, DType::f32, {.channels = std::ssize(request.features)});
  require(out.shape.x == 1 || out.stride.x == sizeof(float), "out", "must have dense rows");

  const Extent window = window_of(radius);
  const Index offsets = std::ssize(pairing.offsets),
              group_size = request.aggregate == Aggregate::merge ? offsets : 1;
  Plan plan{pairing, request,    StatisticSet(request.features, pairing.symmetric),
            {},      group_size, CountSteps(2 * group_size * volume(window))};
  for (const Extent offset : pairing.offsets) plan.pairs.emplace_back(window, offset);
  const TileHints hints{.halo = radius,
                        .cycles = 5.0 * static_cast<double>(offsets * (window.z * window.y + 4)),
                        .max_width = 512,
                        .plane_bytes = 2,
                        .fixed = true};
  for_each_tile(image, hints, [&](const Tile& tile) {
    TileMaps(image, mask, plan, tile, radius, border, out).run();
  });
}

}  // namespace lk::LK_ISA
