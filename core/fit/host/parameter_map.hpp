#pragma once

#include <granary/constraint.hpp>
#include <granary/minimize.hpp>
#include <map>
#include <optional>
#include <span>

#include "core/fit/host/formula.hpp"
#include "core/fit/host/model.hpp"

namespace granary::fit {

using Renames = std::map<std::string, std::string>;
using Constants = std::map<std::string, double>;

Index free_count(std::vector<minimize::Parameter> const& parameters);

/// The constraints that are on free parameters.
Index binding_count(std::vector<Constraint> const& constraints, std::vector<minimize::Parameter> const& parameters);

template <class Values>
std::vector<std::string> names_of_variables(std::map<std::string, Values> const& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (auto const& entry : variables) names.push_back(entry.first);
  return names;
}

/// A data set's model, and what the names in its formula stand for where that is not the parameter of the same name.
struct Naming {
  Model model;
  Renames parameters = {};
  Constants constants = {};
};

/// Which of the fit's parameters each name in a formula stands for, in each data set.
class ParameterMap {
 public:
  /// The sets that have the same model.
  struct Part {
    Model model;
    Formula formula;
    std::vector<std::size_t> sets = {};
    std::vector<int> free_names = {};  ///< the formula's names that are free in some set
  };

  struct Constrained {
    std::size_t parameter;
    double mean, sigma;

    [[nodiscard]] double pull(std::span<double const> values) const { return (values[parameter] - mean) / sigma; }
  };

  /// Throws InputError if a formula lacks a parameter, or none uses a free one.
  ParameterMap(std::vector<Naming> const& sets, std::vector<minimize::Parameter> const& parameters,
               std::vector<Constraint> const& constraints = {});

  [[nodiscard]] std::vector<Constrained> const& constraints() const { return constraints_; }
  /// That of all its formulas.
  [[nodiscard]] int refinement() const { return parts_.front().formula.form().refinement; }
  void set_refinement(int refinement);

  [[nodiscard]] std::vector<Part> const& parts() const { return parts_; }
  [[nodiscard]] Part const& part_of(std::size_t set) const { return parts_[part_of_[set]]; }
  /// Nothing for a constant.
  [[nodiscard]] std::optional<std::size_t> parameter(std::size_t set, std::size_t name) const {
    return meanings_[set][name].parameter;
  }
  /// The values of the formula's names in a set.
  [[nodiscard]] std::vector<double> values_in(std::size_t set, std::span<double const> values) const;

 private:
  struct Meaning {
    std::optional<std::size_t> parameter;
    double constant = 0;
  };

  std::vector<Part> parts_;
  std::vector<Constrained> constraints_;
  std::vector<std::size_t> part_of_;
  std::vector<std::vector<Meaning>> meanings_;
};

}  // namespace granary::fit
