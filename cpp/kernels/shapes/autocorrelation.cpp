// Sums over all pairs of voxels, weighted by the inverse of their distance. Along z and y the
// weight is a sum of cosines, and cos(a - b) = cos a cos b + sin a sin b parts the two voxels of a
// pair. So once those axes are transformed, only the pairs within each row are left.
#include <numbers>

#include "kernels/shapes/masks.hpp"

namespace lk::LK_ISA {
namespace {

using Doubles = Vec<double>;
/// The frequencies that are worked on together.
constexpr int band = 4;
/// Planes and rows hold these side by side: 1, the standardised value and its square, all of which
/// are 0 outside the mask.
constexpr int ones = 0, values = 1, squares = 2, fields = 3;

/// The processor cannot foresee the loads from so many lines at once.
LK_INLINE Doubles load_ahead(const double* from) {
  __builtin_prefetch(reinterpret_cast<const char*>(from) + cache_line);
  return load(from);
}

/// The transforms along an axis of n voxels, at the frequencies pi (k + 1/2) / n.
class Waves {
 public:
  explicit Waves(Index n) : n_(n), half_((n + 1) / 2), bands_(ceil_div(n, band)) {
    std::vector<double> cosines(8 * n);
    for (Index i = 0; i <= 4 * n; ++i)
      cosines[i] = cosines[(8 * n - i) % (8 * n)] = std::cos(std::numbers::pi * i / (4 * n));
    const auto cosine = [&](Index phase) { return cosines[u32(phase) % u32(8 * n)]; };
    for (auto* table : {&even_, &odd_, &weights_}) table->resize(bands_ * n);
    for (Index k = 0; k < n; ++k) {
      const Index first = k / band * n;
      for (Index j = 0; j < half_; ++j) {
        const Index phase = (2 * k + 1) * (n - 1 - 2 * j);
        even_[first + j][k % band] = phase ? cosine(phase) : 0.5;  // the middle pairs with itself
        odd_[first + j][k % band] = phase ? cosine(phase + 2 * n) : 0;
      }
      for (Index d = 0; d < n; ++d)
        weights_[first + d][k % band] = (d ? 2.0 : 1.0) / n * cosine((2 * k + 1) * 2 * d);
    }
  }

  Index bands() const { return bands_; }
  Index frequencies_in(Index b) const { return lesser<Index>(band, n_ - b * band); }

  /// From n lines of `size` to a line of cosines and one of sines for each frequency of band `b`.
  void of_fields(Index b, const double* from, Index size, double* to) const {
    for (Index x = 0; x < size; x += lanes<double>) {
      Doubles sums[2 * band] = {};
      for (Index j = 0; j < half_; ++j) {
        const Doubles low = load_ahead(from + j * size + x),
                      high = load_ahead(from + (n_ - 1 - j) * size + x);
        unrolled<band>([&](auto k) LK_LAMBDA {
          sums[2 * k] = xsimd::fma(low + high, Doubles(even_[b * n_ + j][k]), sums[2 * k]);
          sums[2 * k + 1] = xsimd::fma(low - high, Doubles(odd_[b * n_ + j][k]), sums[2 * k + 1]);
        });
      }
      unrolled<2 * band>([&](auto i) LK_LAMBDA { store(to + i * size + x, sums[i]); });
    }
  }

  /// From the weights at each distance, in n lines of `size`, to one line for each frequency.
  void of_weights(Index b, const double* from, Index size, double* to) const {
    for (Index x = 0; x < size; x += lanes<double>) {
      Doubles sums[band] = {};
      for (Index d = 0; d < n_; ++d) {
        const Doubles line = load_ahead(from + d * size + x);
        unrolled<band>([&](auto k) LK_LAMBDA {
          sums[k] = xsimd::fma(line, Doubles(weights_[b * n_ + d][k]), sums[k]);
        });
      }
      unrolled<band>([&](auto k) LK_LAMBDA { store(to + k * size + x, sums[k]); });
    }
  }

 private:
  Index n_, half_, bands_;
  std::vector<std::array<double, band>> even_, odd_, weights_;
};

/// Of the weights, and of the weights times both values, or times one value's square.
using Sums = std::array<double, fields>;

/// Adds the pairs within each of four rows, whose weights are centred on `weights`.
void add_pairs(const std::array<const double*, 4>& rows, const double* weights, Index width,
               Sums& sums) {
  const Index pitch = padded<double>(width);
  Doubles totals[fields] = {};
  for (Index x = 0; x < width; x += lanes<double>) {
    Doubles near[4][2] = {};
    for (Index j = 0; j < width; ++j) {
      const Doubles weight = load(weights + x - j);
      unrolled<8>([&](auto i) LK_LAMBDA {
        near[i / 2][i % 2] =
            xsimd::fma(weight, Doubles(rows[i / 2][i % 2 * pitch + j]), near[i / 2][i % 2]);
      });
    }
    unrolled<4>([&](auto i) LK_LAMBDA {
      for (const int field : {ones, values, squares})
        totals[field] += near[i][field == values] * load(rows[i] + field * pitch + x);
    });
  }
  for (int field = 0; field < fields; ++field) sums[field] += lane_sum(totals[field]);
}

class PairSums {
 public:
  PairSums(Extent shape, Axes<double> spacing)
      : shape_(shape),
        pitch_(padded<double>(shape.x)),
        row_(fields * pitch_),
        plane_(shape.y * row_),
        along_z_(shape.z),
        along_y_(shape.y),
        fields_(shape.z * plane_),
        weights_(shape.z * shape.y * pitch_, Uninitialized{}) {
    for_each_row(Tile{0, {}, shape}, [&](Index z, Index y) {
      check_interrupt();
      const double dz = z * spacing.z, dy = y * spacing.y;
      for (Index x = 0; x < pitch_; x += lanes<double>) {
        const Doubles dx = (lane_indices<double>() + static_cast<double>(x)) * spacing.x;
        store(&weights_[(z * shape.y + y) * pitch_ + x],
              1.0 / xsimd::sqrt(dz * dz + dy * dy + dx * dx));
      }
    });
    weights_[0] = 0;
  }

