#include "apps/kernels/fit/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace granary::app {
namespace {

using io::BinWidths;
using runtime::SharedArray;

/// Of the bins whose centres lie among the fitted ones.
BinWidths fitted_widths(io::Binning const& binning, fit::DataSet const& set, int axis) {
  if (set.on_device) return binning.widths_on_device[axis];
  auto const& edges = axis == 1 ? binning.edges_y : binning.edges;
  auto const& fitted = axis == 1 ? set.variables.at("y") : set.x;
  auto const [lowest, highest] = std::minmax_element(fitted.begin(), fitted.end());
  auto const first = std::lower_bound(edges.begin() + 1, edges.end(), *lowest) - 1;
  auto const end = std::upper_bound(edges.begin(), edges.end() - 1, *highest) + 1;
  return BinWidths::between(fit::survey_of(SharedArray::lent({first, end})));
}

/// Sets with parameters of their own can each absorb their width.
std::optional<BinWidths> unequal_widths(io::FitFile const& file) {
  // An energy scale widens its channels too slowly to distort a peak.
  if (file.choice.integrates || file.is_calibrated) return std::nullopt;
  for (int const axis : {0, 1}) {
    BinWidths all;
    for (std::size_t k = 0; k < file.binnings.size(); ++k) {
      if (axis >= file.binnings[k].axes()) continue;
      if (!file.each.empty()) all = {};
      BinWidths const own = fitted_widths(file.binnings[k], file.problem.sets[k], axis);
      all = {std::min(all.least, own.least), std::max(all.most, own.most), std::max(all.rounding, own.rounding)};
      if (all.most - all.least > 1e-3 * all.most + std::min(all.rounding, 0.1 * all.most)) return all;
    }
  }
  return std::nullopt;
}

/// For data without errors, whose statistic has no scale. The steps from each point to the next bound the noise.
bool misses_the_data(fit::Problem const& problem, double residual_squares) {
  double variation = 0;
  double noise = 0;
  for (auto const& set : problem.sets) {
    auto const survey = fit::survey_of(set.all_y());
    variation += survey.variation;
    noise += survey.step_squares / 2;
  }
  return problem.bins() >= 10 && variation > 0 && residual_squares > std::max(variation / 2, 5 * noise);
}

}  // namespace

std::vector<std::string> data_warnings(io::FitFile const& file) {
  auto warnings = file.warnings;
  if (auto const widths = unequal_widths(file))
    warnings.push_back(fmt::format(
        "the bin widths are unequal, from {:.4g} to {:.4g}, but the formula is taken as the count at each bin's "
        "centre, whatever its width. Unless it allows for the widths itself, the parameters are wrong. With "
        "--integrate, "
        "it is taken as a density and integrated over each bin",
        widths->least, widths->most));
  auto const& sets = file.problem.sets;
  if (sets.front().model) return warnings;

  bool const poisson = file.problem.statistic == fit::Statistic::poisson;
  Index empty = 0;
  Index fractions = 0;
  Index without_sigma = 0;
  for (auto const& set : sets) {
    auto const counts = poisson || file.derived_sigma ? fit::survey_of(set.all_y()) : fit::Survey();
    if (file.derived_sigma) empty += counts.zeros;
    fractions += counts.fractions;
    if (set.sigma.empty()) ++without_sigma;
  }
  if (fractions > 0)
    warnings.push_back(fmt::format(
        "{} of the counts are not whole numbers. If they were scaled or had a background taken off, their errors are "
        "not those of counts, and the parameters' errors are wrong; give a sigma, and use --statistic chi2",
        fractions));
  if (empty > 0)
    warnings.push_back(fmt::format(
        "{} bins are empty, and an error of 1 is assumed for them. Chi-square is biased where counts are few; "
        "--statistic poisson is not",
        empty));
  if (!poisson && without_sigma > 0 && without_sigma < std::ssize(sets))
    warnings.push_back(fmt::format("{} of the {} sets have no sigma, so an error of 1 is assumed for their points",
                                   without_sigma, sets.size()));
  if (!file.problem.constraints.empty() && file.problem.errors() == fit::Errors::scaled_curvature)
    warnings.emplace_back(
        "the data have no errors, so each point weighs against the constraints as if its error were 1; give a sigma");
  if (!poisson && file.has_third_column)
    warnings.emplace_back(
        "column 3 is ignored, so all points weigh the same. If it holds their errors, give --columns 1,2,3; if not, "
        "--columns 1,2");
  return warnings;
}

std::optional<std::string> integration_warning(double error) {
  if (!(error > 0.05)) return std::nullopt;
  return fmt::format(
      "the integrals have not settled: with the most points, the result still moves by {:.2g} standard deviations. "
      "Split an integral where its integrand jumps or has a narrow peak",
      error);
}

std::vector<std::string> minimum_warnings(fit::Problem const& problem, fit::Run const& run) {
  if (auto const warning = integration_warning(run.integration_error)) return {*warning};
  if (!run.result.converged) return {};
  double const statistic = run.result.minimum;
  auto const ndf = static_cast<double>(run.ndf);
  if (run.ndf <= 0)
    return {"there are no degrees of freedom: with as many free parameters as points, the data cannot test the model"};
  if (problem.errors() == fit::Errors::scaled_curvature) {
    if (!misses_the_data(problem, statistic)) return {};
    return {
        "the curve misses most of the variation in the data, which is far above their noise. Try other starting "
        "values, or another formula"};
  }
  // Chance gives that less than once in 100,000 fits, and a model that is merely imperfect stays below it too.
  if (statistic <= 3 * ndf + 20) return {};
  return {fmt::format(
      "the statistic is {:.6g} for {} degrees of freedom, or {:.3g} for each where about 1 is expected. The model does "
      "not describe the data, the fit ended in a false minimum, or the data's errors are too small; the parameters' "
      "errors do not allow for that",
      statistic, run.ndf, statistic / ndf)};
}

}  // namespace granary::app
