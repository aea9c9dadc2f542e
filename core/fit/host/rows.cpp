#include "core/fit/detail/rows/kernel.hpp"
#include "core/fit/detail/rows/on_host.hpp"
#include "core/runtime/device/shared_view.hpp"
#include "core/runtime/device/timing.hpp"
#include "core/runtime/host/host_threads.hpp"
#include "core/runtime/host/stopwatch.hpp"

#include <granary/fit.hpp>

namespace granary::fit {

using namespace runtime;

namespace detail {

/// Not 0 for the rows that hold only zeros.
Vector<char> find_empty_rows(Exec const& exec, Vector<double> const& y, Index bins) {
  auto is_empty = allocate<Vector<char>>("granary::fit::empty_rows", static_cast<Index>(y.size()) / bins);
  Kokkos::parallel_for(
      "granary::fit::empty_rows", Range(exec, 0, is_empty.size()), KOKKOS_LAMBDA(Index row) {
        Index bin = 0;
        while (bin < bins && y(row * bins + bin) == 0) ++bin;
        is_empty(row) = bin == bins ? 1 : 0;
      });
  return is_empty;
}

}  // namespace detail

namespace {

/// Stores what fit_row() finds as the result of a row.
template <class FitRow>
void keep(RowResults& results, Index row, FitRow const& fit_row) {
  try {
    minimize::Result const found = fit_row();
    auto const n = std::ssize(found.values);
    std::copy_n(found.values.begin(), n, &results.values[row * n]);
    std::copy_n(found.errors.begin(), n, &results.errors[row * n]);
    results.statistic[row] = found.minimum;
    results.status[row] = found.converged      ? RowStatus::converged
                          : found.undetermined ? RowStatus::undetermined
                                               : RowStatus::no_minimum;
  } catch (InputError const&) {
    results.status[row] = RowStatus::undefined_at_start;
  }
}

/// Collective. Calls work(first, end) for this rank's `count` rows, or until a signal comes. The batches grow from
/// `size` until each takes a good part of a second.
template <class Work>
void in_batches(Context const& context, std::string const& stage, Index count, Index size, Work const& work) {
  for (Index first = 0; context.ranks.max(first < count ? 1.0 : 0.0) > 0 && context.stop_signal() == 0;) {
    Index const end = std::min(first + size, count);
    Stopwatch const watch;
    if (first < end) work(first, end);
    if (context.ranks.max(watch.seconds()) < 0.1 && size < count) size *= 4;
    first = end;
    if (count == 0) continue;
    context.progress(stage + ", " + std::to_string(end) + " of " + std::to_string(count),
                     static_cast<double>(end) / static_cast<double>(count));
  }
}

/// A rank's rows on its device.
class Rows {
 public:
  Rows(Exec const& exec, RowProblem const& problem, Share share)
      : exec_(exec),
        problem_(problem),
        share_(share),
        x_(to_device(exec, "granary::fit::x", problem.x)),
        y_(problem.on_device ? view_of(problem.on_device->y) : to_device(exec, "granary::fit::y", own(problem.y))),
        sigma_(problem.on_device ? view_of(problem.on_device->sigma)
                                 : to_device(exec, "granary::fit::sigma", own(problem.sigma))),
        starts_(to_device(exec, "granary::fit::starts", own(problem.starts))) {}

  /// One thread for each fit.
  TimedSamples fit_at_once(Context const& context, detail::Program const& program, RowResults& results) const {
    std::vector<detail::Instruction> list(program.entries() + 1);
    std::vector<double> factors(program.wanted().size());
    program.bind({}, {}, list, factors);
    detail::RowStatistic on_host{list.data(),
                                 static_cast<int>(program.length()),
                                 program.slots(),
                                 program.outputs().front(),
                                 static_cast<int>(factors.size()),
                                 {},
                                 problem_.statistic == Statistic::poisson,
                                 static_cast<int>(problem_.bins()),
                                 problem_.x.data(),
                                 nullptr,
                                 nullptr};
    for (int i = 0; i < on_host.n; ++i) {
      auto const& parameter = problem_.parameters[program.wanted()[i]];
      on_host.free[i] = {program.wanted()[i], program.outputs()[1 + program.column_of()[i]], factors[i],
                         parameter.lower, parameter.upper};
    }
    auto samples = fit_on_device(context, on_host, list, results);
    double const later = seconds_for(exec_, context.ranks, [&] { fit_hard_rows(context, on_host, results); });
    for (double& each : samples.seconds) each += later;
    return samples;
  }

