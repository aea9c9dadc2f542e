#include "apps/python/formulas.hpp"

#include "core/fit/host/parameter_map.hpp"

namespace granary::python {
namespace {

std::vector<double> doubles_in(pybind11::handle source) {
  auto const buffer = pybind11::reinterpret_borrow<pybind11::buffer>(source).request();
  auto const* const first = static_cast<double const*>(buffer.ptr);
  return {first, first + buffer.size};
}

fit::Variables named_doubles_in(pybind11::dict const& arrays) {
  fit::Variables all;
  for (auto const& [name, source] : arrays) all[pybind11::str(name)] = doubles_in(source);
  return all;
}

}  // namespace

Array evaluate(std::string const& formula, int refinement, Index curves, pybind11::dict const& parameters,
               pybind11::buffer const& x, pybind11::dict const& variables) {
  auto const points = doubles_in(x);
  auto const by_name = named_doubles_in(parameters);
  auto const others = named_doubles_in(variables);
  pybind11::gil_scoped_release const others_may_run;
  fit::Formula const parsed(formula, {fit::names_of_variables(others), refinement});
  runtime::SharedArray const all(curves * std::ssize(points), runtime::Place::host);
  for (Index curve = 0; curve < curves && !points.empty(); ++curve) {
    std::vector<double> values;
    for (auto const& name : parsed.parameters()) values.push_back(by_name.at(name).at(curve));
    std::copy_n(parsed.evaluate(points, values, others).begin(), points.size(), all.data() + curve * points.size());
  }
  return {all, {curves, std::ssize(points)}};
}

}  // namespace granary::python
