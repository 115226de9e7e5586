// lesionkit._cuda: the CUDA launchers as a backend. Each takes (device, stream, allocate) and then
// the arguments of its CPU counterpart. Loading this module does not start CUDA.
#include "bindings/casters.hpp"
#include "launchers.hpp"

namespace lk::bindings {
namespace {

Array from_torch(py::handle tensor, DType dtype) {
  auto* const data = reinterpret_cast<std::byte*>(tensor.attr("data_ptr")().cast<std::uintptr_t>());
  Array array{data, data, dtype, 0, {}, {}};
  const auto shape = tensor.attr("shape").cast<std::vector<Index>>(),
             strides = tensor.attr("stride")().cast<std::vector<Index>>();
  for (array.rank = 0; array.rank < std::ssize(shape); ++array.rank) {
    array.shape.at(array.rank) = shape[array.rank];
    array.strides[array.rank] = strides[array.rank] * size_of(dtype);
  }
  return array;
}

Array from_interface(const py::dict& interface, DType dtype) {
  const auto shape = interface["shape"].cast<std::vector<Index>>();
  const py::object strides = interface.attr("get")("strides");
  const auto [address, is_read_only] = interface["data"].cast<std::pair<std::uintptr_t, bool>>();
  auto* const data = reinterpret_cast<std::byte*>(address);
  Array array{data, is_read_only ? nullptr : data, dtype, static_cast<int>(shape.size()), {}, {}};
  Index dense = size_of(dtype);
  for (int axis = array.rank - 1; axis >= 0; dense *= shape[axis--]) {
    array.shape.at(axis) = shape[axis];
    array.strides[axis] = strides.is_none() ? dense : py::tuple(strides)[axis].cast<Index>();
  }
  return array;
}

}  // namespace

std::optional<Array> inspect(py::handle object) {
  if (py::hasattr(object, "data_ptr")) {
    const std::string name = py::str(object.attr("dtype"));  // such as "torch.uint8"
    const auto dtype = dtype_from(name[6], object.attr("element_size")().cast<Index>());
    return dtype ? std::optional(from_torch(object, *dtype)) : std::nullopt;
  }
  const py::object interface = py::getattr(object, "__cuda_array_interface__", py::none());
  if (interface.is_none()) return std::nullopt;
  const auto type = interface["typestr"].cast<std::string>();
  const auto dtype = dtype_from(type[1], std::stoi(type.substr(2)));
  return dtype ? std::optional(from_interface(interface, *dtype)) : std::nullopt;
}

namespace {

/// Scratch arrays live until the launcher returns. Both frameworks reuse freed memory only in
/// stream order, so the kernels that are still queued keep theirs.
template <class... Args>
auto on_device(void (*launcher)(const cuda::Context&, Args...)) {
  return [launcher](int device, std::uintptr_t stream, const py::function& allocate, Args... args) {
    py::list scratch;
    const cuda::Context context{
        reinterpret_cast<void*>(stream), [&](Index bytes) {
          const py::gil_scoped_acquire gil;
          scratch.append(allocate(bytes));
          return inspect(py::object(scratch[scratch.size() - 1])).value().writable_data;
        }};
    const py::gil_scoped_release released;
    const int before = cuda::use_device(device);
    try {
      launcher(context, args...);
    } catch (const std::exception&) {
      cuda::use_device(before);
      throw;
    }
    cuda::use_device(before);
  };
}

}  // namespace

PYBIND11_MODULE(_cuda, module) {
  module.def("device_names", cuda::device_names);
#define LK_BIND(name) module.def(#name, on_device(cuda::name));
  LK_CUDA_KERNELS(LK_BIND)
}

}  // namespace lk::bindings
