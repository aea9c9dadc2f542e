#include "apps/kernels/fit/row_fits.hpp"

#include <fmt/format.h>

#include <numeric>

#include "apps/job/signals.hpp"
#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/products.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "apps/text/table.hpp"
#include "core/runtime/host/numbers.hpp"
#include "io/fit/fit_output.hpp"

namespace granary::app {
namespace {

using fit::RowStatus;

constexpr std::array status_names{"converged", "no_minimum", "undetermined", "undefined_at_start", "not_fitted"};

struct Rows {
  fit::RowProblem problem;
  io::FitFile file;  ///< whose points have gone into the problem
  fit::RowResults results = {};

  [[nodiscard]] Index count(RowStatus status) const {
    return std::count(results.status.begin(), results.status.end(), status);
  }

  /// Whether a fit converged with a parameter that has no effect, since another is on its limit.
  [[nodiscard]] bool is_idle(std::size_t row, std::size_t column) const {
    return results.status[row] == RowStatus::converged &&
           std::isnan(results.errors[row * problem.parameters.size() + column]);
  }

  [[nodiscard]] Index count_idle(std::size_t column) const {
    Index found = 0;
    for (std::size_t row = 0; row < results.status.size(); ++row) found += is_idle(row, column) ? 1 : 0;
    return found;
  }

  /// The fits that converged with a parameter held on a limit, or at the 0 that serves as one. In a perfect fit all
  /// errors may be 0.
  [[nodiscard]] Index count_at_limit(std::size_t column) const {
    auto const& parameter = problem.parameters[column];
    Index found = 0;
    for (std::size_t row = 0; row < results.status.size() && !parameter.fixed; ++row) {
      std::size_t const at = row * problem.parameters.size() + column;
      double const value = results.values[at];
      bool const is_at_zero = value == 0 && results.errors[at] == 0 && results.statistic[row] > 0;
      if (results.status[row] == RowStatus::converged && !is_idle(row, column) &&
          (value == parameter.lower || value == parameter.upper || is_at_zero))
        ++found;
    }
    return found;
  }

  /// Over the fits that converged; for a parameter, over those that determine it.
  [[nodiscard]] double median(std::vector<double> const& matrix, std::optional<std::size_t> column = {}) const {
    std::vector<double> values;
    for (std::size_t row = 0; row < results.status.size(); ++row)
      if (results.status[row] == RowStatus::converged && !(column && is_idle(row, *column)))
        values.push_back(matrix[column ? row * problem.parameters.size() + *column : row]);
    return runtime::median(std::move(values));
  }

  [[nodiscard]] Json answer() const {
    Json counts = Json::object();
    Json parameters = Json::object();
    for (std::size_t status = 0; status < status_names.size(); ++status)
      counts[status_names[status]] = count(static_cast<RowStatus>(status));
    if (counts["not_fitted"] == 0) counts.erase("not_fitted");
    std::size_t const n = problem.parameters.size();
    for (std::size_t i = 0; i < n; ++i)
      parameters[problem.parameters[i].name] = {{"value", median(results.values, i)},
                                                {"error", median(results.errors, i)},
                                                {"fixed", problem.parameters[i].fixed}};
    return {{"fits", problem.fits()},
            {"converged", counts["converged"] == problem.fits()},
            {"shown", "medians of the fits that converged; --csv and -o give each fit"},
            {"statistic", median(results.statistic)},
            {"ndf", problem.ndf()},
            {"statistic_type", problem.statistic == fit::Statistic::poisson ? "poisson" : "chi2"},
            {"statuses", counts},
            {"parameters", parameters}};
  }

