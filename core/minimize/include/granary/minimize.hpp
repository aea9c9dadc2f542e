// Minimises any smooth objective that has a gradient, with fixed and bounded parameters, and finds their errors.
#pragma once

#include <functional>
#include <granary/error.hpp>
#include <granary/symmetric.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace granary::minimize {

struct Parameter {
  std::string name;
  double value = 0;
  bool fixed = false;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// Over all parameters. Entries of fixed parameters are ignored.
struct Evaluation {
  double value = 0;  ///< not finite where the objective is undefined
  std::vector<double> gradient;
  /// A positive semi-definite stand-in for the Hessian, such as Gauss-Newton's. Leave it empty to have one built from
  /// the gradients (BFGS).
  Symmetric curvature = Symmetric();
};

/// Scaled as a chi-square or -2 ln L is: it rises by 1 at one standard deviation from its minimum.
using Objective = std::function<Evaluation(std::span<double const> values)>;

/// The Hessian at `values`, from gradients at `below` and `above` along each parameter in turn, where those differ.
using Hessian = std::function<Symmetric(std::span<double const> values, std::span<double const> below,
                                        std::span<double const> above)>;

/// How far a minimisation has come.
struct Progress {
  int iteration = 0;
  double value = 0;
  /// The fall that is estimated to remain, in units of one standard deviation's rise; NaN if unknown.
  double distance = 0;
};

struct Options {
  int max_evaluations = 5000;
  /// Take errors from the objective's curvature instead of its full Hessian.
  bool errors_from_curvature = false;
  /// If positive, the objective is a sum of squares of unknown variance with this many degrees of freedom, and errors
  /// are scaled to its minimum.
  double degrees_of_freedom = 0;
  /// For an objective that can difference its gradient in fewer evaluations than two per parameter.
  Hessian hessian = {};
  /// Called before each step is tried. What it throws ends the minimisation.
  std::function<void(Progress const&)> progress = {};
  /// Few counts can give one minimum on a limit and another near it. After a minimum of either kind, about this many
  /// more evaluations may go into looking for the other.
  int evaluations_near_limits = 0;
};

/// A parameter that has no effect, since another has ended on its limit.
struct Idle {
  std::size_t parameter = 0;
  std::string cause;  ///< the other's name
};

struct Result {
  std::vector<double> values;
  std::vector<double> errors;      ///< one standard deviation; 0 if fixed, NaN if unknown
  std::vector<double> covariance;  ///< square and row-major, over all parameters
  double minimum = 0;
  int evaluations = 0;
  bool converged = false;  ///< at a minimum whose errors are known
  std::string failure;     ///< why not
  /// The parameter that the failure names, if it is that the objective does not determine one.
  std::optional<std::size_t> undetermined = {};
  /// Parameters that ended at 0, where the objective ends or has a cusp. They are held as if 0 were their limit.
  std::vector<std::size_t> held_at_zero = {};
  /// They are held for the others' errors, and their own are NaN.
  std::vector<Idle> idle = {};
};

/// Levenberg-Marquardt steps within the limits; docs/minimiser.md has the method. Throws InputError if a start lies
/// outside its limits or the objective is not finite there.
Result minimize(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options = {});

/// The errors at the parameters' values, without a step.
Result errors_at(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options = {});

/// Offsets from the best value: at most 0 and at least 0.
struct Interval {
  double lower = 0;
  double upper = 0;
};

/// Where the objective, minimised over the other parameters, has risen by one standard deviation (Minuit's MINOS). An
/// end stops at a limit. It is NaN if the objective never rises so far, or falls below `best` on the way.
Interval profile(Objective const& objective, std::vector<Parameter> const& parameters, Result const& best,
                 std::size_t which, Options const& options = {});

}  // namespace granary::minimize
