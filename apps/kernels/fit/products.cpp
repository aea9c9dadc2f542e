#include "apps/kernels/fit/products.hpp"

#include <fmt/format.h>

namespace granary::app {
namespace {

using runtime::SharedArray;

/// `Points` has x, y, sigma, variables and on_device.
template <class Points>
void hand_over_points(Products& products, std::string const& prefix, Points& points) {
  fit::DevicePoints all;
  if (points.on_device) {
    all = *points.on_device;
  } else {
    all = {SharedArray(std::move(points.x)), SharedArray(std::move(points.y)), SharedArray(std::move(points.sigma))};
    for (auto& [name, values] : points.variables) all.variables[name] = SharedArray(std::move(values));
  }
  products.add(prefix + "x", all.x);
  products.add(prefix + "y", all.y);
  if (!all.sigma.empty()) products.add(prefix + "sigma", all.sigma);
  for (auto const& [name, values] : all.variables) products.add(fmt::format("{}variables/{}", prefix, name), values);
}

Json model_json(std::string const& formula, fit::Statistic statistic, int refinement) {
  return {{"formula", formula}, {"is_poisson", statistic == fit::Statistic::poisson}, {"refinement", refinement}};
}

}  // namespace

void hand_over_fit(Products& products, std::string const& prefix, fit::Problem& problem, fit::Run const& run) {
  auto const& result = run.result;
  Index const count = std::ssize(result.values);
  products.add(prefix + "covariance", SharedArray(result.covariance), {count, count});
  auto const map = problem.map();
  Json& models = products.details[prefix + "sets"];
  for (std::size_t k = 0; k < problem.sets.size(); ++k) {
    auto const& part = map.part_of(k);
    Json model = model_json(part.model.formula, part.model.statistic, problem.refinement);
    auto const values = map.values_in(k, result.values);
    model["values"] = Json::object();
    for (std::size_t i = 0; i < values.size(); ++i) model["values"][part.formula.parameters()[i]] = values[i];
    models.push_back(std::move(model));
    hand_over_points(products, fmt::format("{}sets/{}/", prefix, k), problem.sets[k]);
  }
}

void hand_over_rows(Products& products, fit::RowProblem& problem, fit::RowResults const& results) {
  std::size_t const count = problem.parameters.size();
  auto const column = [&](std::vector<double> const& matrix, std::size_t parameter) {
    std::vector<double> values(results.status.size());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = matrix[row * count + parameter];
    return SharedArray(std::move(values));
  };
  for (std::size_t i = 0; i < count; ++i) {
    products.add("value/" + problem.parameters[i].name, column(results.values, i));
    products.add("error/" + problem.parameters[i].name, column(results.errors, i));
  }
  products.add("statistic", SharedArray(results.statistic));
  products.add("status", SharedArray(results.status_numbers()));
  auto const& refinements = results.refinements;
  int const finest = refinements.empty() ? 0 : *std::max_element(refinements.begin(), refinements.end());
  products.details["sets"].push_back(model_json(problem.formula, problem.statistic, finest));
  hand_over_points(products, "sets/0/", problem);
}

}  // namespace granary::app