  [[nodiscard]] std::string csv() const {
    Row header{"row", "status", "statistic", "ndf"};
    for (auto const& p : problem.parameters)
      header.insert(header.end(), {"parameters." + p.name + ".value", "parameters." + p.name + ".error"});
    std::string text = csv_line(header);
    std::size_t const n = problem.parameters.size();
    for (std::size_t row = 0; row < results.status.size(); ++row) {
      text += fmt::format("{},{},{},{}", row, status_names[static_cast<int>(results.status[row])],
                          exact_text(results.statistic[row]), problem.ndf());
      for (std::size_t i = row * n; i < (row + 1) * n; ++i)
        text += fmt::format(",{},{}", exact_text(results.values[i]), exact_text(results.errors[i]));
      text += '\n';
    }
    return text;
  }
};

Outcome outcome_of(Job const& job, std::shared_ptr<Rows> const& rows) {
  rows->results = fit::fit_rows(job.context, rows->problem);
  Outcome outcome{{rows->results.rate}, rows->answer()};
  add_choices(outcome.answer, rows->file);
  if (auto const warning = integration_warning(rows->results.integration_error)) job.context.warn(*warning);
  auto const& status = rows->results.status;
  for (std::size_t i = 0; i < rows->problem.parameters.size(); ++i) {
    auto const& parameter = rows->problem.parameters[i];
    bool const has_limit = std::isfinite(parameter.lower) || std::isfinite(parameter.upper);
    if (Index const count = rows->count_at_limit(i); count > 0)
      job.context.warn(fmt::format("in {} of {} fits, {} ended {}, so their errors are those with it held there", count,
                                   status.size(), parameter.name,
                                   has_limit ? "on its limit" : "at 0 (a lower value soon makes the fit undefined)"));
    if (Index const count = rows->count_idle(i); count > 0)
      job.context.warn(
          fmt::format("in {} of {} fits, {} is not determined: it has no effect, since another parameter has ended on "
                      "a limit. Its value there means nothing, and its error is NaN",
                      count, status.size(), parameter.name));
  }
  if (int const signal = rows->results.stop_signal; signal != 0)
    outcome.problems.push_back(
        stopped_by(signal, fmt::format("{} of {} rows were fitted and are kept; the others have the status not_fitted.",
                                       std::ssize(status) - rows->count(RowStatus::not_fitted), status.size())));
  auto const has_failed = [&](RowStatus each) {
    return each != RowStatus::converged && (each != RowStatus::not_fitted || rows->results.stop_signal == 0);
  };
  if (auto const first = std::find_if(status.begin(), status.end(), has_failed); first != status.end())
    outcome.problems.push_back(
        {untrusted, fmt::format("{} of {} fits did not converge; the first is row {} (from 0), with the status {}",
                                std::count_if(first, status.end(), has_failed), status.size(), first - status.begin(),
                                status_names[static_cast<int>(*first)])});
  outcome.csv = [rows] { return rows->csv(); };
  outcome.save = [rows](io::hdf5::Node const& file) {
    io::write_row_fits(file, rows->file, rows->problem, rows->results);
  };
  outcome.hand_over = [rows](Products& products) {
    hand_over_rows(products, rows->problem, rows->results);
    products.details["status_names"] = status_names;
  };
  return outcome;
}

}  // namespace

Outcome fit_file_rows(Job const& job, io::FitFile file) {
  auto& set = file.problem.sets.front();
  auto const& parameters = file.problem.parameters;
  std::vector<double> starts(file.rows * parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    auto const& p = parameters[i];
    auto const own = file.row_starts.find(p.name);
    if (own == file.row_starts.end() && !(p.lower <= p.value && p.value <= p.upper))
      throw InputError(fmt::format("{} starts at {}, outside its limits {}:{}", p.name, p.value, p.lower, p.upper));
    for (Index row = 0; row < file.rows; ++row)
      starts[row * parameters.size() + i] =
          own == file.row_starts.end() ? p.value : std::clamp(own->second[row], p.lower, p.upper);
  }
  fit::RowProblem problem{
      file.problem.formula, file.problem.statistic, std::move(set.x), std::move(set.y),         std::move(set.sigma),
      parameters,           std::move(starts),      set.variables,    file.problem.constraints, set.on_device};
  if (job.context.times_only_the_solve()) catch_stop_signals();
  return outcome_of(job, std::make_shared<Rows>(Rows{std::move(problem), std::move(file)}));
}

Outcome fit_generated_rows(Job const& job, Index fits) {
  job.context.ranks.together(
      [&] { fit::require_row_memory(job.context, static_cast<double>(fits), fit::PeakBenchmark::bins); });
  std::vector<double> edges(fit::PeakBenchmark::bins + 1);
  std::iota(edges.begin(), edges.end(), 0.0);
  io::FitFile const file{.problem = {}, .binnings = {{edges}}, .rows = fits};
  return outcome_of(job, std::make_shared<Rows>(Rows{std::move(fit::PeakBenchmark(fits).problem), file}));
}

}  // namespace granary::app
