#include "apps/python/records.hpp"

#include <granary/error.hpp>

#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::python {
namespace {

namespace py = pybind11;

py::str text_of(std::string const& text) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace

py::object value_of(app::Json const& json) {
  if (json.is_boolean()) return py::bool_(json.get<bool>());
  if (json.is_number_integer()) return py::int_(json.get<Index>());
  if (json.is_number()) return py::float_(json.get<double>());
  if (json.is_string()) return text_of(json.get<std::string>());
  if (json.is_array()) {
    py::list list;
    for (auto const& item : json) list.append(value_of(item));
    return list;
  }
  if (!json.is_object()) return py::none();
  py::dict dict;
  for (auto const& [key, item] : json.items()) dict[text_of(key)] = value_of(item);
  return dict;
}

py::list texts_of(std::vector<std::string> const& texts) {
  py::list list;
  for (auto const& text : texts) list.append(text_of(text));
  return list;
}

py::dict record_of(io::Results const& results, app::Json const& answer, std::string const& text) {
  io::Remarks const remarks = app::remarks_of(results);
  py::dict record;
  record["answer"] = value_of(answer);
  record["warnings"] = texts_of(remarks.warnings);
  record["failures"] = texts_of(remarks.failures);
  record["advice"] = texts_of(remarks.advice);
  record["text"] = text_of(text);
  record["json"] = text_of(app::results_json(results));
  return record;
}

py::dict read_record(std::string const& path) {
  io::Results results;
  std::vector<std::string> datasets;
  {
    py::gil_scoped_release const others_may_run;
    results = io::read_results(path);
    for (auto const& name : io::hdf5::unused_datasets(io::hdf5::Node::open(path), {}, /*is_output=*/false))
      if (!name.starts_with("/runs/")) datasets.push_back(name.substr(1));
  }
  py::dict record = record_of(results, app::stored_answer(results), app::results_text(results));
  record["datasets"] = texts_of(datasets);
  return record;
}

std::pair<Array, bool> read_dataset(std::string const& path, std::string const& dataset) {
  auto node = io::open_input(path);
  for (auto const name : io::split(dataset, "/")) node = node[std::string(name)];
  auto shape = node.shape(/*may_be_complex=*/true);
  bool const is_complex = node.holds_complex_numbers();
  double values = is_complex ? 2 : 1;
  for (Index const extent : shape) values *= static_cast<double>(extent);
  runtime::MemoryBudget{.host = runtime::free_host_bytes()}.require(dataset, {.host = values * sizeof(double)});
  if (!is_complex) return {{runtime::SharedArray(node.read(std::nullopt, /*finite=*/false)), shape}, false};
  runtime::SharedArray const parts(node.read_complex({io::hdf5::Extents(shape.size()), shape}, /*finite=*/false));
  shape.push_back(2);
  return {{parts, shape}, true};
}

}  // namespace granary::python
