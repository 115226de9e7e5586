// Turns Python arguments into the types that kernels take. Nothing is copied or converted.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>

#include "kernel_list.hpp"
#include "lesionkit/lesionkit.hpp"

namespace lk::bindings {

namespace py = pybind11;

/// What a binding needs to know of an array, wherever its memory lies.
struct Array {
  const std::byte* data;
  std::byte* writable_data;  ///< null if the array is read-only

  DType dtype;
  int rank;
  std::array<Index, 5> shape, strides;
};

/// The array's memory, for an input if Byte is const, and otherwise for an output.
template <class Byte>
Byte* data_of(const Array& array) {
  if constexpr (std::is_const_v<Byte>) return array.data;
  else if (array.writable_data == array.data) return array.writable_data;
  else throw py::value_error("an output array is read-only");
}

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
template <class Byte>
bool load_view(py::handle object, bool has_channels, BasicView<Byte>& view) {
  if (object.is_none()) return true;
  const auto array = inspect(object);
  if (!array) return false;
  const int last = array->rank - 1;
  view.ndim = has_channels ? last - 1 : last;
  if (view.ndim != 2 && view.ndim != 3) return false;
  view.data = data_of<Byte>(*array);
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

/// Reads an enumerator from its name, which is among `words`, or from its position.
template <class Enum>
bool load_enum(py::handle object, std::initializer_list<const char*> words, Enum& value) {
  if (PyLong_Check(object.ptr())) {
    const int position = object.cast<int>();
    value = static_cast<Enum>(position);
    return position >= 0 && position < std::ssize(words);
  }
  if (!PyUnicode_Check(object.ptr())) return false;
  const auto found = std::ranges::find_if(words, [&](const char* word) {
    return PyUnicode_CompareWithASCIIString(object.ptr(), word) == 0;
  });
  value = static_cast<Enum>(found - words.begin());
  return found != words.end();
}

}  // namespace lk::bindings

namespace pybind11::detail {

template <class Byte>
struct type_caster<lk::BasicView<Byte>> {
  PYBIND11_TYPE_CASTER(lk::BasicView<Byte>, const_name("Images"));
  bool load(handle object, bool) { return lk::bindings::load_view(object, false, value); }
};

template <class Byte>
struct type_caster<lk::BasicChannelView<Byte>> {
  PYBIND11_TYPE_CASTER(lk::BasicChannelView<Byte>, const_name("ChannelImages"));
  bool load(handle object, bool) { return lk::bindings::load_view(object, true, value); }
};

template <class T>
struct type_caster<lk::Table<T>> {
  PYBIND11_TYPE_CASTER(lk::Table<T>, const_name("Table"));
  bool load(handle object, bool) {
    if (object.is_none()) return true;
    const auto array = lk::bindings::inspect(object);
    if (!array || array->dtype != lk::dtype_of<std::remove_const_t<T>>()) return false;
    value = {reinterpret_cast<T*>(lk::bindings::data_of<lk::ConstLike<std::byte, T>>(*array)), 1};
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

#define LK_ENUM_CASTER(Enum, ...)                                   \
  template <>                                                       \
  struct type_caster<lk::Enum> {                                    \
    PYBIND11_TYPE_CASTER(lk::Enum, const_name("str | int"));        \
    bool load(handle object, bool) {                                \
      return lk::bindings::load_enum(object, {__VA_ARGS__}, value); \
    }                                                               \
  };
LK_ENUMS(LK_ENUM_CASTER)

/// A struct comes as a tuple of its fields.
#define LK_STRUCT_CASTER(Struct, ...)                             \
  template <>                                                     \
  struct type_caster<lk::Struct> {                                \
    PYBIND11_TYPE_CASTER(lk::Struct, const_name(#Struct));        \
    bool load(handle given_tuple, bool) {                         \
      auto& [__VA_ARGS__] = this->value;                          \
      return lk::bindings::load_fields(given_tuple, __VA_ARGS__); \
    }                                                             \
  };
LK_STRUCTS(LK_STRUCT_CASTER)

}  // namespace pybind11::detail
