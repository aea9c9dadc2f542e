#include "core/fit/detail/rows/kernel.hpp"
#include "core/runtime/device/timing.hpp"

#include <granary/fit.hpp>

namespace granary::fit {
namespace {

using namespace runtime;

RowStatus status_of(minimize::Result const& found) {
  if (found.converged) return RowStatus::converged;
  return found.failure.find("determine") != std::string::npos ? RowStatus::undetermined : RowStatus::no_minimum;
}

/// A rank's rows on its device.
class Rows {
 public:
  Rows(Exec const& exec, RowProblem const& problem, Share share)
      : exec_(exec),
        problem_(problem),
        share_(share),
        x_(to_device(exec, "granary::fit::x", problem.x)),
        y_(to_device(exec, "granary::fit::y", own(problem.y))),
        sigma_(to_device(exec, "granary::fit::sigma", own(problem.sigma))),
        starts_(to_device(exec, "granary::fit::starts", own(problem.starts))) {}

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
                             share_.count,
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
    Index const teams = smaller(divide_up(share_.count, detail::threads), Index{limits().units} * (on_gpu ? 128 : 1));
    BoundedTeams<on_gpu ? 512 : 1> policy(exec_, static_cast<int>(larger<Index>(teams, 1)), detail::threads);
    policy.set_scratch_size(kernel.scratch_level, Kokkos::PerTeam(detail::slot_bytes(program.slots())));
    auto seconds =
        sample(context, [&] { Kokkos::parallel_for("granary::fit::rows", as_kernel_argument(policy), kernel); });
    results = {to_host(exec_, values), to_host(exec_, errors), to_host(exec_, statistic), to_host(exec_, status),
               results.rate};
    return seconds;
  }

  /// The whole device for each fit in turn.
  std::vector<double> fit_in_turn(Context const& context, RowResults& results) const {
    auto parameters = problem_.parameters;
    auto const n = std::ssize(parameters);
    auto const fit_row = [&](Index row) {
      context.progress("fit", static_cast<double>(row) / static_cast<double>(share_.count));
      auto const part = [&](Vector<double> const& all) {
        return Vector<double const>(all.data() + (all.size() > 0 ? row * problem_.bins() : 0),
                                    all.size() > 0 ? x_.size() : 0);
      };
      for (Index i = 0; i < n; ++i) {
        parameters[i].value = own(problem_.starts)[row * n + i];
        results.values[row * n + i] = parameters[i].value;
      }
      try {
        auto const found = fit(exec_, problem_.formula, {{x_, part(y_), part(sigma_)}}, parameters, problem_.statistic);
        std::copy_n(found.values.begin(), n, &results.values[row * n]);
        std::copy_n(found.errors.begin(), n, &results.errors[row * n]);
        results.statistic[row] = found.minimum;
        results.status[row] = status_of(found);
      } catch (InputError const&) {
        results.status[row] = RowStatus::undefined_at_start;
      }
    };
    return sample(context, [&] {
      for (Index row = 0; row < share_.count; ++row) fit_row(row);
    });
  }

 private:
  [[nodiscard]] std::span<double const> own(std::vector<double> const& matrix) const {
    Index const columns = std::ssize(matrix) / problem_.fits();
    return std::span(matrix).subspan(share_.first * columns, share_.count * columns);
  }

  /// A user's fits, or a long run, are their own only sample, unless more are asked for.
  template <class Work>
  std::vector<double> sample(Context const& context, Work const& work) const {
    std::vector<double> seconds{seconds_for(exec_, context.ranks, work)};
    if (context.times_only_the_solve()) return seconds;
    bool const is_long = seconds.front() > 1;
    if (!is_long) seconds.clear();
    while (std::ssize(seconds) < context.repeat.value_or(is_long ? 1 : default_samples))
      seconds.push_back(seconds_for(exec_, context.ranks, work));
    return seconds;
  }

  Exec exec_;
  RowProblem const& problem_;
  Share share_;
  Vector<double> x_, y_, sigma_, starts_;
};

/// Each rank's part of a matrix, on all ranks.
template <class T>
std::vector<T> joined(Ranks const& ranks, std::vector<T> own, Index rows, Index columns) {
  if (ranks.size() == 1) return own;
  std::vector<double> all(rows * columns);
  std::transform(own.begin(), own.end(), all.begin() + ranks.share(rows).first * columns,
                 [](T value) { return static_cast<double>(value); });
  ranks.sum(all);
  own.resize(all.size());
  std::transform(all.begin(), all.end(), own.begin(), [](double value) {
    return static_cast<T>(static_cast<std::conditional_t<std::is_enum_v<T>, int, T>>(value));
  });
  return own;
}

}  // namespace

RowResults fit_rows(Context const& context, RowProblem const& problem) {
  Region const region("granary::fit");
  Index const needed = problem.errors() == Errors::scaled_curvature ? 1 : 0;
  if (problem.ndf() < needed)
    throw InputError("each row has " + std::to_string(problem.bins()) + " points, but at least " +
                     std::to_string(problem.bins() - problem.ndf() + needed) + " are needed");
  Formula const formula(problem.formula);
  std::vector<int> free;
  auto const n = std::ssize(problem.parameters);
  for (int i = 0; i < n; ++i)
    if (!problem.parameters[i].fixed) free.push_back(i);
  Index const fits = problem.fits();
  Share const share = context.ranks.share(fits);
  // A thread cannot make tables, and a few long rows would leave the other threads idle.
  bool const in_turn = detail::Program(formula, free).has_tables() || std::ssize(free) > detail::most_free ||
                       (problem.bins() > 4096 && share.count < (on_gpu ? problem.bins() / 64 : limits().units)) ||
                       problem.bins() > Index{1} << 30;

  auto rate = begin_measurement("fit.fits", "Mfit/s", size_text(std::vector{fits, problem.bins()}), Precision::f64);
  rate.shape = in_turn ? "in_turn" : "at_once";
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  RowResults own{std::vector(share.count * n, unknown),
                 std::vector(share.count * n, unknown),
                 std::vector(share.count, unknown),
                 std::vector(share.count, RowStatus::no_minimum),
                 {}};
  std::optional<Rows> rows;
  context.ranks.together([&] { rows.emplace(Exec(), problem, share); });
  auto seconds =
      in_turn ? rows->fit_in_turn(context, own) : rows->fit_at_once(context, detail::Program(formula, free, true), own);
  RowResults results{joined(context.ranks, std::move(own.values), fits, n),
                     joined(context.ranks, std::move(own.errors), fits, n),
                     joined(context.ranks, std::move(own.statistic), fits, 1),
                     joined(context.ranks, std::move(own.status), fits, 1), rate};
  finish_measurement(results.rate, std::move(seconds),
                     {static_cast<double>(fits) / 1e6,
                      static_cast<double>((problem.y.size() + problem.sigma.size()) * sizeof(double))},
                     check_rows(problem, results));
  return results;
}

}  // namespace granary::fit
