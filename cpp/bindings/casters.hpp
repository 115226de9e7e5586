// Turns Python arguments into the types that kernels take. Nothing is copied or converted.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>

#include "lesionkit/lesionkit.hpp"

namespace lk::bindings {

namespace py = pybind11;

/// What a binding needs to know of an array, wherever its memory lies.
struct Array {
  std::byte* data;
  DType dtype;
  int rank;
  std::array<Index, 5> shape, strides;
};

/// Each extension module defines this for the arrays that it takes.
std::optional<Array> inspect(py::handle object);

inline std::optional<DType> dtype_from(char kind, Index size) {
  if ((kind == 'u' || kind == 'b') && size == 1) return DType::u8;
  if (kind == 'u' && size == 2) return DType::u16;
  if (kind == 'i' && size >= 2) return size == 2 ? DType::i16 : size == 4 ? DType::i32 : DType::i64;
  if (kind == 'f' && (size == 4 || size == 8)) return size == 4 ? DType::f32 : DType::f64;
  return std::nullopt;
}

/// Reads an array shaped (count, [channels,] [depth,] height, width), or None.
inline bool load_view(py::handle object, bool has_channels, View& view) {
  if (object.is_none()) return true;
  const auto array = inspect(object);
  if (!array) return false;
  const int last = array->rank - 1;
  view.ndim = has_channels ? last - 1 : last;
  if (view.ndim != 2 && view.ndim != 3) return false;
  view.data = array->data;
  view.dtype = array->dtype;
  view.count = array->shape[0];
  view.image_stride = array->strides[0];
  if (has_channels) {
    view.channels = array->shape[1];
    view.channel_stride = array->strides[1];
  }
  const bool deep = view.ndim == 3;
  view.shape = {deep ? array->shape[last - 2] : 1, array->shape[last - 1], array->shape[last]};
  view.stride = {deep ? array->strides[last - 2] : 0, array->strides[last - 1],
                 array->strides[last]};
  return true;
}

/// Reads a tuple into the fields of a struct, in order.
template <class... Fields>
bool load_fields(py::handle object, Fields&... fields) {
  if (!PyTuple_Check(object.ptr()) || PyTuple_GET_SIZE(object.ptr()) != sizeof...(Fields))
    return false;
  Py_ssize_t next = 0;
  ((fields = py::cast<Fields>(py::handle(PyTuple_GET_ITEM(object.ptr(), next++)))), ...);
  return true;
}

/// Reads a string as the enumerator at its position in `words`.
template <class Enum>
bool load_word(py::handle object, std::initializer_list<const char*> words, Enum& value) {
  if (!PyUnicode_Check(object.ptr())) return false;
  const auto found = std::ranges::find_if(words, [&](const char* word) {
    return PyUnicode_CompareWithASCIIString(object.ptr(), word) == 0;
  });
  value = static_cast<Enum>(found - words.begin());
  return found != words.end();
}

}  // namespace lk::bindings

namespace pybind11::detail {

template <>
struct type_caster<lk::View> {
  PYBIND11_TYPE_CASTER(lk::View, const_name("Images"));
  bool load(handle object, bool) { return lk::bindings::load_view(object, false, value); }
};

template <>
struct type_caster<lk::ChannelView> {
  PYBIND11_TYPE_CASTER(lk::ChannelView, const_name("ChannelImages"));
  bool load(handle object, bool) { return lk::bindings::load_view(object, true, value); }
};

template <class T>
struct type_caster<lk::Table<T>> {
  PYBIND11_TYPE_CASTER(lk::Table<T>, const_name("Table"));
  bool load(handle object, bool) {
    if (object.is_none()) return true;
    const auto array = lk::bindings::inspect(object);
    if (!array || array->dtype != lk::dtype_of<std::remove_const_t<T>>()) return false;
    value = {reinterpret_cast<T*>(array->data), 1};
    for (int axis = array->rank - 1; axis >= 0; value.size *= array->shape[axis--])
      if (array->shape[axis] > 1 && value.size > 0 &&
          array->strides[axis] != value.size * lk::Index{sizeof(T)})
        return false;
    return true;
  }
};

template <class T>
struct type_caster<lk::Axes<T>> {
  PYBIND11_TYPE_CASTER(lk::Axes<T>, const_name("tuple"));
  bool load(handle object, bool) {
    return lk::bindings::load_fields(object, value.y, value.x) ||
           lk::bindings::load_fields(object, value.z, value.y, value.x);
  }
};

#define LK_WORD_CASTER(Enum, ...)                                   \
  template <>                                                       \
  struct type_caster<lk::Enum> {                                    \
    PYBIND11_TYPE_CASTER(lk::Enum, const_name("str"));              \
    bool load(handle object, bool) {                                \
      return lk::bindings::load_word(object, {__VA_ARGS__}, value); \
    }                                                               \
  };

LK_WORD_CASTER(Border, "mirror", "reflect", "nearest", "wrap", "constant")
LK_WORD_CASTER(Aggregate, "none", "mean", "merge")

template <>
struct type_caster<lk::Feature> {
  PYBIND11_TYPE_CASTER(lk::Feature, const_name("int"));
  bool load(handle object, bool) {
    const int index = object.cast<int>();
    value = static_cast<lk::Feature>(index);
    return index >= 0 && index < lk::feature_count;
  }
};

#define LK_TUPLE_CASTER(Struct, ...)                                                          \
  template <>                                                                                 \
  struct type_caster<lk::Struct> {                                                            \
    PYBIND11_TYPE_CASTER(lk::Struct, const_name(#Struct));                                    \
    bool load(handle object, bool) { return lk::bindings::load_fields(object, __VA_ARGS__); } \
  };

LK_TUPLE_CASTER(Iteration, value.draws, value.given_start, value.max_iter, value.tol)
LK_TUPLE_CASTER(Clusters, value.labels, value.centers, value.summary)
LK_TUPLE_CASTER(Fuzziness, value.m, value.radius)
LK_TUPLE_CASTER(GradientOperator, value.directions, value.spacing)
LK_TUPLE_CASTER(Pairing, value.bins, value.levels, value.offsets, value.symmetric)
LK_TUPLE_CASTER(FeatureRequest, value.features, value.aggregate)

}  // namespace pybind11::detail
