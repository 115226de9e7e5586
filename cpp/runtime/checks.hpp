// The checks at the top of each kernel's entry function. They throw std::invalid_argument, and
// build no message unless they do.
#pragma once

#include <initializer_list>
#include <optional>

#include "lesionkit/view.hpp"

namespace lk {

/// The dtypes that an argument may have.
class DTypes {
 public:
  constexpr DTypes(DType dtype) : bits_(1u << static_cast<unsigned>(dtype)) {}
  constexpr DTypes(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= DTypes(dtype).bits_;
  }
  constexpr bool has(DType dtype) const {
    return dtype >= DType::u8 && dtype <= DType::f64 && (bits_ & DTypes(dtype).bits_) != 0;
  }

 private:
  unsigned bits_ = 0;
};

inline constexpr DTypes pixel_dtypes{DType::u8, DType::u16, DType::i16, DType::f32, DType::f64};
inline constexpr DTypes pixel_or_label_dtypes{DType::u8,  DType::u16, DType::i16,
                                              DType::i32, DType::f32, DType::f64};

/// The dtype of results that are not whole numbers.
constexpr DType real_dtype(DType pixels) { return pixels == DType::f64 ? DType::f64 : DType::f32; }

/// Throws "`name` `cause`".
[[noreturn]] void refuse(const char* name, const char* cause);

inline void require(bool holds, const char* name, const char* cause) {
  if (!holds) refuse(name, cause);
}

/// `least <= value <= most`, which NaN never is.
void require_between(const char* name, double value, double least, double most);
void require_finite(const char* name, double value);
/// Infinity passes.
void require_not_negative(const char* name, double value);

/// `value` is an enumerator up to `last`.
template <class Enum>
void require_enum(const char* name, Enum value, Enum last) {
  require(value >= Enum{} && value <= last, name, "is not a value of its enum");
}

inline void require_border(Border border) { require_enum("border", border, Border::constant); }

/// How a view may differ from the first image of a call.
struct Expected {
  Index channels = 1;
  std::optional<Extent> shape;
  bool may_be_in_place = false;  ///< it may be the very same view as that image
};

/// Checks the arrays of one call: each must be sound, each view must have the ndim, count and shape
/// of the first image, and no output may overlap another array.
class Checks {
 public:
  Checks() = default;
  Checks(const char* name, const ConstView& image, DTypes dtypes, Index most_channels = 1);

  void input(const char* name, const ConstView& view, DTypes dtypes, const Expected& expected = {});
  /// An input that may be none.
  void optional_input(const char* name, const ConstView& view, DTypes dtypes);
  void mask(const ConstView& view) { optional_input("mask", view, DType::u8); }
  void output(const char* name, const View& view, DTypes dtypes, const Expected& expected = {});

  /// A table of this shape. It is an output unless T is const.
  template <class T>
  void table(const char* name, Table<T> values, std::initializer_list<Index> shape) {
    require_size(name, values.size, shape);
    add_table(name, values.data, values.size, dtype_of<std::remove_const_t<T>>(),
              !std::is_const_v<T>);
  }

  /// A table with one more axis than `known`, whose length is returned.
  template <class T>
  Index open_table(const char* name, Table<T> values, std::initializer_list<Index> known) {
    const Index length = open_length(name, values.size, known);
    table(name, values, {values.size});
    return length;
  }

  /// From 0 to `max_radius`, with a window of at most `most_pixels`, and 0 along z in 2-D.
  void radius(const char* name, Extent radius, Index most_pixels = max_window_pixels) const;
  /// 0 or more along each axis.
  void sigma(const char* name, Axes<double> sigma) const;
  /// Finite, and above 0 along each axis that the image has.
  void spacing(const char* name, Axes<double> spacing) const;

 private:
  struct Array {
    const char* name;
    ConstView view;
    bool is_output;
  };
  static constexpr int most_arrays = 8;

  static void require_size(const char* name, Index size, std::initializer_list<Index> shape);
  static Index open_length(const char* name, Index size, std::initializer_list<Index> known);
  void add_view(const Array& array, DTypes dtypes, const Expected& expected);
  void add_table(const char* name, const void* data, Index size, DType dtype, bool is_output);
  /// Compares the array's memory with that of the earlier ones, from `first_rival` on.
  void add(const Array& array, int first_rival = 0);
  const ConstView& image() const { return arrays_[0].view; }

  Array arrays_[most_arrays]{};
  int count_ = 0;
};

/// For a filter whose `out` has the shape and dtype of `image`.
inline Checks check_filter(const ConstView& image, const View& out) {
  Checks check("image", image, pixel_dtypes);
  check.output("out", out, image.dtype);
  return check;
}

}  // namespace lk
