#include "apps/kernels/fit/formula_fits.hpp"

#include <fmt/format.h>

#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/products.hpp"
#include "apps/kernels/fit/row_fits.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "io/fit/fit_output.hpp"
#include "io/fit/function_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {

using fit::Statistic;

Flags FormulaFit::flags() {
  return {
      text_flag("--model", "FORMULA", "A formula in x; any other name is a parameter", model_),
      list_flag("--start", "A=1,...", "Starting values", parameters_.start),
      list_flag("--fix", "A[=1],...", "Parameters to hold", parameters_.fix),
      list_flag("--limit", "A=0:1,...", "Limits; either end may be left out", parameters_.limit),
      list_flag("--constrain", "A=MEAN:SIGMA,...", "Add ((A - MEAN) / SIGMA)^2 to the statistic",
                parameters_.constrain),
      list_flag("--each", "A,...", "Parameters that each data set under /sets has for itself", parameters_.each),
      list_flag("--range", "A:B,...", "Fit the points or bin centres in these ranges of x; y=A:B is one of y", ranges_),
      switch_flag("--integrate", "Take the formula as a density, and integrate it over each bin", integrates_),
      switch_flag("--minos", "Also give each parameter's errors from its profile", wants_minos_),
      choice_flag("--statistic", {"poisson", "chi2"}, "Default: poisson for counts, else chi2", statistic_),
      list_flag("--columns", "X,Y[,SIGMA]",
                "Of a table, by number from 1 or by name (default: 1,2); one alone has counts", columns_),
      list_flag("--variable", "NAME=COLUMN,...", "A name in the formula that stands for a column, or a dataset",
                variables_),
      switch_flag("--skip-missing", "Leave out the points with an empty cell, NaN or n/a", skips_missing_),
      switch_flag("--calibrated", "Take x from the energy scale of a .Spe file (default: the channel)", is_calibrated_),
      table_.skip_flag(),
      table_.decimal_flag()};
}

bool FormulaFit::is_described() const {
  std::array const lists{&parameters_.start, &parameters_.fix, &parameters_.limit, &parameters_.constrain,
                         &parameters_.each,  &columns_,        &variables_,        &ranges_};
  return model_ || statistic_ || table_.are_given() || integrates_ || skips_missing_ || is_calibrated_ ||
         wants_minos_ || std::any_of(lists.begin(), lists.end(), [](auto const* list) { return !list->empty(); });
}

io::FitFileOptions FormulaFit::file_options() const {
  if (columns_.size() > 3) throw InputError("--columns: COUNTS, X,Y or X,Y,SIGMA is wanted");
  io::FitFileOptions options{
      .table = table_.options(), .allows_missing = skips_missing_, .is_calibrated = is_calibrated_};
  options.table.columns = columns_;
  for (std::string_view const item : variables_) {
    auto const equals = item.find('=');
    std::string const name(io::trimmed(item.substr(0, equals)));
    auto const column = equals == std::string_view::npos ? name : std::string(io::trimmed(item.substr(equals + 1)));
    if (!fit::is_plain_name(name) || name == "x" || name == "pi" || column.empty())
      throw InputError(
          fmt::format("--variable {}: NAME=COLUMN is wanted, with a name other than x and pi", io::excerpt(item)));
    if (!options.variables.try_emplace(name, column).second)
      throw InputError("--variable: " + name + " is given twice");
  }
  return options;
}

void FormulaFit::set_model(io::FitFile& file, std::optional<std::string> const& formula) const {
  auto& problem = file.problem;
  if (formula) {
    problem.formula = *formula;
    // An earlier fit's values are a good start for a new model, but what it fixed or limited is not implied.
    for (auto& parameter : problem.parameters) parameter = {parameter.name, parameter.value};
    for (auto& set : problem.sets) {
      set.parameters.clear();
      set.constants.clear();
      set.model.reset();
    }
    problem.uncounted = 0;
  }
  bool const from_msr = problem.sets.front().model.has_value();
  if (from_msr && (statistic_ || !parameters_.each.empty() || integrates_ || !variables_.empty()))
    throw InputError(
        "the output of a .msr file takes --statistic, --each, --integrate and --variable only with a new --model");
  if (file.rows > 0 && !parameters_.each.empty()) throw InputError("--each: every row has its own parameters already");
  if (file.rows > 0 && wants_minos_) throw InputError("--minos is for single fits, and this file has rows of many");
  std::erase_if(file.row_starts, [&](auto const& entry) { return parameters_.gives_value(entry.first); });
  if (problem.formula.empty() && !from_msr)
    throw InputError("a formula is wanted; give one with --model, as in --model 'a*exp(-x/tau)'");
  if (statistic_) problem.statistic = statistic_ == "poisson" ? Statistic::poisson : Statistic::chi2;
  auto flags = parameters_;
  if (flags.each.empty() && !formula) flags.each = file.each;
  file.each = flags.each;
  set_parameters(problem, flags);
}

