#include "apps/kernels/fit/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace granary::app {
namespace {

struct BinWidths {
  double least = HUGE_VAL;
  double most = 0;
  double rounding = 0;  ///< of edges that were kept in single precision

  /// Of the bins whose centres lie among the fitted ones.
  void add(std::vector<double> const& edges, std::vector<double> const& fitted) {
    auto const [first, last] = std::minmax_element(fitted.begin(), fitted.end());
    for (std::size_t i = 1; i < edges.size(); ++i) {
      if (edges[i] < *first || edges[i - 1] > *last) continue;
      least = std::min(least, edges[i] - edges[i - 1]);
      most = std::max(most, edges[i] - edges[i - 1]);
    }
    auto const is_single = [](double edge) { return std::abs(edge) < 1e38 && static_cast<float>(edge) == edge; };
    if (!edges.empty() && std::all_of(edges.begin(), edges.end(), is_single))
      rounding = std::max({rounding, 0x1p-22 * std::abs(edges.front()), 0x1p-22 * std::abs(edges.back())});
  }

  [[nodiscard]] bool differ() const { return most - least > 1e-3 * most + std::min(rounding, 0.1 * most); }
};

/// Sets with parameters of their own can each absorb their width.
std::optional<BinWidths> unequal_widths(io::FitFile const& file) {
  // An energy scale widens its channels too slowly to distort a peak.
  if (file.choice.integrates || file.is_calibrated) return std::nullopt;
  for (bool const along_y : {false, true}) {
    BinWidths widths;
    for (std::size_t k = 0; k < file.binnings.size(); ++k) {
      auto const& set = file.problem.sets[k];
      auto const& edges = along_y ? file.binnings[k].edges_y : file.binnings[k].edges;
      if (!file.each.empty()) widths = {};
      if (!edges.empty()) widths.add(edges, along_y ? set.variables.at("y") : set.x);
      if (widths.differ()) return widths;
    }
  }
  return std::nullopt;
}

/// For data without errors, whose statistic has no scale. The steps from each point to the next bound the noise.
bool misses_the_data(fit::Problem const& problem, double residual_squares) {
  double variation = 0;
  double noise = 0;
  for (auto const& set : problem.sets) {
    double const mean = std::accumulate(set.y.begin(), set.y.end(), 0.0) / static_cast<double>(set.y.size());
    for (std::size_t i = 0; i < set.y.size(); ++i) {
      variation += std::pow(set.y[i] - mean, 2);
      if (i > 0) noise += std::pow(set.y[i] - set.y[i - 1], 2) / 2;
    }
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
  auto const is_fraction = [](double count) { return count != std::floor(count); };
  Index empty = 0;
  Index fractions = 0;
  Index without_sigma = 0;
  for (auto const& set : sets) {
    if (file.derived_sigma) empty += std::count(set.y.begin(), set.y.end(), 0.0);
    if (poisson || file.derived_sigma) fractions += std::count_if(set.y.begin(), set.y.end(), is_fraction);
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
