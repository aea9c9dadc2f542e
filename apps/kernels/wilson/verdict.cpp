#include "apps/kernels/wilson/verdict.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/wilson/host/partition.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using namespace wilson;

/// A residual that rounding in f64 may well keep from falling, whatever the mass.
constexpr double near_rounding = 1e-12;

bool source_overflowed(Solved const& solved) {
  return solved.iterations == 0;
}

std::string what_may_help(Task const& task, Solved const& solved) {
  bool const with_cg = task.inverter.method == Method::cg;
  std::string const try_f64 = task.inverter.mixed ? " --precision f64 may get further." : "";
  std::string const check_mass = "Check the mass and the boundary conditions.";
  if (solved.residual < near_rounding && solved.ending != Ending::out_of_iterations)
    return "Rounding in f64 allows little less; ask for a larger tolerance.";
  switch (solved.ending) {
    case Ending::out_of_iterations:
      return with_cg ? "Allow more iterations."
                     : "Allow more iterations, or try CG, which also converges beyond the critical mass.";
    case Ending::singular:
      return fmt::format("M is singular in {}: it has a zero mode at this mass. {}{}",
                         task.inverter.mixed ? "f32" : "f64", check_mass, try_f64);
    case Ending::diverged:
    case Ending::stalled:
      if (with_cg) break;
      return "BiCGStab does that at and beyond the critical mass. " + check_mass +
             " --solver cg converges wherever M has an inverse." + try_f64;
    case Ending::reached:
    case Ending::rounding: break;
  }
  return fmt::format("M seems so nearly singular at this mass that rounding allows no less. {}{}{}", check_mass,
                     with_cg ? "" : " --solver cg may get further.", try_f64);
}

/// As in "3 to 5, 9".
std::string runs_text(std::vector<bool> const& chosen) {
  std::string text;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    if (!chosen[k]) continue;
    std::size_t const first = k;
    while (k + 1 < chosen.size() && chosen[k + 1]) ++k;
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", first, k > first ? fmt::format(" to {}", k) : "");
  }
  return text;
}

/// The solve that tells most about a propagator that did not converge; nothing if all did.
std::optional<std::size_t> worst_solve(Propagator const& propagator) {
  // More iterations are of no use unless they are all that every column lacks.
  auto const badness = [&](std::size_t k) {
    Solved const& solved = propagator.solves[k];
    return std::pair(solved.ending != Ending::out_of_iterations,
                     std::isnan(solved.residual) ? HUGE_VAL : solved.residual);
  };
  std::optional<std::size_t> worst;
  for (std::size_t k = 0; k < propagator.solves.size(); ++k)
    if (!propagator.solves[k].converged && (!worst || badness(k) > badness(*worst))) worst = k;
  return worst;
}

}  // namespace

std::string ending_text(Propagator const& propagator) {
  auto const worst = worst_solve(propagator);
  if (!worst) return "converged";
  Solved const& solved = propagator.solves[*worst];
  if (source_overflowed(solved)) return "not begun";
  if (solved.ending == Ending::out_of_iterations) return "out of iterations";
  return solved.ending == Ending::diverged || !(solved.residual < 100) ? "diverged" : "stalled";
}

std::optional<Problem> convergence_failure(Task const& task, Propagator const& propagator) {
  auto const worst = worst_solve(propagator);
  if (!worst) return std::nullopt;
  Solved const& solved = propagator.solves[*worst];
  if (source_overflowed(solved))
    return Problem{untrusted,
                   io::excerpt(task.name) +
                       " has no result: its source is beyond the range of f64. Is the smearing unstable?" +
                       (hops_of(task.action).has_clover() ? " Or the clover term has no inverse at some site." : "")};
  std::string const ending = ending_text(propagator);
  std::string const column = fmt::format("for spin {} and colour {}", *worst / colours, *worst % colours);
  std::string what = fmt::format("{} the residual is {:.3g} after {} iterations, above {:g}.", column, solved.residual,
                                 solved.iterations, task.inverter.tolerance);
  if (ending == "stalled") what = "the solver stalled, and " + what;
  if (ending == "diverged")
    what = fmt::format("the solver diverged {}, and was stopped after {} iterations.", column, solved.iterations);
  return Problem{untrusted, fmt::format("{} did not converge{}: {} {}", io::excerpt(task.name),
                                        propagator.pion_correlator.empty() ? ", and has no result" : "", what,
                                        what_may_help(task, solved))};
}

std::optional<Problem> accuracy_warning(Task const& task, Propagator const& propagator) {
  constexpr double loosest_tolerance = 1e-4;
  constexpr double largest_error = 0.01;
  if (worst_solve(propagator)) return std::nullopt;
  std::string const name = io::excerpt(task.name);
  if (task.inverter.tolerance > loosest_tolerance)
    return Problem{done, fmt::format("{} is solved to a residual of only {:g}. Its correlator may be far off, most of "
                                     "all away from the source; 1e-8 or less is usual.",
                                     name, task.inverter.tolerance)};
  std::vector<bool> rough;
  rough.reserve(propagator.correlator_errors.size());
  for (double const error : propagator.correlator_errors) rough.push_back(!(error < largest_error));
  std::string const slices = runs_text(rough);
  if (slices.empty()) return std::nullopt;
  return Problem{done, fmt::format("the correlators of {} may be off by 1% or far more at t = {}. The quark is so "
                                   "small there that a residual of {:g} says little of it; a smaller tolerance "
                                   "reaches further.",
                                   name, slices, task.inverter.tolerance)};
}

}  // namespace granary::app