io::FitFile FormulaFit::read(Job const& job, Reader const& reader, runtime::Place place,
                             std::optional<std::string> const& functions) const {
  if (functions && !model_) throw InputError("--functions needs a --model or a .msr file that calls them");
  auto const formula = functions ? io::read_functions(*functions).appended_to(*model_) : model_;
  auto options = file_options();
  options.formula_has_y = formula && !parameters_.gives_value("y") && fit::Formula(*formula, {{"y"}}).uses("y");
  options.before_allocating = [&](double rows, double points) {
    if (rows > 0) return fit::require_row_memory(job.context, rows, points);
    // A range keeps the whole of the data beside its part.
    fit::require_memory(job.context,
                        points * (1 + 0.5 * static_cast<double>(variables_.size() + (ranges_.empty() ? 0 : 1))), place);
  };
  auto file = reader(options);
  set_model(file, formula);
  for (auto const& entry : options.variables)
    if (!fit::Formula(file.problem.formula, {{entry.first}}).uses(entry.first) &&
        std::none_of(ranges_.begin(), ranges_.end(),
                     [&](auto const& range) { return range.starts_with(entry.first + '='); }))
      throw InputError(fmt::format("--variable: neither the formula nor a --range uses {}", entry.first));
  if (!ranges_.empty()) {
    file.choice.ranges = ranges_;
    file.problem.uncounted = 0;
  }
  if (integrates_ && !variables_.empty())
    file.warnings.emplace_back(
        "--integrate multiplies the whole formula by each bin's width, a --variable too. If that holds counts, its "
        "factor comes out divided by the width");
  file.choice.integrates = file.choice.integrates || integrates_;
  return file;
}

Outcome FormulaFit::solve(Job const& job, std::shared_ptr<io::FitFile> const& file) const {
  if (file->rows > 0) return fit_file_rows(job, std::move(*file));
  return single_fit_outcome(job, file, fit::run_fit(job.context, file->problem, wants_minos_));
}

void prepare_data(io::FitFile& file) {
  for (std::size_t k = 0; k < file.problem.sets.size(); ++k) {
    auto& set = file.problem.sets[k];
    bool const poisson = file.is_poisson(k);
    bool const counts = file.holds_counts(k);
    if (poisson && !set.sigma.empty())
      throw InputError("the data have a sigma, which the Poisson statistic cannot use");
    for (std::size_t i = 0; i < set.y.size(); ++i) {
      if (counts && set.y[i] < 0)
        throw InputError(fmt::format("{} has the count {}, but none can be negative", file.place(k, i), set.y[i]));
      if (!set.sigma.empty() && !(set.sigma[i] > 0))
        throw InputError(fmt::format("{} has the sigma {}, but it must be above 0. --range can leave such points out.",
                                     file.place(k, i), set.sigma[i]));
    }
    if (!counts || poisson) continue;
    for (double const count : set.y) set.sigma.push_back(std::sqrt(std::max(count, 1.0)));
    if (set.on_device) set.on_device->sigma = fit::errors_of_counts(set.on_device->y);
    file.derived_sigma = true;
  }
}

Outcome single_fit_outcome(Job const& job, std::shared_ptr<io::FitFile> const& file, fit::Run const& run) {
  Outcome result{{run.rate}, fit_answer(file->problem, run)};
  add_choices(result.answer, *file);
  if (!run.result.converged) result.problems.push_back({untrusted, "the fit did not converge: " + run.result.failure});
  for (auto const& warnings : {limit_warnings(result.answer), minimum_warnings(file->problem, run)})
    for (auto const& warning : warnings) job.context.warn(warning);
  if (auto const warning = fit::minos_warning(file->problem, run.result, run.minos)) job.context.warn(*warning);
  result.save = [file, run](io::hdf5::Node const& output) { io::write_fit(output, *file, run); };
  result.hand_over = [file, run](Products& products) { hand_over_fit(products, "", file->problem, run); };
  return result;
}

}  // namespace granary::app
