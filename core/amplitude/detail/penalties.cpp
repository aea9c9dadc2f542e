#include "core/amplitude/detail/penalties.hpp"

#include <cmath>

namespace granary::amplitude::detail {
namespace {

/// A penalty that bends down somewhere gets a diagonal that outweighs the rest of each row.
Dense made_positive(Dense bends) {
  Dense trial = bends;
  for (std::size_t i = 0; i < trial.size(); ++i) trial(i, i) += 1e-6 * std::abs(trial(i, i)) + 1e-300;
  if (trial.is_positive(0)) return bends;
  for (std::size_t i = 0; i < bends.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < bends.size(); ++j) sum += std::abs(bends(i, j));
    bends(i, i) = sum;
  }
  return bends;
}

}  // namespace

Penalties::Penalties(Model const& model) : model_(model) {
  for (auto const& penalty : model.penalties) {
    std::string const place = penalty.place.empty() ? "" : penalty.place + ": ";
    if (penalty.type != formula_class) throw InputError(place + "a penalty must be a formula");
    BoundFactor const bound = bind_formula(penalty, 0);
    auto const& outputs = bound.formula->outputs;
    Term term{bound.values, bound.formula->graph, outputs[0], {}, {}};
    if (!term.graph.is(outputs[1], 0))
      throw InputError(place + "a penalty must be real, but this formula is complex; take its re() or abs()");
    for (int k = 0; k < bound.parameters; ++k) {
      if (bound.values[k].parameter >= std::ssize(model.parameters))
        throw InputError(place + "the model lacks a parameter of this penalty");
      term.slopes.push_back(outputs[2 + 2 * k]);
    }
    for (int k = 0; k < bound.parameters; ++k)
      for (int const bend : term.graph.slopes(term.slopes, k)) term.bends.push_back(bend);
    terms_.push_back(std::move(term));
  }
}

void Penalties::add(std::span<double const> values, minimize::Evaluation& at, Dense* hessian) const {
  for (auto const& [parameter, mean, sigma] : model_.priors) {
    double const pull = (values[parameter] - mean) / sigma;
    at.value += pull * pull;
    at.gradient[parameter] += 2 * pull / sigma;
    at.curvature.add(parameter, parameter, 2 / (sigma * sigma));
    if (hessian != nullptr) (*hessian)(parameter, parameter) += 2 / (sigma * sigma);
  }
  for (auto const& term : terms_) {
    std::size_t const n = term.parameters.size();
    std::vector<double> own(n);
    for (std::size_t i = 0; i < n; ++i) own[i] = term.parameters[i].at(values);
    auto const nodes = term.graph.evaluate(own);
    at.value += nodes[term.value];
    Dense bends(n);
    for (std::size_t k = 0; k < n * n; ++k) bends(k / n, k % n) = nodes[term.bends[k]];
    Dense const positive = made_positive(bends);
    for (std::size_t i = 0; i < n; ++i) {
      int const row = term.parameters[i].parameter;
      at.gradient[row] += nodes[term.slopes[i]];
      for (std::size_t j = 0; j < n; ++j) {
        if (j <= i) at.curvature.add(row, term.parameters[j].parameter, positive(i, j));
        if (hessian != nullptr) (*hessian)(row, term.parameters[j].parameter) += bends(i, j);
      }
    }
  }
}

}  // namespace granary::amplitude::detail
