#include "core/amplitude/detail/phases.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>
#include <set>

namespace granary::amplitude::detail {
namespace {

constexpr int other_phase_starts = 8;

/// The numbers of their real parts.
std::set<int> coefficients_free_to_turn(Model const& model) {
  auto const is_free = [&](int i) {
    auto const& p = model.parameters[i];
    return !p.fixed && std::isinf(p.lower) && std::isinf(p.upper);
  };
  std::set<int> free;
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes)
      if (is_free(amplitude.coefficient) && is_free(amplitude.coefficient + 1)) free.insert(amplitude.coefficient);
  return free;
}

}  // namespace

bool is_real_saddle(Model const& model, std::span<double const> values, std::span<double const> gradient) {
  auto const free = coefficients_free_to_turn(model);
  double steepest = 0;
  for (int const re : free) steepest = std::max(steepest, std::abs(gradient[re]));
  return free.size() > 1 && std::all_of(free.begin(), free.end(), [&](int re) {
           return values[re + 1] == 0 && std::abs(gradient[re + 1]) <= 1e-8 * steepest;
         });
}

minimize::Result best_of_other_phases(Model const& model, minimize::Result first, int max_evaluations,
                                      Minimizer const& minimizer) {
  auto best = std::move(first);
  int evaluations = best.evaluations;
  std::mt19937 random(1);  // the same on all ranks, and in every run
  for (int start = 0; start < other_phase_starts && evaluations < max_evaluations; ++start) {
    auto parameters = model.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = best.values[i];
    for (int const re : coefficients_free_to_turn(model)) {
      double const phase = 2 * std::numbers::pi * std::ldexp(static_cast<double>(random()), -32);
      auto const turned = std::polar(std::hypot(best.values[re], best.values[re + 1]), phase);
      parameters[re].value = turned.real();
      parameters[re + 1].value = turned.imag();
    }
    auto other = minimizer(parameters, max_evaluations - evaluations);
    evaluations += other.evaluations;
    // Of mirror images, which are equally low, the first stays.
    if (other.converged && other.minimum < best.minimum + (best.converged ? -1e-3 : 1e-3)) best = std::move(other);
  }
  best.evaluations = evaluations;
  return best;
}

}  // namespace granary::amplitude::detail
