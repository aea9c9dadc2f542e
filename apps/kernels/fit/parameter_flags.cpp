#include "apps/kernels/fit/parameter_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::app {
namespace {

using minimize::Parameter;

using fit::most_parameters;

std::vector<std::string> names_in(fit::Problem const& problem) {
  auto const& first = problem.sets.front();
  if (!first.model) return fit::Formula(problem.formula, {fit::names_of_variables(first.variables)}).parameters();
  std::vector<std::string> names;
  names.reserve(problem.parameters.size());
  for (auto const& parameter : problem.parameters) names.push_back(parameter.name);
  return names;
}

class Builder {
 public:
  Builder(fit::Problem& problem, Flag::Words const& each) : names_(names_in(problem)) {
    for (auto const& name : each)
      if (std::find(names_.begin(), names_.end(), name) == names_.end()) throw InputError("--each: " + unknown(name));
    auto const add = [&](std::string const& name, std::string const& family) {
      auto const earlier = std::find_if(problem.parameters.begin(), problem.parameters.end(),
                                        [&](auto const& p) { return p.name == name; });
      parameters_.push_back(earlier != problem.parameters.end() ? *earlier : Parameter{name, std::nan("")});
      families_.push_back(family);
      if (parameters_.size() > most_parameters)
        throw InputError(fmt::format("a fit may have up to {} parameters", most_parameters));
    };
    auto const is_each = [&](std::string const& name) {
      return std::find(each.begin(), each.end(), name) != each.end();
    };
    for (auto const& name : names_)
      if (!is_each(name)) add(name, name);
    for (std::size_t set = 0; set < problem.sets.size(); ++set)
      for (auto const& name : names_)
        if (is_each(name)) add(problem.sets[set].parameters[name] = fmt::format("{}_{}", name, set), name);
  }

  /// Calls change(parameter, value) for each item "name=value", where a name in the formula stands for all its copies.
  template <class Change>
  void apply(char const* flag, Flag::Words const& items, Change const& change) {
    std::vector<std::string> seen;
    for (std::string_view const item : items) {
      auto const equals = item.find('=');
      std::string const name(io::trimmed(item.substr(0, equals)));
      auto const value =
          equals == std::string_view::npos ? std::nullopt : std::optional(io::trimmed(item.substr(equals + 1)));
      try {
        if (std::find(seen.begin(), seen.end(), name) != seen.end()) throw InputError(name + " is given twice");
        for (std::size_t i = 0; i < parameters_.size(); ++i) {
          if (parameters_[i].name != name && families_[i] != name) continue;
          change(parameters_[i], value);
          seen.push_back(name);
        }
        if (seen.empty() || seen.back() != name) throw InputError(unknown(name));
      } catch (InputError const& error) {
        throw InputError(fmt::format("{} {}: {}", flag, io::excerpt(item), error.what()));
      }
    }
  }

  std::vector<Parameter> finish() {
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      if (std::isnan(parameters_[i].value))
        throw InputError(
            fmt::format("the formula's parameter {0} has no starting value; add --start {0}=VALUE", families_[i]));
    return std::move(parameters_);
  }

 private:
  [[nodiscard]] std::string unknown(std::string const& name) const {
    return fmt::format("the formula has no parameter '{}'; it has {}", io::excerpt(name),
                       names_.empty() ? "none" : fmt::format("{}", fmt::join(names_, ", ")));
  }

  std::vector<std::string> names_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> families_;  ///< each parameter's name in the formula
};

double limit_in(std::string_view text, double otherwise) {
  text = io::trimmed(text);
  return text.empty() || io::parse_number(text) == otherwise ? otherwise : finite_number(text);
}

}  // namespace

void set_parameters(fit::Problem& problem, ParameterFlags const& flags) {
  using Value = std::optional<std::string_view>;
  Builder builder(problem, flags.each);
  builder.apply("--start", flags.start, [](Parameter& parameter, Value value) {
    if (!value) throw InputError("NAME=VALUE is wanted");
    parameter.value = finite_number(*value);
  });
  builder.apply("--fix", flags.fix, [](Parameter& parameter, Value value) {
    parameter.fixed = true;
    if (value) parameter.value = finite_number(*value);
  });
  builder.apply("--limit", flags.limit, [](Parameter& parameter, Value value) {
    auto const colon = value.value_or("").find(':');
    if (colon == std::string_view::npos) throw InputError("NAME=LOWER:UPPER is wanted; either end may be left out");
    parameter.lower = limit_in(value->substr(0, colon), Parameter().lower);
    parameter.upper = limit_in(value->substr(colon + 1), Parameter().upper);
    if (!(parameter.lower < parameter.upper)) throw InputError("the lower limit must be below the upper");
  });
  builder.apply("--constrain", flags.constrain, [&](Parameter& parameter, Value value) {
    auto const colon = value.value_or("").find(':');
    if (colon == std::string_view::npos) throw InputError("NAME=MEAN:SIGMA is wanted");
    fit::Constraint const constraint{parameter.name, finite_number(io::trimmed(value->substr(0, colon))),
                                     finite_number(io::trimmed(value->substr(colon + 1)))};
    if (!(constraint.sigma > 0)) throw InputError("the sigma must be above 0; to hold a parameter, use --fix");
    std::erase_if(problem.constraints, [&](auto const& earlier) { return earlier.parameter == parameter.name; });
    problem.constraints.push_back(constraint);
    if (std::isnan(parameter.value)) parameter.value = constraint.mean;
  });
  problem.parameters = builder.finish();
  std::erase_if(problem.constraints, [&](auto const& earlier) {
    return std::none_of(problem.parameters.begin(), problem.parameters.end(),
                        [&](Parameter const& parameter) { return parameter.name == earlier.parameter; });
  });
}

bool ParameterFlags::gives_value(std::string const& name) const {
  auto const does = [&](std::string_view item) {
    return item.find('=') != std::string_view::npos && io::trimmed(item.substr(0, item.find('='))) == name;
  };
  return std::any_of(start.begin(), start.end(), does) || std::any_of(fix.begin(), fix.end(), does);
}

}  // namespace granary::app
