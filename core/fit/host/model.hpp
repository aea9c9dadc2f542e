#pragma once

#include <cstdint>
#include <granary/statistic.hpp>
#include <string>
#include <vector>

namespace granary::fit {

// With a variable of one of these names, the formula is a density, and is integrated across each bin along x or y.
inline constexpr char const* bin_width_x = "bin width in x";
inline constexpr char const* bin_width_y = "bin width in y";

/// How the text of a formula is taken.
struct Form {
  std::vector<std::string> variables = {};  ///< the names beside x that have a value at each point
  int refinement = 0;                       ///< of the rules for its integrals

  bool operator==(Form const&) const = default;
};

/// What a data set is compared with, and how.
struct Model {
  std::string formula;
  Statistic statistic = Statistic::chi2;
  /// For poisson: leave out the bins whose mean is not positive, as musrfit does, where otherwise they are an error.
  bool skips_nonpositive = false;
  Form form = {};

  bool operator==(Model const&) const = default;
};

/// Where a fit's errors come from.
enum class Errors {
  hessian,
  curvature,         ///< J^T W J
  scaled_curvature,  ///< that times statistic / ndf, for data without errors
};

/// For a formula's fit.
constexpr Errors usual_errors(Statistic statistic, bool has_sigma) {
  if (statistic == Statistic::poisson) return Errors::hessian;
  return has_sigma ? Errors::curvature : Errors::scaled_curvature;
}

/// The passes that a fit of counts may spend on a second minimum near a limit. A large fit is spared that.
constexpr int passes_near_limits(std::int64_t bins, std::int64_t free) {
  return bins <= 20000 && free <= 100 ? 500 : 0;
}

/// Their covariance matrix is dense.
inline constexpr std::size_t most_parameters = 5000;

/// A mean up to this counts as 0.
inline constexpr double least_mean = 1e-290;

/// While a fit runs, a count in a bin that is left out costs more than at any positive mean. Otherwise the best fit
/// would be one that leaves out all bins.
inline constexpr double skipped_count_cost = 1500;

}  // namespace granary::fit
