#pragma once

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

  /// Throws InputError if a formula lacks a parameter, or none uses a free one.
  ParameterMap(std::vector<Naming> const& sets, std::vector<minimize::Parameter> const& parameters);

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
  std::vector<std::size_t> part_of_;
  std::vector<std::vector<Meaning>> meanings_;
};

}  // namespace granary::fit
