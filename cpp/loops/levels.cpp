#include "loops/levels.hpp"

#include "simd/bytes.hpp"

namespace lk::LK_ISA {

// Floats settle every value that is not within rounding of a bin's edge.
void quantize(const float* values, Index n, Quantizer quantizer, u16* levels) {
  using V = Vec<float>;
  const V origin(static_cast<float>(quantizer.origin)), scale(static_cast<float>(quantizer.scale));
  const V top(static_cast<float>(quantizer.levels - 0.5));
  const V doubt(
      static_cast<float>(3e-7 * (std::abs(quantizer.origin) * quantizer.scale + quantizer.levels)));
  const bool in_reach = doubt.first() < 0.1 && quantizer.scale < 1e30 && quantizer.scale > 1e-30;
  if (n < lanes<float> || !in_reach) {
    std::transform(values, values + n, levels, quantizer);
    return;
  }
  for_each_step<lanes<float>>(n, [&](Index x) LK_LAMBDA {
    const V value = load(values + x),
            position = xsimd::min(xsimd::max((value - origin) * scale, V(0.5f)), top);
    const Vec<i32> level = xsimd::to_int(position - doubt);
    if (xsimd::all(xsimd::batch_bool_cast<float>(level == xsimd::to_int(position + doubt)) &
                   (value - value == V(0))))
      store_narrowed(levels + x, level);
    else
      for (Index i = x; i < x + lanes<float>; ++i) levels[i] = quantizer(values[i]);
  });
}

void quantize(const double* values, Index n, Quantizer quantizer, u16* levels) {
  std::transform(values, values + n, levels, quantizer);
}

LevelReader::LevelReader(const ConstView& image, const ConstView& mask, Quantizer quantizer,
                         const Tile& tile, Extent halo, Border border)
    : quantizer_(quantizer), halo_(halo.x), size_(tile.width() + 2 * halo.x) {
  if (mask) {
    mask_.emplace(mask, tile, halo, border);
    flags_ = Buffer<u8>(size_);
  }
  // Bytes are their own levels, or are looked up where the instruction set makes that quick.
  const bool is_bytes = image.dtype == DType::u8;
  const bool keeps_bytes = is_bytes && quantizer.origin == 0 && quantizer.scale >= 1 &&
                           quantizer(254) == 254 && quantizer(255) == 255;
  if (LK_HAS_BYTE_TABLES && is_bytes && !keeps_bytes && size_ >= 64) {
    table_ = Buffer<u16>(256);
    for (int value = 0; value < 256; ++value) table_[value] = quantizer(value);
  }
  if (keeps_bytes || table_.data()) bytes_.emplace(image, tile, halo, border, no_level);
  else if (image.dtype == DType::f64) doubles_.emplace(image, tile, halo, border, NAN);
  else floats_.emplace(image, tile, halo, border, NAN);
  if (!keeps_bytes) values_ = Buffer<double>(size_, Uninitialized{});
}

bool LevelReader::read(Index z, Index y, u16* row) const {
  u16* const levels = row - halo_;
  const u8* const __restrict flags = flags_.data();
  const Index size = size_;
  if (mask_) {
    mask_->read(z, y, flags_.data() + halo_);
    Vec<u8> any(0);
    for (Index x = 0; x < size; x += lanes<u8>) any = any | load(flags + x);
    if (xsimd::all(any == Vec<u8>(0))) {
      std::fill_n(levels, size, no_level);
      return false;
    }
  }
  if (bytes_) {
#if LK_HAS_BYTE_TABLES
    if (table_.data()) {
      u16* const values = reinterpret_cast<u16*>(values_.data());
      bytes_->read(z, y, values + halo_);
      for_each_step<lanes<u16>>(size, [&](Index x) LK_LAMBDA {
        store(levels + x, look_up(table_.data(), load(values + x)));
      });
    } else
#endif
      bytes_->read(z, y, row);
  } else if (doubles_) {
    doubles_->read(z, y, values_.data() + halo_);
    quantize(values_.data(), size, quantizer_, levels);
  } else {
    float* const values = reinterpret_cast<float*>(values_.data());
    floats_->read(z, y, values + halo_);
    quantize(values, size, quantizer_, levels);
  }
  if (mask_)
    for (Index x = 0; x < size; ++x) levels[x] = flags[x] ? levels[x] : no_level;
  return true;
}

}  // namespace lk::LK_ISA
