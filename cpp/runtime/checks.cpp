#include "runtime/checks.hpp"

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "runtime/overlap.hpp"

namespace lk {
namespace {

/// Beyond any address space, and far enough below 2^63 for sums of spans not to overflow.
constexpr Index most_bytes = Index{1} << 56;

std::string text(const char* words) { return words; }

std::string text(double number) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.15g", number);
  return digits;
}

std::string text(std::initializer_list<Index> shape) {
  std::string lengths;
  for (const Index length : shape) lengths += (lengths.empty() ? "" : ", ") + text(length);
  return "(" + lengths + ")";
}

std::string text(Extent extent) { return text({extent.z, extent.y, extent.x}); }

std::string text(DTypes dtypes) {
  constexpr const char* names[] = {"u8", "u16", "i16", "i32", "i64", "f32", "f64"};
  std::string choices;
  for (int i = 0; i < std::ssize(names); ++i)
    if (dtypes.has(static_cast<DType>(i)))
      choices += (choices.empty() ? "" : " or ") + text(names[i]);
  return choices;
}

template <class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(const char* name, Parts... parts) {
  throw std::invalid_argument(((text(name) + " ") + ... + text(parts)));
}

/// The product of lengths that are not negative, or `most_bytes` if it would be more.
Index capped_product(std::initializer_list<Index> lengths) {
  Index product = 1;
  for (const Index length : lengths)
    if (__builtin_mul_overflow(product, length, &product) || product > most_bytes)
      return most_bytes;
  return product;
}

void require_memory(const char* name, const ConstView& view) {
  require(view.data != nullptr, name, "has null data");
  auto offsets = reinterpret_cast<std::uintptr_t>(view.data);
  for (const auto [length, stride] : axes_of(view)) {
    if (length == 1) continue;
    require(stride > -most_bytes && capped_product({length, std::abs(stride)}) < most_bytes, name,
            "reaches beyond the address space");
    offsets |= static_cast<std::uintptr_t>(stride);
  }
  const Index item = size_of(view.dtype);
  if ((offsets & (item - 1)) != 0)
    fail(name, "is not aligned: its address and strides must be multiples of ", item, " bytes");
}

void require_sound(const char* name, const ConstView& view, DTypes dtypes) {
  require(view.data != nullptr, name, "has null data");
  if (!dtypes.has(view.dtype)) fail(name, "has the wrong dtype: it must be ", dtypes);
  if (view.ndim != 2 && view.ndim != 3) fail(name, "has ndim ", view.ndim, ", but needs 2 or 3");
  const Extent shape = view.shape;
  if (view.count < 1 || view.channels < 1 || shape.z < 1 || shape.y < 1 || shape.x < 1)
    fail(name, "is empty: it has count ", view.count, ", ", view.channels, " channels and shape ",
         shape);
  if (view.ndim == 2 && shape.z != 1) fail(name, "has ndim 2, but depth ", shape.z);
  if (capped_product({shape.z, shape.y, shape.x}) > max_image_pixels)
    fail(name, "has shape ", shape, ", but the limit is ", max_image_pixels, " pixels");
  require(capped_product({view.count, view.channels, view.pixels()}) < most_bytes, name,
          "has too many images");
  require_memory(name, view);
}

}  // namespace

void refuse(const char* name, const char* cause) { fail(name, cause); }

void require_between(const char* name, double value, double least, double most) {
  if (!(value >= least && value <= most))
    fail(name, "must be from ", least, " to ", most, ", not ", value);
}

void require_finite(const char* name, double value) {
  if (!std::isfinite(value)) fail(name, "must be finite, not ", value);
}

void require_not_negative(const char* name, double value) {
  if (!(value >= 0)) fail(name, "must be 0 or more, not ", value);
}

