// How far a field is from the solution, and how many sweeps it has still to go.
#pragma once

#include "core/jacobi/host/survey.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::jacobi {

/// This rank's block, with x fastest.
struct Input {
  std::vector<double> u;
  std::optional<std::vector<double>> f;
  double first_variation = 0;  ///< if u came of earlier sweeps: the `Accuracy::first_variation` of those
};

/// What only the input can tell, since the device has it rounded. The defaults suit the generated problem.
struct InputSizes {
  double magnitude = 1;   ///< of u and f
  double variation = 0;   ///< of u, before any sweep
  double u_rounding = 0;  ///< the largest change that the precision makes to a value
  double f_rounding = 0;
};

/// Collective.
InputSizes sizes_of(runtime::Ranks const& ranks, Input const& input, runtime::Precision precision);

struct Accuracy {
  enum class Verdict {
    near,    ///< the error is at most 1% of the variation
    far,     ///< it may be more
    frozen,  ///< it is more, and rounding swallows the changes that would lower it
  };
  Verdict verdict = Verdict::near;
  double error = 0;             ///< a bound on the largest difference from the solution, rounded up to three digits
  double variation = 0;         ///< the field's highest value less its lowest
  double first_variation = 0;   ///< that of the start, which stands in for it if the solution is a constant
  double magnitude = 0;         ///< the largest |u|
  double better_tolerance = 0;  ///< one that should leave an error of about 0.1% of the variation
};

/// `residual` is the L2 norm of the last sweep's change.
Accuracy accuracy_of(Domain const& domain, Survey const& survey, InputSizes const& input, double residual);

/// No fewer sweeps can bring the field of this survey, which has had none, to the tolerance.
double least_sweeps(Domain const& domain, Survey const& start, runtime::Precision precision, double tolerance);

}  // namespace granary::jacobi
