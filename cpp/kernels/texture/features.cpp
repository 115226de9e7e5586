#include "kernels/texture/checks.hpp"
#include "kernels/texture/counts.hpp"
#include "kernels/texture/summary.hpp"

namespace lk::LK_ISA {
namespace {

void describe_images(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                     const FeatureRequest& request, Table<double> out) {
  const StatisticSet needed(request.features, pairing.symmetric);
  const Index levels = pairing.levels, features = std::ssize(request.features);
  std::fill_n(out.data, out.size, NAN);
  for_each_image(image, static_cast<double>(pairing.offsets.size()), [&](Index i) {
    double* const result = &out[i * (out.size / image.count)];
    const auto describe = [&](const auto& cells, double* values) {
      Summary summary(levels, pairing.symmetric);
      summary.take(cells);
      return summary.write(request, needed, Quantizer::of(pairing.bins, i).levels, values);
    };
    std::vector<i64> merged(request.aggregate == Aggregate::merge ? levels * levels : 0);
    std::vector<double> values(features), sums(features);
    double matrices = 0;
    for_each_matrix(
        image, mask, pairing, i, [&](const PairCounts& counts, Index offset, Index position) {
          const auto cells = [&](const auto& add) { counts.for_each_cell(position, add); };
          if (request.aggregate == Aggregate::merge) {
            cells([&](Index a, Index b, u32 count) { merged[a * levels + b] += count; });
          } else if (request.aggregate == Aggregate::none) {
            describe(cells, result + offset * features);
          } else if (describe(cells, values.data())) {
            matrices += 1;
            for (Index f = 0; f < features; ++f) result[f] = (sums[f] += values[f]) / matrices;
          }
        });
    if (request.aggregate != Aggregate::merge) return;
    describe(
        [&](const auto& add) {
          for (Index a = 0; a < levels; ++a)
            for (Index b = 0; b < levels; ++b)
              if (merged[a * levels + b]) add(a, b, merged[a * levels + b]);
        },
        result);
  });
}

}  // namespace

void glcm_features(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                   const FeatureRequest& request, Table<double> out) {
  Checks check = check_pairing(image, mask, pairing, max_levels);
  check_request(request);
  const Index matrices = request.aggregate == Aggregate::none ? std::ssize(pairing.offsets) : 1;
  check.table("out", out, {image.count, matrices, std::ssize(request.features)});

  const Orientation turn(image);
  describe_images(turn(image), turn(mask), turned(pairing, turn), request, out);
}

}  // namespace lk::LK_ISA
