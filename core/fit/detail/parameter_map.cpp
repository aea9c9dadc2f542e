#include "core/fit/detail/parameter_map.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace granary::fit::detail {

ParameterMap::ParameterMap(Formula const& formula, std::vector<Renames> const& sets,
                           std::vector<minimize::Parameter> const& parameters) {
  auto const& names = formula.parameters();
  auto const unknown = [&](std::string const& name) {
    return InputError(fmt::format("{} is not a parameter of the formula, which has: {}", name, fmt::join(names, ", ")));
  };
  std::map<std::string, std::size_t> numbers;
  for (auto const& parameter : parameters)
    if (!numbers.try_emplace(parameter.name, numbers.size()).second)
      throw InputError(fmt::format("the parameter {} is given twice", parameter.name));

  std::vector<bool> used(parameters.size());
  for (auto const& renames : sets) {
    for (auto const& rename : renames)
      if (std::find(names.begin(), names.end(), rename.first) == names.end()) throw unknown(rename.first);
    auto& row = table_.emplace_back();
    for (auto const& name : names) {
      auto const& wanted = renames.contains(name) ? renames.at(name) : name;
      if (!numbers.contains(wanted)) throw InputError(fmt::format("the parameter {} has no starting value", wanted));
      row.push_back(numbers[wanted]);
      used[row.back()] = true;
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i)
    if (!used[i]) throw unknown(parameters[i].name);
  for (int name = 0; name < std::ssize(names); ++name)
    if (std::any_of(table_.begin(), table_.end(), [&](auto const& row) { return !parameters[row[name]].fixed; }))
      free_names_.push_back(name);
}

std::vector<double> ParameterMap::values_in(std::size_t set, std::span<double const> values) const {
  std::vector<double> local(table_[set].size());
  std::transform(table_[set].begin(), table_[set].end(), local.begin(), [&](std::size_t i) { return values[i]; });
  return local;
}

}  // namespace granary::fit::detail
