// lesionkit._cpu: the CPU kernels as a backend.
#include "bindings/casters.hpp"

namespace lk::bindings {

std::optional<Array> inspect(py::handle object) {
  if (!py::array::check_(object)) return std::nullopt;
  auto source = py::reinterpret_borrow<py::array>(object);
  const auto dtype = dtype_from(source.dtype().kind(), source.itemsize());
  if (!dtype || source.ndim() > 5) return std::nullopt;
  Array array{static_cast<const std::byte*>(source.data()),
              source.writeable() ? static_cast<std::byte*>(source.mutable_data()) : nullptr,
              *dtype,
              static_cast<int>(source.ndim()),
              {},
              {}};
  std::copy_n(source.shape(), array.rank, array.shape.begin());
  std::copy_n(source.strides(), array.rank, array.strides.begin());
  return array;
}

namespace {

unsigned long main_thread;

/// Only the main thread receives signals, and only it is sure to get the GIL back at exit.
bool signal_raised() {
  if (PyThread_get_thread_ident() != main_thread) return false;
  const py::gil_scoped_acquire gil;
  return PyErr_CheckSignals() != 0;
}

/// Runs a kernel without the GIL. It is taken back outside any destructor, since a daemon thread
/// that asks for it while Python exits is unwound.
template <class... Args>
auto without_gil(void (*kernel)(Args...)) {
  return [kernel](Args... args) {
    std::exception_ptr error;
    PyThreadState* const state = PyEval_SaveThread();
    try {
      kernel(args...);
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    PyEval_RestoreThread(state);
    if (PyErr_Occurred()) throw py::error_already_set();
    if (error) std::rethrow_exception(error);
  };
}

/// As an IntEnum.
void export_enum(py::module_& module, const char* name, const std::vector<std::string>& words) {
  module.attr(name) = py::module_::import("enum").attr("IntEnum")(
      name, words, py::arg("start") = 0, py::arg("module") = module.attr("__name__"));
}

/// As an integer in the namespace of its table.
void export_column(py::module_& module, const char* table, const char* name, int position) {
  if (!py::hasattr(module, table))
    module.attr(table) = py::module_::import("types").attr("SimpleNamespace")();
  module.attr(table).attr(name) = position;
}

}  // namespace

PYBIND11_MODULE(_cpu, module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  set_interrupt_poll(signal_raised);

  module.def("num_threads", num_threads);
  module.def("set_num_threads", set_num_threads);
  module.def("default_num_threads", default_num_threads);
  module.def("available_isas", available_isas);
  module.def("isa", isa);
  module.def("set_isa", set_isa);

#define LK_KERNEL(name, parameters, arguments) module.def(#name, without_gil(lk::name));
#define LK_ENUM(Enum, ...) export_enum(module, #Enum, {__VA_ARGS__});
#define LK_COLUMN(Table, name) export_column(module, #Table, #name, Table::name);
#define LK_CONSTANT(name) module.attr(#name) = name;
  LK_KERNELS(LK_KERNEL)
  LK_ENUMS(LK_ENUM)
  LK_COLUMNS(LK_COLUMN)
  LK_CONSTANTS(LK_CONSTANT)
}

}  // namespace lk::bindings
