// A fit on the host, and the checks on it that share no code with the kernel.
#pragma once

#include <granary/minimize.hpp>
#include <granary/statistic.hpp>

#include "core/fit/host/device_points.hpp"
#include "core/fit/host/parameter_map.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::fit {

struct DataSet {
  std::vector<double> x, y;
  std::vector<double> sigma;  ///< or empty
  Renames parameters;
  Constants constants = {};
  /// In place of the problem's. The sets of a .msr file have their own, and their fit's errors come from the Hessian.
  std::optional<Model> model = std::nullopt;
  Variables variables = {};  ///< the same ones in all sets
  /// The points, if they stay on the device. Those above are then only a sample of them, on which the fit is verified.
  /// That is for one rank.
  std::optional<DevicePoints> on_device = std::nullopt;

  [[nodiscard]] Index points() const { return on_device ? on_device->x.size() : std::ssize(x); }
  [[nodiscard]] runtime::SharedArray all_y() const { return on_device ? on_device->y : runtime::SharedArray::lent(y); }
};

struct Problem {
  std::string formula;
  std::vector<DataSet> sets;
  std::vector<minimize::Parameter> parameters;
  Statistic statistic = Statistic::chi2;
  Index uncounted = 0;  ///< points that are fitted, but left out of the degrees of freedom
  std::vector<Constraint> constraints = {};
  int refinement = 0;  ///< of the rules for its integrals, which a fit raises as far as it needs

  [[nodiscard]] Index bins() const;
  /// The points and the constraints that count towards the degrees of freedom.
  [[nodiscard]] Index measurements() const { return bins() - uncounted + binding_count(constraints, parameters); }
  [[nodiscard]] Index ndf() const { return measurements() - free_count(parameters); }
  [[nodiscard]] Errors errors() const;
  [[nodiscard]] ParameterMap map() const;
  [[nodiscard]] std::vector<double> start() const;
};

/// The models' values for given parameters.
class Curves {
 public:
  Curves(Problem const& problem, std::span<double const> values)
      : sets_(problem.sets), map_(problem.map()), values_(values) {}

  /// At the set's points.
  [[nodiscard]] std::vector<double> at(std::size_t set) const { return at(set, sets_[set].x, sets_[set].variables); }
  [[nodiscard]] std::vector<double> at(std::size_t set, std::span<double const> x, Variables const& others = {}) const {
    return map_.part_of(set).formula.evaluate(x, map_.values_in(set, values_), others);
  }
  /// Of a formula whose names are among those of the set's own.
  [[nodiscard]] std::vector<double> of_other_formula(std::size_t set, std::string const& text) const;
  [[nodiscard]] std::vector<double> rounding(std::size_t set, std::span<double const> x,
                                             Variables const& others) const {
    return map_.part_of(set).formula.rounding(x, map_.values_in(set, values_), others);
  }
  [[nodiscard]] ParameterMap const& map() const { return map_; }
  [[nodiscard]] Model const& model(std::size_t set) const { return map_.part_of(set).model; }

 private:
  std::vector<DataSet> const& sets_;
  ParameterMap map_;
  std::span<double const> values_;
};

/// Throws InputError, naming the point, if the statistic is undefined at the starting values.
void require_defined(Problem const& problem);

/// A warning about the parameters that have an error but no interval; nothing if there are none.
std::optional<std::string> minos_warning(Problem const& problem, minimize::Result const& best,
                                         std::vector<minimize::Interval> const& intervals);

struct Recomputed {
  runtime::Check check;
  double statistic = 0;
  double rounding = 0;      ///< how far that may be off
  Index skipped_bins = 0;   ///< see Model::skips_nonpositive
  double skipped_cost = 0;  ///< their part of the statistic
};

/// The statistic that the formula gives on the host, term by term as it was written.
double host_statistic(Problem const& problem, std::span<double const> values);

/// Compares a statistic with that one.
Recomputed check_statistic(Problem const& problem, std::span<double const> values, double statistic);

}  // namespace granary::fit
