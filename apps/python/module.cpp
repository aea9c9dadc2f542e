// granary._core. The package's _core.pyi describes it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "apps/job/provenance.hpp"
#include "apps/python/engine.hpp"
#include "apps/python/formulas.hpp"
#include "apps/python/records.hpp"

namespace granary::python {
namespace {

namespace py = pybind11;

/// An allocation that fails in spite of the budget may have passed through Kokkos and the ranks as a mere message.
bool is_lack_of_memory(std::runtime_error const& error) {
  std::string_view const message = error.what();
  return dynamic_cast<runtime::TooLarge const*>(&error) != nullptr || message.starts_with("out of memory") ||
         message.find("failed to allocate") != std::string_view::npos;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 wants this signature
void translate_error(std::exception_ptr thrown) {
  auto const raise = [](PyObject* kind, char const* message) { PyErr_SetObject(kind, value_of(message).ptr()); };
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (InputError const& error) {
    raise(PyExc_ValueError, error.what());
  } catch (py::builtin_exception const&) {
    throw;
  } catch (std::runtime_error const& error) {
    raise(is_lack_of_memory(error) ? PyExc_MemoryError : PyExc_RuntimeError, error.what());
  }
}

void define_arrays(py::module_& module) {
  using runtime::Place;
  auto const unlocked = py::call_guard<py::gil_scoped_release>();
  py::class_<Array>(module, "Array", py::buffer_protocol())
      .def_buffer(&buffer_of)
      .def_readonly("shape", &Array::shape)
      .def_property_readonly(
          "is_on_gpu", [](Array const& array) { return array.values.place() == Place::device && runtime::build().gpu; })
      .def(
          "on_host",
          [](Array const& array) {
            return Array{array.values.at(Place::host), array.shape};
          },
          unlocked)
      .def(
          "on_device",
          [](Array const& array) {
            return Array{array.values.at(Place::device), array.shape};
          },
          unlocked)
      .def(
          "reshaped",
          [](Array const& array, std::vector<Index> const& shape) {
            return Array{array.values, shape};
          },
          py::arg("shape"))
      .def("capsule", &capsule_of, py::arg("device"));
  module.def(
      "copy_to_host",
      [](std::string const& name, py::handle source) {
        auto const array = borrow(name, source);
        py::gil_scoped_release const others_may_run;
        return Array{runtime::SharedArray(array.on_host({.allows_missing = true})), array.shape};
      },
      py::arg("name"), py::arg("source"));
}

void define_engine(py::module_& module) {
  py::class_<Cancellation>(module, "Cancellation").def(py::init()).def("set", [](Cancellation& own) {
    own.is_set = true;
  });
  py::class_<Engine>(module, "Engine")
      .def(py::init<std::string const&, Keywords const&>(), py::arg("command"), py::arg("keywords"))
      .def("queue",
           [](Engine const&) {
             auto const queue = runtime::device_queue();
             return std::pair(queue.gpu, queue.stream);
           })
      .def("run", &Engine::run, py::arg("command"), py::arg("keywords"), py::arg("arrays"), py::arg("memory"),
           py::arg("cancellation"))
      .def("forget", &Engine::forget, py::arg("memory"))
      .def("stop", &Engine::stop);
  module.def("keywords_of", &keywords_of, py::arg("command"));
}

}  // namespace
}  // namespace granary::python

PYBIND11_MODULE(_core, module) {
  using namespace granary::python;
  namespace py = pybind11;
  py::register_local_exception_translator(translate_error);
  module.attr("version") = granary::app::version();
  module.attr("version_line") = granary::app::version_line();
  module.attr("device_kind") = static_cast<int>(device_kind());
  define_arrays(module);
  define_engine(module);
  module.def("read_record", &read_record, py::arg("path"));
  module.def("read_dataset", &read_dataset, py::arg("path"), py::arg("dataset"),
             py::call_guard<py::gil_scoped_release>());
  module.def("evaluate", &evaluate, py::arg("formula"), py::arg("refinement"), py::arg("curves"), py::arg("parameters"),
             py::arg("x"), py::arg("variables"));
}
