#pragma once

#include <granary/minimize.hpp>
#include <map>
#include <span>

#include "core/fit/detail/formula.hpp"

namespace granary::fit::detail {

using Renames = std::map<std::string, std::string>;

/// Which of the fit's parameters each name in the formula stands for, in each data set.
class ParameterMap {
 public:
  /// Throws InputError unless the parameters are exactly those that the formula needs.
  ParameterMap(Formula const& formula, std::vector<Renames> const& sets,
               std::vector<minimize::Parameter> const& parameters);

  [[nodiscard]] std::size_t operator()(std::size_t set, std::size_t name) const { return table_[set][name]; }
  /// The values of the formula's names in a set.
  [[nodiscard]] std::vector<double> values_in(std::size_t set, std::span<double const> values) const;
  /// The formula's names that are free in some set.
  [[nodiscard]] std::vector<int> const& free_names() const { return free_names_; }

 private:
  std::vector<std::vector<std::size_t>> table_;
  std::vector<int> free_names_;
};

}  // namespace granary::fit::detail
