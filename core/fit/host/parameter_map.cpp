#include "core/fit/host/parameter_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace granary::fit {
namespace {

InputError unknown(std::string const& name, Formula const& formula) {
  return InputError(
      fmt::format("{} is not a parameter of the formula, which has: {}", name, fmt::join(formula.parameters(), ", ")));
}

template <class Map>
void require_names(Map const& given, Formula const& formula) {
  auto const& names = formula.parameters();
  for (auto const& entry : given)
    if (std::find(names.begin(), names.end(), entry.first) == names.end()) throw unknown(entry.first, formula);
}

}  // namespace

Index free_count(std::vector<minimize::Parameter> const& parameters) {
  return std::count_if(parameters.begin(), parameters.end(), [](auto const& p) { return !p.fixed; });
}

Index binding_count(std::vector<Constraint> const& constraints, std::vector<minimize::Parameter> const& parameters) {
  return std::count_if(constraints.begin(), constraints.end(), [&](Constraint const& constraint) {
    return std::any_of(parameters.begin(), parameters.end(),
                       [&](auto const& p) { return p.name == constraint.parameter && !p.fixed; });
  });
}

ParameterMap::ParameterMap(std::vector<Naming> const& sets, std::vector<minimize::Parameter> const& parameters,
                           std::vector<Constraint> const& constraints) {
  if (sets.empty()) throw InputError("a fit needs at least one data set");
  std::map<std::string, std::size_t> numbers;
  for (auto const& parameter : parameters)
    if (!numbers.try_emplace(parameter.name, numbers.size()).second)
      throw InputError(fmt::format("the parameter {} is given twice", parameter.name));
  for (auto const& [name, mean, sigma] : constraints) {
    if (!numbers.contains(name)) throw InputError(fmt::format("there is no parameter {} to constrain", name));
    if (!(sigma > 0) || !std::isfinite(mean + sigma))
      throw InputError(fmt::format("the constraint on {} needs a finite mean, and a sigma above 0", name));
    constraints_.push_back({numbers[name], mean, sigma});
  }

  std::vector<bool> used(parameters.size());
  for (auto const& set : sets) {
    auto const same = [&](Part const& part) { return part.model == set.model; };
    part_of_.push_back(std::find_if(parts_.begin(), parts_.end(), same) - parts_.begin());
    if (part_of_.back() == parts_.size()) parts_.push_back({set.model, Formula(set.model.formula, set.model.form)});
    Part& part = parts_[part_of_.back()];
    part.sets.push_back(meanings_.size());
    require_names(set.parameters, part.formula);
    require_names(set.constants, part.formula);
    auto& row = meanings_.emplace_back();
    for (auto const& name : part.formula.parameters()) {
      if (set.constants.contains(name)) {
        row.push_back({std::nullopt, set.constants.at(name)});
        continue;
      }
      auto const& wanted = set.parameters.contains(name) ? set.parameters.at(name) : name;
      if (!numbers.contains(wanted)) throw InputError(fmt::format("the parameter {} has no starting value", wanted));
      row.push_back({numbers[wanted]});
      used[numbers[wanted]] = true;
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i)
    if (!used[i] && !parameters[i].fixed) throw unknown(parameters[i].name, parts_.front().formula);
  for (Part& part : parts_)
    for (int name = 0; name < std::ssize(part.formula.parameters()); ++name) {
      auto const is_free = [&](std::size_t set) {
        return parameter(set, name) && !parameters[*parameter(set, name)].fixed;
      };
      if (std::any_of(part.sets.begin(), part.sets.end(), is_free)) part.free_names.push_back(name);
    }
}

void ParameterMap::set_refinement(int refinement) {
  for (Part& part : parts_) part.formula.set_refinement(refinement);
}

std::vector<double> ParameterMap::values_in(std::size_t set, std::span<double const> values) const {
  std::vector<double> local;
  local.reserve(meanings_[set].size());
  for (auto const& meaning : meanings_[set])
    local.push_back(meaning.parameter ? values[*meaning.parameter] : meaning.constant);
  return local;
}

}  // namespace granary::fit
