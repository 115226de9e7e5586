// Bins a region once, and runs the families that were asked for on its slabs.
#include "kernels/radiomics/families.hpp"
#include "kernels/texture/checks.hpp"
#include "lesionkit/radiomics.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int family_count = static_cast<int>(Family::ngldm) + 1;
constexpr std::array<int, family_count> features_in{23, feature_count, 16, 16, 16, 5, 17};

class ByFamily {
 public:
  FeatureSums& operator[](Family family) { return sums_[static_cast<int>(family)]; }
  void absorb(const ByFamily& other) {
    for (int family = 0; family < family_count; ++family) sums_[family].absorb(other.sums_[family]);
  }

 private:
  std::array<FeatureSums, family_count> sums_;
};

bool asks_for(const LevelRequest& request, Family family) {
  return std::ranges::find(request.families, family) != request.families.end();
}

bool needs_histogram(const LevelRequest& request) {
  return asks_for(request, Family::glrlm) || asks_for(request, Family::ngtdm);
}

ByFamily describe_slab(const Slab& slab, const LevelRequest& request,
                       const EdgeDistances* distances) {
  // The two kinds of zone are one job. The longest jobs come first.
  std::vector<Family> jobs;
  for (const Family family :
       {Family::glszm, Family::glrlm, Family::glcm, Family::ngtdm, Family::ngldm})
    if (asks_for(request, family) || (family == Family::glszm && distances)) jobs.push_back(family);

  // With few threads each takes whole families. With more, they share the work of each in turn.
  const Index count = std::ssize(jobs);
  const int workers = workers_for(8 * slab.pixels * static_cast<double>(count));
  ByFamily found;
  parallel_for(count, workers < count ? workers : 1, [&](Index job, int) {
    const Family family = jobs[job];
    if (family == Family::glcm) found[family] = describe_pairs(slab, request.merge_directions);
    else if (family == Family::glrlm)
      found[family] = describe_runs(slab, request.merge_directions, request.skipped_runs);
    else if (family == Family::ngtdm)
      found[family] = describe_tones(slab, request.counts_lone_tones);
    else if (family == Family::ngldm) found[family] = describe_dependence(slab);
    else std::tie(found[Family::glszm], found[Family::gldzm]) = describe_zones(slab, distances);
  });
  return found;
}

/// One image, and how it is binned.
struct Region {
  ConstView image, mask, shape_mask;
  Quantizer quantizer;

  std::vector<i64> histogram(Index first_plane, Index last_plane) const {
    const Extent begin{first_plane, 0, 0}, end{last_plane, image.shape.y, image.shape.x};
    return count_by_level(crop(image, begin, end), mask ? crop(mask, begin, end) : mask, quantizer);
  }
};

ByFamily describe_texture(const Region& region, const std::vector<i64>& histogram,
                          const LevelRequest& request) {
  const bool is_deep = region.image.ndim == 3 && request.slicing == Slicing::none;
  const LevelBlock block(region.image, region.mask, region.quantizer, is_deep);
  std::optional<EdgeDistances> edge;
  if (asks_for(request, Family::gldzm)) edge.emplace(block, region.shape_mask);
  const EdgeDistances* const distances = edge ? &*edge : nullptr;

  Slab whole(block, 0, block.shape.z);
  whole.histogram = histogram;
  if (request.slicing != Slicing::apart) return describe_slab(whole, request, distances);

  std::vector<ByFamily> planes(block.shape.z);
  parallel_for(block.shape.z, workers_for(30 * whole.pixels), [&](Index z, int) {
    Slab plane(block, z, z + 1);
    if (plane.pixels == 0) return;
    if (needs_histogram(request)) plane.histogram = region.histogram(z, z + 1);
    planes[z] = describe_slab(plane, request, distances);
  });
  ByFamily found;
  for (const ByFamily& plane : planes) found.absorb(plane);
  return found;
}

void describe_region(const Region& region, const LevelRequest& request, double* out) {
  const bool has_histogram = asks_for(request, Family::histogram);
  std::vector<i64> histogram;
  if (has_histogram || (request.slicing != Slicing::apart && needs_histogram(request)))
    histogram = region.histogram(0, region.image.shape.z);

  ByFamily found;
  if (!has_histogram || request.families.size() > 1)
    found = describe_texture(region, histogram, request);
  if (has_histogram) found[Family::histogram] = describe_histogram(histogram);
  for (const Family family : request.families) {
    const FeatureSums& sums = found[family];
    for (int f = 0; f < features_in[static_cast<int>(family)]; ++f)
      *out++ = sums.matrices > 0 ? sums.values[f] / sums.matrices : NAN;
  }
}

}  // namespace

void level_counts(const ConstView& image, const ConstView& mask, Table<const double> bins,
                  Table<i64> out) {
  Checks check("image", image, pixel_dtypes);
  check.mask(mask);
  const Index levels = check.open_table("out", out, {image.count});
  check_bins(check, "bins", bins, image.count, lesser(levels, max_counted_levels));

  std::fill_n(out.data, out.size, 0);
  for_each_image(image, 2, [&](Index i) {
    const std::vector<i64> histogram =
        count_by_level(image.image(i), mask.image(i), Quantizer::of(bins, i));
    std::copy(histogram.begin() + 1, histogram.end(), &out[i * levels]);
  });
}

void level_features(const ConstView& image, const ConstView& mask, const ConstView& shape_mask,
                    Table<const double> bins, const LevelRequest& request, Table<double> out) {
  Checks check("image", image, pixel_dtypes);
  const Index longest = greater(greater(image.shape.x, image.shape.y), image.shape.z);
  require_between("the longest side of image", longest, 1, max_region_side);
  check.mask(mask);
  check.input("shape_mask", shape_mask, DType::u8);
  check_bins(check, "bins", bins, image.count, max_levels);
  require_enum("request.slicing", request.slicing, Slicing::merged);
  require(!request.families.empty(), "request.families", "is empty");
  Index features = 0;
  for (const Family family : request.families) {
    require_enum("an entry of request.families", family, Family::ngldm);
    features += features_in[static_cast<int>(family)];
  }
  check.table("out", out, {image.count, features});

  for_each_image(image, 30, [&](Index i) {
    const Region region{image.image(i), mask.image(i), shape_mask.image(i), Quantizer::of(bins, i)};
    describe_region(region, request, &out[i * features]);
  });
}

}  // namespace lk::LK_ISA
