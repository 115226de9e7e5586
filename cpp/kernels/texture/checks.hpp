// The checks that the texture kernels share.
#pragma once

#include "runtime/checks.hpp"
#include "shared/texture.hpp"

namespace lk::LK_ISA {

inline void check_bins(Checks& check, const char* name, Table<const double> bins, Index images,
                       Index most_levels) {
  check.table(name, bins, {images, BinsColumn::count});
  for (Index i = 0; i < images; ++i) {
    const Quantizer quantizer = Quantizer::of(bins, i);
    require_finite("the origin of the bins", quantizer.origin);
    require_not_negative("the scale of the bins", quantizer.scale);
    require_between("the levels of the bins", quantizer.levels, 1, most_levels);
    require(quantizer.levels == std::floor(quantizer.levels), "the levels of the bins",
            "must be whole");
  }
}

inline Checks check_pairing(const ConstView& image, const ConstView& mask, const Pairing& pairing,
                            Index most_levels) {
  Checks check("image", image, pixel_dtypes);
  check.mask(mask);
  require_between("pairing.levels", pairing.levels, 1, most_levels);

  Table<const double> bins = pairing.bins;
  if (bins.size == 0) bins.size = image.count * BinsColumn::count;
  check_bins(check, "pairing.bins", bins, image.count, pairing.levels);

  require_between("the number of pairing.offsets", pairing.offsets.size(), 1, max_offsets);
  const auto is_near = [](Index step) { return step >= -max_radius && step <= max_radius; };
  for (const Extent offset : pairing.offsets)
    require(is_near(offset.z) && is_near(offset.y) && is_near(offset.x), "pairing.offsets",
            "reach beyond max_radius");
  check.radius("the reach of pairing.offsets", reach_of(pairing.offsets));
  return check;
}

inline void check_request(const FeatureRequest& request) {
  require(!request.features.empty(), "request.features", "is empty");
  for (const Feature feature : request.features)
    require_enum("an entry of request.features", feature, static_cast<Feature>(feature_count - 1));
  require_enum("request.aggregate", request.aggregate, Aggregate::merge);
}

}  // namespace lk::LK_ISA
