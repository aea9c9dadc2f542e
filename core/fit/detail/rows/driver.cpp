#include "core/fit/detail/rows/kernel.hpp"
#include "core/runtime/detail/timing.hpp"

#include <granary/fit.hpp>

namespace granary::fit {
namespace {

using namespace runtime;

/// A problem's rows on the device, with room for their results.
class Rows {
 public:
  Rows(Exec const& exec, RowProblem const& problem)
      : exec_(exec),
        problem_(problem),
        x_(to_device(exec, "granary::fit::x", problem.x)),
        y_(to_device(exec, "granary::fit::y", problem.y)),
        sigma_(to_device(exec, "granary::fit::sigma", problem.sigma)),
        starts_(to_device(exec, "granary::fit::starts", problem.starts)) {}

  /// One thread for each fit.
  std::vector<double> fit_at_once(Context const& context, detail::Program const& program, RowResults& results) const {
    std::vector<detail::Instruction> list(program.length() + 1);
    std::vector<double> factors(program.wanted().size());
    program.bind({}, {}, list, factors);
    auto const instructions = to_device(exec_, "granary::fit::instructions", list);
    // The results start as NaN, so that a fit that never ran cannot pass.
    auto const values = to_device(exec_, "granary::fit::values", results.values);
    auto const errors = to_device(exec_, "granary::fit::errors", results.errors);
    auto const statistic = to_device(exec_, "granary::fit::statistic", results.statistic);
    auto const status = to_device(exec_, "granary::fit::status", results.status);
    detail::RowKernel kernel{instructions.data(),
                             static_cast<int>(program.length()),
                             program.slots(),
                             detail::scratch_level_for(program.slots()),
                             program.outputs().front(),
                             static_cast<int>(problem_.parameters.size()),
                             static_cast<int>(factors.size()),
                             {},
                             problem_.statistic == Statistic::poisson,
                             problem_.errors(),
                             problem_.fits(),
                             static_cast<int>(problem_.bins()),
                             x_.data(),
                             y_.data(),
                             sigma_.size() > 0 ? sigma_.data() : nullptr,
                             starts_.data(),
                             values.data(),
                             errors.data(),
                             statistic.data(),
                             status.data()};
    for (int i = 0; i < kernel.n; ++i) {
      auto const& parameter = problem_.parameters[program.wanted()[i]];
      kernel.free[i] = {program.wanted()[i], program.outputs()[1 + program.column_of()[i]], factors[i], parameter.lower,
                        parameter.upper};
    }
    Index const teams =
        smaller(divide_up(problem_.fits(), detail::threads), Index{limits().units} * (on_gpu ? 128 : 1));
    BoundedTeams<on_gpu ? 512 : 1> policy(exec_, static_cast<int>(teams), detail::threads);
    policy.set_scratch_size(kernel.scratch_level, Kokkos::PerTeam(detail::slot_bytes(program.slots())));
    auto const seconds = sample(context, [&] { Kokkos::parallel_for("granary::fit::rows", light(policy), kernel); });
    results = {to_host(exec_, values), to_host(exec_, errors), to_host(exec_, statistic), to_host(exec_, status),
               results.rate};
    return seconds;
  }

  /// The whole device for each fit in turn.
  std::vector<double> fit_in_turn(Context const& context, RowResults& results) const {
    auto parameters = problem_.parameters;
    auto const n = std::ssize(parameters);
    auto const fit_row = [&](Index row) {
      context.progress("fit", static_cast<double>(row) / static_cast<double>(problem_.fits()));
      auto const part = [&](Vector<double> const& all) {
        return Vector<double const>(all.data() + (all.size() > 0 ? row * problem_.bins() : 0),
                                    all.size() > 0 ? x_.size() : 0);
      };
      for (Index i = 0; i < n; ++i) parameters[i].value = results.values[row * n + i] = problem_.starts[row * n + i];
      try {
        auto const found = fit(exec_, problem_.formula, {{x_, part(y_), part(sigma_)}}, parameters, problem_.statistic);
        std::copy_n(found.values.begin(), n, &results.values[row * n]);
        std::copy_n(found.errors.begin(), n, &results.errors[row * n]);
        results.statistic[row] = found.minimum;
        results.status[row] = found.converged                                        ? RowStatus::converged
                              : found.failure.find("determine") != std::string::npos ? RowStatus::undetermined
                                                                                     : RowStatus::no_minimum;
      } catch (InputError const&) {
        results.status[row] = RowStatus::undefined_at_start;
      }
    };
    return sample(context, [&] {
      for (Index row = 0; row < problem_.fits(); ++row) fit_row(row);
    });
  }

 private:
  /// A long run is its own only sample, unless more are asked for.
  template <class Work>
  std::vector<double> sample(Context const& context, Work const& work) const {
    std::vector<double> seconds{seconds_for(exec_, context.ranks, work)};
    bool const is_long = seconds.front() > 1;
    if (!is_long) seconds.clear();
    while (std::ssize(seconds) < context.repeat.value_or(is_long ? 1 : default_samples))
      seconds.push_back(seconds_for(exec_, context.ranks, work));
    return seconds;
  }

  Exec exec_;
  RowProblem const& problem_;
  Vector<double> x_, y_, sigma_, starts_;
};

}  // namespace

RowResults fit_rows(Context const& context, RowProblem const& problem) {
  Region const region("granary::fit");
  Index const needed = problem.errors() == Errors::scaled_curvature ? 1 : 0;
  if (problem.ndf() < needed)
    throw InputError("each row has " + std::to_string(problem.bins()) + " points, but at least " +
                     std::to_string(problem.bins() - problem.ndf() + needed) + " are needed");
  detail::Formula const formula(problem.formula);
  std::vector<int> free;
  for (int i = 0; i < std::ssize(problem.parameters); ++i)
    if (!problem.parameters[i].fixed) free.push_back(i);
  // A thread cannot make tables, and a few long rows would leave the other threads idle.
  bool const in_turn = detail::Program(formula, free).has_tables() || std::ssize(free) > detail::most_free ||
                       (problem.bins() > 4096 && problem.fits() < (on_gpu ? problem.bins() / 64 : limits().units)) ||
                       problem.bins() > Index{1} << 30;

  auto const fits = static_cast<double>(problem.fits());
  std::vector const unknown(problem.starts.size(), std::numeric_limits<double>::quiet_NaN());
  RowResults results{
      unknown, unknown, std::vector(problem.fits(), std::numeric_limits<double>::quiet_NaN()),
      std::vector(problem.fits(), RowStatus::no_minimum),
      begin_measurement("fit.fits", "Mfit/s", size_text(std::vector{problem.fits(), problem.bins()}), Precision::f64)};
  results.rate.shape = in_turn ? "in_turn" : "at_once";
  Rows const rows(Exec(), problem);
  auto seconds = in_turn ? rows.fit_in_turn(context, results)
                         : rows.fit_at_once(context, detail::Program(formula, free, true), results);
  finish_measurement(results.rate, std::move(seconds),
                     {fits / 1e6, static_cast<double>((problem.y.size() + problem.sigma.size()) * sizeof(double))},
                     check_rows(problem, results));
  return results;
}

}  // namespace granary::fit
