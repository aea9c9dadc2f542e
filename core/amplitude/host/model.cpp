#include "core/amplitude/host/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/amplitude/detail/penalties.hpp"
#include "core/amplitude/detail/plan.hpp"

namespace granary::amplitude {

std::set<std::string> class_names() {
  std::set<std::string> names{formula_class};
  for (auto const& usage : detail::class_usages()) names.insert(usage.substr(0, usage.find(' ')));
  return names;
}

void require_valid(Model const& model) {
  detail::plans_of(model);
  detail::Penalties const penalties(model);
}

std::set<int> coefficient_parts(Model const& model) {
  std::set<int> parts;
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes) parts.insert({amplitude.coefficient, amplitude.coefficient + 1});
  return parts;
}

std::vector<std::string> hold_free_phases(Model& model) {
  auto& parameters = model.parameters;
  auto const coefficient = [&](int re) { return std::complex(parameters[re].value, parameters[re + 1].value); };
  std::vector<std::string> warnings;
  for (auto const& group : detail::turning_sums(model)) {
    int const largest = *std::max_element(group.coefficients.begin(), group.coefficients.end(), [&](int a, int b) {
      return std::abs(coefficient(a)) < std::abs(coefficient(b));
    });
    auto const turn = coefficient(largest).imag() == 0 ? 1.0 : std::polar(1.0, -std::arg(coefficient(largest)));
    for (int const re : group.coefficients) {
      auto const turned = coefficient(re) * turn;
      parameters[re].value = turned.real();
      parameters[re + 1].value = turned.imag();
    }
    parameters[largest + 1].value = 0;
    parameters[largest + 1].fixed = true;
    warnings.push_back(
        fmt::format("no data can determine the overall phase of the sum {}, which has no `real` or `fixed` amplitude. "
                    "So {} is held at 0, and the other phases are relative to that amplitude's",
                    fmt::join(group.sums, " with "), parameters[largest + 1].name));
  }
  return warnings;
}

std::vector<NamedWave> waves_of(Model const& model) {
  std::vector<NamedWave> waves;
  std::vector<std::array<std::string, 3>> names;
  std::map<std::pair<std::string, int>, std::size_t> places;
  std::map<std::string, int> uses;
  int member = 0;
  for (auto const& reaction : model.reactions)
    for (auto const& a : reaction.amplitudes) {
      auto const [entry, is_new] = places.try_emplace({a.name, a.coefficient}, waves.size());
      if (is_new) {
        waves.emplace_back();
        names.push_back({a.name, a.sum + "::" + a.name, reaction.name_of(a)});
        for (auto const& name : names.back()) ++uses[name];
      }
      waves[entry->second].members.push_back(member++);
    }
  for (std::size_t k = 0; k < waves.size(); ++k)
    waves[k].name =
        *std::find_if(names[k].begin(), names[k].end() - 1, [&](auto const& name) { return uses[name] == 1; });
  return waves;
}

std::vector<Listed> listed_parameters(Model const& model) {
  std::vector<Listed> listed;
  auto const coefficients = coefficient_parts(model);
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes) {
      listed.push_back({reaction.name_of(amplitude) + "_re", amplitude.coefficient});
      listed.push_back({reaction.name_of(amplitude) + "_im", amplitude.coefficient + 1});
    }
  for (int i = 0; i < std::ssize(model.parameters); ++i)
    if (!coefficients.contains(i)) listed.push_back({model.parameters[i].name, i});
  return listed;
}

}  // namespace granary::amplitude