  /// The whole device for each fit in turn.
  TimedSamples fit_in_turn(Context const& context, RowResults& results) const {
    auto parameters = problem_.parameters;
    auto const n = std::ssize(parameters);
    std::map<std::string, Vector<double const>> variables;
    for (auto const& [name, values] : problem_.variables)
      variables[name] = to_device(exec_, "granary::fit::variable", values);
    auto const fit_rows = [&](Index first, Index end) {
      for (Index row = first; row < end; ++row) {
        auto const part = [&](Vector<double> const& all) {
          return Vector<double const>(all.data() + (all.size() > 0 ? row * problem_.bins() : 0),
                                      all.size() > 0 ? x_.size() : 0);
        };
        for (Index i = 0; i < n; ++i) parameters[i].value = own(problem_.starts)[row * n + i];
        keep(results, row, [&] {
          auto found = fit(exec_, problem_.formula, {{x_, part(y_), part(sigma_), {}, {}, variables}}, parameters,
                           problem_.statistic, problem_.constraints);
          if (found.converged) results.integration_error = std::max(results.integration_error, found.integration_error);
          if (!results.refinements.empty()) results.refinements[row] = found.refinement;
          return found;
        });
      }
    };
    return sample(context, [&] { in_batches(context, "rows", share_.count, 1, fit_rows); });
  }

  [[nodiscard]] std::span<double const> own(std::vector<double> const& matrix) const {
    Index const columns = std::ssize(matrix) / problem_.fits();
    return std::span(matrix).subspan(share_.first * columns, share_.count * columns);
  }

 private:
  TimedSamples fit_on_device(Context const& context, detail::RowStatistic on_device,
                             std::vector<detail::Instruction> const& list, RowResults& results) const {
    auto const instructions = to_device(exec_, "granary::fit::instructions", list);
    auto const values = to_device(exec_, "granary::fit::values", results.values);
    auto const errors = to_device(exec_, "granary::fit::errors", results.errors);
    auto const statistic = to_device(exec_, "granary::fit::statistic", results.statistic);
    auto const status = to_device(exec_, "granary::fit::status", results.status);
    on_device.program = instructions.data();
    on_device.x = x_.data();
    on_device.y = y_.data();
    on_device.sigma = sigma_.size() > 0 ? sigma_.data() : nullptr;
    detail::RowKernel kernel{on_device,
                             detail::scratch_level_for(on_device.slot_count),
                             static_cast<int>(problem_.parameters.size()),
                             problem_.errors(),
                             on_device.is_poisson && passes_near_limits(on_device.bins, on_device.n) > 0,
                             0,
                             0,
                             starts_.data(),
                             values.data(),
                             errors.data(),
                             statistic.data(),
                             status.data()};
    Index const most_teams = Index{limits().units} * (on_gpu ? 128 : 1);
    auto const launch = [&](Index first, Index end) {
      kernel.first_row = first;
      kernel.end_row = end;
      Index const teams = smaller(divide_up(end - first, detail::threads), most_teams);
      BoundedTeams<on_gpu ? 512 : 1> policy(exec_, static_cast<int>(teams), detail::threads);
      policy.set_scratch_size(kernel.scratch_level, Kokkos::PerTeam(detail::slot_bytes(kernel.slot_count)));
      Kokkos::parallel_for("granary::fit::rows", as_kernel_argument(policy), kernel);
      exec_.fence();
    };
    auto samples = sample(context, [&] { in_batches(context, "rows", share_.count, 64 * most_teams, launch); });
    results = {to_host(exec_, values), to_host(exec_, errors), to_host(exec_, statistic), to_host(exec_, status),
               results.rate};
    return samples;
  }