  double* row(Index z, Index y, int field) const {
    return &fields_[z * plane_ + y * row_ + field * pitch_];
  }

  Sums compute() const {
    const double cycles = static_cast<double>(volume(shape_) * (shape_.z + shape_.y + shape_.x));
    std::vector<Sums> parts(along_z_.bands());
    parallel_for(along_z_.bands(), workers_for(cycles),
                 [&](Index b, int) { parts[b] = of_band(b); });
    Sums sums{};
    for (const Sums& part : parts)
      for (int field = 0; field < fields; ++field) sums[field] += part[field];
    return sums;
  }

 private:
  Sums of_band(Index z_band) const {
    const Index weight_plane = shape_.y * pitch_;
    const Buffer<double> planes(2 * band * plane_, Uninitialized{}),
        weight_planes(band * weight_plane, Uninitialized{});
    along_z_.of_fields(z_band, fields_.data(), plane_, planes.data());
    along_z_.of_weights(z_band, weights_.data(), weight_plane, weight_planes.data());

    const Buffer<double> rows(4 * band * row_), weight_rows(band * pitch_), mirrored(2 * pitch_);
    double *const of_cosines = rows.data(), *const of_sines = &rows[2 * band * row_];
    double* const centre = &mirrored[pitch_];
    Sums sums{};
    for (Index kz = 0; kz < along_z_.frequencies_in(z_band); ++kz) {
      check_interrupt();
      for (Index y_band = 0; y_band < along_y_.bands(); ++y_band) {
        along_y_.of_fields(y_band, &planes[2 * kz * plane_], row_, of_cosines);
        along_y_.of_fields(y_band, &planes[(2 * kz + 1) * plane_], row_, of_sines);
        along_y_.of_weights(y_band, &weight_planes[kz * weight_plane], pitch_, weight_rows.data());
        for (Index ky = 0; ky < along_y_.frequencies_in(y_band); ++ky) {
          const double* const weights = &weight_rows[ky * pitch_];
          std::copy_n(weights, pitch_, centre);
          std::reverse_copy(weights, weights + pitch_, centre + 1 - pitch_);
          const Index at = 2 * ky * row_;
          add_pairs({of_cosines + at, of_cosines + at + row_, of_sines + at, of_sines + at + row_},
                    centre, shape_.x, sums);
        }
      }
    }
    return sums;
  }

  Extent shape_;
  Index pitch_, row_, plane_;
  Waves along_z_, along_y_;
  Buffer<double> fields_, weights_;
};

void autocorrelate(const ConstView& image, const ConstView& mask, Axes<double> spacing,
                   double* out) {
  const Tile whole{0, {}, image.shape};
  const PairSums pairs(image.shape, spacing);
  const BitImage bits = BitImage::of(mask, 0);
  const RowReader<double> reader(image, whole);
  std::vector<double> inside;
  const auto for_each_voxel = [&](Index z, Index y, const auto& body) {
    check_interrupt();
    for (Index w = 0; w < bits.words; ++w)
      for_each_bit(bits.row(z, y)[w], [&](int bit) { body(64 * w + bit); });
  };
  const Buffer<double> line(image.shape.x);
  for_each_row(whole, [&](Index z, Index y) {
    reader.read(z, y, line.data());
    for_each_voxel(z, y, [&](Index x) { inside.push_back(line[x]); });
  });
  std::fill_n(out, AutocorrelationColumn::count, std::numeric_limits<double>::quiet_NaN());
  if (inside.empty() || !std::ranges::all_of(inside, is_finite<double>)) return;
  const auto [least, greatest] = std::ranges::minmax(inside);
  if (least == greatest) return;

  const double count = static_cast<double>(inside.size()), scale = greater(-least, greatest);
  for (double& value : inside) value /= scale;
  const double mean = std::accumulate(inside.begin(), inside.end(), 0.0) / count;
  double variance = 0;
  auto next = inside.begin();
  for_each_row(whole, [&](Index z, Index y) {
    for_each_voxel(z, y, [&](Index x) {
      const double value = *next++ - mean;
      pairs.row(z, y, ones)[x] = 1;
      pairs.row(z, y, values)[x] = value;
      pairs.row(z, y, squares)[x] = value * value;
      variance += value * value / count;
    });
  });
  const Sums sums = pairs.compute();
  out[AutocorrelationColumn::moran] = sums[values] / (sums[ones] * variance);
  out[AutocorrelationColumn::geary] =
      (1 - 1 / count) * (sums[squares] - sums[values]) / (sums[ones] * variance);
}

}  // namespace

void autocorrelation(const ConstView& images, const ConstView& masks, Axes<double> spacing,
                     Table<double> out) {
  Checks check("images", images, pixel_dtypes);
  const Extent shape = images.shape;
  require_between("the longest side of images", std::max({shape.z, shape.y, shape.x}), 1,
                  max_autocorrelation_side);
  check.input("masks", masks, DType::u8);
  check.spacing("spacing", spacing);
  check.table("out", out, {images.count, AutocorrelationColumn::count});

  const Swap swap = Swap::for_long_rows(shape);
  for_each_image(images, static_cast<double>(shape.z + shape.y + shape.x), [&](Index i) {
    autocorrelate(swap(images).image(i), swap(masks).image(i), swap(spacing),
                  &out[i * AutocorrelationColumn::count]);
  });
}

}  // namespace lk::LK_ISA