Checks::Checks(const char* name, const ConstView& image, DTypes dtypes, Index most_channels) {
  require_sound(name, image, dtypes);
  if (image.channels > most_channels)
    fail(name, "has ", image.channels, " channels, but the limit is ", most_channels);
  add({name, image, false});
}

void Checks::input(const char* name, const ConstView& view, DTypes dtypes,
                   const Expected& expected) {
  add_view({name, view, false}, dtypes, expected);
}

void Checks::optional_input(const char* name, const ConstView& view, DTypes dtypes) {
  const bool is_none =
      !view && view.count == 0 && view.image_stride == 0 && view.stride == Extent{};
  if (!is_none) input(name, view, dtypes);
}

void Checks::output(const char* name, const View& view, DTypes dtypes, const Expected& expected) {
  add_view({name, view, true}, dtypes, expected);
}

void Checks::radius(const char* name, Extent radius, Index most_pixels) const {
  for (const Index along : {radius.z, radius.y, radius.x})
    require_between(name, along, 0, max_radius);
  require(image().ndim == 3 || radius.z == 0, name, "must be 0 along z for a 2-D image");
  if (volume(window_of(radius)) > most_pixels)
    fail(name, "gives a window of ", window_of(radius), ", but the limit is ", most_pixels,
         " pixels");
}

void Checks::sigma(const char* name, Axes<double> sigma) const {
  for (const double along : {sigma.z, sigma.y, sigma.x}) require_not_negative(name, along);
}

void Checks::spacing(const char* name, Axes<double> spacing) const {
  for (const double along : {spacing.z, spacing.y, spacing.x}) require_finite(name, along);
  require(spacing.y > 0 && spacing.x > 0 && (image().ndim == 2 || spacing.z > 0), name,
          "must be above 0 along each axis");
}

void Checks::require_size(const char* name, Index size, std::initializer_list<Index> shape) {
  if (size != capped_product(shape)) fail(name, "has size ", size, ", but needs shape ", shape);
}

Index Checks::open_length(const char* name, Index size, std::initializer_list<Index> known) {
  const Index slice = capped_product(known);
  if (size < 0 || size % slice != 0)
    fail(name, "has size ", size, ", which is no multiple of ", slice);
  return size / slice;
}

void Checks::add_view(const Array& array, DTypes dtypes, const Expected& expected) {
  const auto& [name, view, is_output] = array;
  require_sound(name, view, dtypes);
  const char* const first = arrays_[0].name;
  if (view.ndim != image().ndim)
    fail(name, "has ndim ", view.ndim, ", but ", first, " has ", image().ndim);
  if (view.count != image().count)
    fail(name, "has count ", view.count, ", but ", first, " has ", image().count);
  if (view.channels != expected.channels)
    fail(name, "has ", view.channels, " channels, but needs ", expected.channels);
  const Extent shape = expected.shape.value_or(image().shape);
  if (view.shape != shape) fail(name, "has shape ", view.shape, ", but needs ", shape);
  add(array, expected.may_be_in_place && view == image() ? 1 : 0);
}

void Checks::add_table(const char* name, const void* data, Index size, DType dtype,
                       bool is_output) {
  if (size == 0) return;
  const ConstView row{.data = static_cast<const std::byte*>(data),
                      .dtype = dtype,
                      .count = 1,
                      .shape = {1, 1, size},
                      .stride = {0, 0, size_of(dtype)}};
  require_memory(name, row);
  add({name, row, is_output});
}

void Checks::add(const Array& array, int first_rival) {
  const Span span = span_of(array.view);
  for (int i = first_rival; i < count_; ++i) {
    const Array& rival = arrays_[i];
    if (!array.is_output && !rival.is_output) continue;
    if (span.meets(span_of(rival.view)) && share_a_byte(array.view, rival.view))
      fail(array.name, "overlaps ", rival.name);
  }
  if (count_ == most_arrays) throw std::logic_error("raise Checks::most_arrays for this kernel");
  arrays_[count_++] = array;
}

}  // namespace lk