  /// Those that the kernel has given up on, unless they hold no counts at all.
  void fit_hard_rows(Context const& context, detail::RowStatistic const& on_host, RowResults& results) const {
    std::vector<Index> hard;
    auto const is_empty = on_host.is_poisson ? to_host(exec_, detail::find_empty_rows(exec_, y_, problem_.bins()))
                                             : std::vector<char>(share_.count, 0);
    for (Index row = 0; row < share_.count; ++row) {
      if (results.status[row] == RowStatus::converged || results.status[row] == RowStatus::not_fitted) continue;
      if (is_empty[row] != 0) continue;
      results.status[row] = RowStatus::not_fitted;
      hard.push_back(row);
    }
    in_batches(context, "hard rows", std::ssize(hard), 64, [&](Index first, Index end) {
      on_host_threads(end - first, [&](std::size_t k) {
        Index const row = hard[first + k];
        keep(results, row, [&] { return detail::fit_on_host(problem_.row(share_.first + row), on_host); });
      });
    });
  }

  /// A user's fits, or a long run, are their own only sample, unless more are asked for.
  template <class Work>
  TimedSamples sample(Context const& context, Work const& work) const {
    auto const timed = [&] { return seconds_for(exec_, context.ranks, work); };
    EnergyMeter const meter(context);
    std::vector<double> seconds{timed()};
    if (!context.times_only_the_solve()) {
      bool const is_long = seconds.front() > 1;
      if (!is_long) seconds.clear();
      while (std::ssize(seconds) < context.repeat.value_or(is_long ? 1 : default_samples)) seconds.push_back(timed());
    }
    return {std::move(seconds), watts_of_ranks(context, meter.watts(), timed)};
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
  Formula const formula(problem.formula, {names_of_variables(problem.variables)});
  std::vector<int> free;
  auto const n = std::ssize(problem.parameters);
  for (int i = 0; i < n; ++i)
    if (!problem.parameters[i].fixed) free.push_back(i);
  Index const fits = problem.fits();
  Share const share = context.ranks.share(fits);
  bool const is_plain = !formula.has_integrals() && problem.variables.empty() && problem.constraints.empty();
  // A thread cannot make tables, and a few long rows would leave the other threads idle.
  bool const in_turn = !is_plain || detail::Program(formula, free).has_tables() ||
                       std::ssize(free) > detail::most_free ||
                       (problem.bins() > 4096 && share.count < (on_gpu ? problem.bins() / 64 : limits().units)) ||
                       problem.bins() > Index{1} << 30;

  auto rate = begin_measurement("fit.fits", "Mfit/s", size_text(std::vector{fits, problem.bins()}), Precision::f64);
  rate.shape = in_turn ? "in_turn" : "at_once";
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  std::optional<Rows> rows;
  context.ranks.together([&] { rows.emplace(Exec(), problem, share); });
  auto const starts = rows->own(problem.starts);
  RowResults own{std::vector(starts.begin(), starts.end()),
                 std::vector(share.count * n, unknown),
                 std::vector(share.count, unknown),
                 std::vector(share.count, RowStatus::not_fitted),
                 {},
                 std::vector<int>(formula.has_integrals() ? share.count : 0)};
  auto samples =
      in_turn ? rows->fit_in_turn(context, own) : rows->fit_at_once(context, detail::Program(formula, free, true), own);
  RowResults results{joined(context.ranks, std::move(own.values), fits, n),
                     joined(context.ranks, std::move(own.errors), fits, n),
                     joined(context.ranks, std::move(own.statistic), fits, 1),
                     joined(context.ranks, std::move(own.status), fits, 1), rate};
  if (formula.has_integrals()) {
    results.refinements = joined(context.ranks, std::move(own.refinements), fits, 1);
    results.integration_error = context.ranks.max(own.integration_error);
  }
  Index const left = std::count(results.status.begin(), results.status.end(), RowStatus::not_fitted);
  if (left > 0) results.stop_signal = context.stop_signal();
  auto const fitted = static_cast<double>(fits - left);
  auto const row_bytes = static_cast<double>((problem.sigma.empty() ? 1 : 2) * problem.bins() * sizeof(double));
  finish_measurement(results.rate, std::move(samples), {fitted / 1e6, fitted * row_bytes},
                     check_rows(problem, results));
  return results;
}

}  // namespace granary::fit
