#include "apps/kernels/lu/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace granary::app {
namespace {

/// Fewer than these draw a warning.
constexpr int enough_digits = 5;

int certain_digits(double error_bound) {
  return error_bound < lu::no_digit ? static_cast<int>(-std::log10(error_bound)) : 0;
}

/// The first rows of x, for its first right-hand sides.
Json preview_of(std::vector<double> const& x, Index n) {
  Json rows = Json::array();
  for (Index i = 0; i < std::min<Index>(n, 12); ++i) {
    Json row = Json::array();
    for (Index k = 0; k < std::min<Index>(std::ssize(x) / n, 4); ++k) row.push_back(x[i + k * n]);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string failure_text(lu::Run const& run, lu::Settings const& settings) {
  auto const precision = name_of(settings.precision);
  auto const* const cure = settings.precision == runtime::Precision::f32 ? "; try --precision f64" : "";
  if (run.fault == lu::Fault::out_of_range)
    return "the solution overflows or underflows f64, whose numbers reach from 1e-308 to 1e308; give b or the unknowns "
           "in other units";
  if (run.fault == lu::Fault::pivot_growth)
    return fmt::format(
        "pivot growth ruins the factors in each of three orders of the columns: {}. That is a weakness of partial "
        "pivoting with this matrix, and no fault of the machine{}",
        std::isfinite(*run.pivot_growth) ? fmt::format("their entries grow by {:.1e}", *run.pivot_growth)
                                         : "their entries overflow " + precision,
        cure);
  double const known = settings.condition.value_or(run.condition_estimate.value_or(INFINITY));
  auto const condition = std::isfinite(known) ? fmt::format(" (its condition number is {:.1e} or more)", known) : "";
  return fmt::format("the matrix is singular to the precision of {}{}, so {}{}", precision, condition,
                     run.fault == lu::Fault::overflow ? "the solution overflows" : "no digit of a solution is certain",
                     cure);
}

}  // namespace

Json lu_answer(lu::Run const& run, lu::Settings const& settings, std::optional<lu::System> const& system) {
  Json answer{{"sign", run.sign},
              {"log10_abs_det", run.log10_abs_det},
              {"scaled_residual", run.scaled_residual},
              {"singular", run.singular}};
  if (settings.mixed) {
    answer["refined"] = run.refinement_iterations.has_value();
    answer["refinement_iterations"] = run.refinement_iterations.value_or(0);
    answer["determinant_precision"] = run.refinement_iterations ? "f32" : "f64";
  }
  if (run.condition_estimate) answer["condition_estimate"] = *run.condition_estimate;
  if (!system) return answer;
  answer["certain_digits"] = certain_digits(*run.error_bound);
  answer["error_bound"] = *run.error_bound;
  answer["pivot_growth"] = *run.pivot_growth;
  answer["order"] = system->n;
  answer["right_hand_sides"] = system->right_hand_sides();
  answer["b_is_made_up"] = system->b_is_made_up;
  if (!run.x.empty()) answer["x_preview"] = preview_of(run.x, system->n);
  return answer;
}

std::optional<Problem> lu_problem(lu::Run const& run, lu::Settings const& settings) {
  if (run.fault != lu::Fault::none) return Problem{untrusted, failure_text(run, settings)};
  if (settings.condition) {
    int const most = certain_digits(lu::unit_roundoff(settings.precision) * *settings.condition);
    if (most >= enough_digits) return std::nullopt;
    return Problem{done, fmt::format("with --condition {:g}, at most {} digit(s) of the solution are certain in {}",
                                     *settings.condition, most, name_of(settings.precision))};
  }
  if (!run.error_bound) return std::nullopt;
  int const digits = certain_digits(*run.error_bound);
  if (digits >= enough_digits) return std::nullopt;
  if (digits == 0)
    return Problem{done,
                   "no digit is certain of some unknowns: the matrix is sound and its determinant is good, but in "
                   "their present units they add less to b than its rounding does"};
  return Problem{done,
                 fmt::format("only {} of the solution {} certain: an unknown may be off by {:.1e} of the largest, "
                             "and the condition number is about {:.1e}",
                             digits == 1 ? "1 digit" : fmt::format("{} digits", digits), digits == 1 ? "is" : "are",
                             *run.error_bound, *run.condition_estimate)};
}

}  // namespace granary::app
