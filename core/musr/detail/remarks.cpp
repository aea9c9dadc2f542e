#include "core/musr/detail/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/musr/host/assumptions.hpp"

namespace granary::musr {

void add_remarks(Fit& fit, Setup const& setup, std::vector<Spectrum> const& spectra,
                 std::vector<Selection> const& selections) {
  auto const warn = [&](auto const& applies, char const* text) {
    std::vector<Index> lines;
    for (std::size_t k = 0; k < setup.runs.size(); ++k)
      if (applies(setup.runs[k], k)) lines.push_back(setup.runs[k].line());
    if (!lines.empty()) fit.warnings.push_back(fmt::format("{}: {}", lines_text(lines), text));
  };
  auto const any_run = [&](auto const& applies) {
    for (std::size_t k = 0; k < setup.runs.size(); ++k)
      if (applies(setup.runs[k], k)) return true;
    return false;
  };
  auto const has_likelihood = [&](RunBlock const&, std::size_t k) {
    return fit.problem.sets[k].model->statistic == fit::Statistic::poisson;
  };
  auto const fits_background = [](RunBlock const& run) {
    return run.type == FitType::histogram && run.references.contains("backgr.fit");
  };

  if (fit.run.result.converged && any_run(has_likelihood))
    fit.differences.emplace_back(
        "Q3: these likelihood errors are one standard deviation; musrfit's are smaller by a factor sqrt(2)");
  if (any_run([&](RunBlock const& run, std::size_t) {
        return run.type == FitType::histogram && !fits_background(run) && !run.fixed_background.empty() &&
               run.fixed_background.front() != 0;
      }))
    fit.differences.emplace_back(
        "Q5: backgr.fix counts once, as the model's background; musrfit also subtracts it from the data");
  if (any_run([&](RunBlock const& run, std::size_t k) {
        return run.type == FitType::asymmetry && run.packing > 1 && selections[k].first == 0;
      }))
    fit.differences.emplace_back(
        "Q6: the first packed bin holds its own counts; musrfit adds the forward side's unused tail to it");
  if (std::any_of(setup.theory.begin(), setup.theory.end(), [](auto const& line) {
        return line.function->name.starts_with("dyn") && line.function->name.ends_with("LF");
      }))
    fit.differences.emplace_back(
        "Q9: the dynamic Kubo-Toyabe function is converged; musrfit's differs from it by up to 0.011");

  warn([&](RunBlock const& run, std::size_t k) { return setup.likelihood && !has_likelihood(run, k); },
       "this fit type has no likelihood, so chi-square is used");
  for (auto& warning : good_bin_warnings(setup, spectra, selections)) fit.warnings.push_back(std::move(warning));
  warn(
      [&](RunBlock const& run, std::size_t k) {
        auto const& counts = fit.problem.sets[k].y;
        bool const weighs_counts =
            (run.type == FitType::histogram || run.type == FitType::negative_muon) && !setup.likelihood;
        return weighs_counts && 100 * std::count(counts.begin(), counts.end(), 0.0) > std::ssize(counts);
      },
      "over 1% of the fitted bins are empty, and chi-square has to assume an error for them, which biases the fit; "
      "use MAX_LIKELIHOOD, or a larger packing");
  warn(
      [&](RunBlock const&, std::size_t k) {
        return !std::is_sorted(spectra[k].x.begin(), spectra[k].x.end()) &&
               selections[k].count != selections[k].counted;
      },
      "x does not ascend, so the fit range selects other points than those within it; sort the data");
  if (fit.run.skipped_bins > 0)
    fit.warnings.push_back(fmt::format("{} bins are left out of the likelihood, as the model is not positive there",
                                       fit.run.skipped_bins));
  if (!fit.minimised && fit.failure.empty())
    fit.warnings.emplace_back("the commands do not end in a minimisation, so these are not the best values");
}

}  // namespace granary::musr
