#include "core/musr/host/assumptions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace granary::musr {
namespace {

/// The guesses about one data file, over all the blocks that use it.
struct GuessesInFile {
  std::string name;
  bool is_added;
  std::set<Index> lines = {};
  std::map<Index, double> bins = {};  ///< by histogram
  std::optional<double> rival = {};

  [[nodiscard]] std::string warning() const {
    std::vector<std::string> each;
    each.reserve(bins.size());
    for (auto const& [histogram, bin] : bins) each.push_back(fmt::format("bin {} for histogram {}", bin, histogram));
    std::string why = "no t0, so t0 is guessed as the fullest bin";
    if (rival)
      why = fmt::format("a time_zero and a t0_bin of {}, which disagree. t0 is guessed from time_zero", *rival);
    return fmt::format(
        "{}: the data file of {} records {}: {}. A wrong t0 spoils phases and asymmetries even where the fit looks "
        "good; give it in {} line",
        lines_text({lines.begin(), lines.end()}), name, why, fmt::join(each, ", "), is_added ? "an `addt0`" : "a `t0`");
  }
};

std::vector<std::string> t0_warnings(Setup const& setup, std::vector<Spectrum> const& spectra) {
  std::vector<GuessesInFile> files;
  std::map<std::tuple<std::string, Format, bool>, std::size_t> places;
  for (std::size_t k = 0; k < spectra.size(); ++k)
    for (auto const& guess : spectra[k].assumed.t0) {
      Source const& source = setup.runs[k].sources[guess.source];
      auto const [place, is_new] = places.try_emplace({source.name, source.format, guess.source > 0}, files.size());
      if (is_new) files.push_back({source.name, guess.source > 0});
      auto& file = files[place->second];
      file.lines.insert(source.line);
      file.bins[guess.histogram] = guess.bin;
      file.rival = guess.rival;
    }
  std::vector<std::string> warnings;
  warnings.reserve(files.size());
  for (auto const& file : files) warnings.push_back(file.warning());
  return warnings;
}

bool guesses_background(RunBlock const& run) {
  bool const needs_one =
      run.has_two_sides() || (run.type == FitType::histogram && !run.references.contains("backgr.fit"));
  return needs_one && run.fixed_background.empty() && run.background.value.empty();
}

void warn_of_dead_time(Setup const& setup, std::vector<Spectrum> const& spectra, std::vector<std::string>& warnings) {
  constexpr double negligible = 0.01;
  std::vector<Index> lines;
  double largest = 0;
  for (std::size_t k = 0; k < spectra.size(); ++k) {
    if (spectra[k].assumed.dead_time_loss > negligible) lines.push_back(setup.runs[k].line());
    largest = std::max(largest, spectra[k].assumed.dead_time_loss);
  }
  if (lines.empty()) return;
  warnings.push_back(
      fmt::format("{}: the dead times in the data file are not corrected for. By them, up to {:.1f}% of a bin's counts "
                  "were lost, which distorts the earliest times",
                  lines_text(lines), 100 * largest));
}

}  // namespace

std::vector<std::string> assumption_warnings(Setup const& setup, std::vector<Spectrum> const& spectra) {
  auto warnings = t0_warnings(setup, spectra);
  std::vector<Index> without_background;
  for (std::size_t k = 0; k < spectra.size(); ++k) {
    RunBlock const& run = setup.runs[k];
    if (guesses_background(run)) without_background.push_back(run.line());
    if (run.type == FitType::beta_nmr && !run.references.contains("alpha"))
      warnings.push_back(
          fmt::format("line {}: no alpha is given, so it is 1. Where it is not, the asymmetry is too small by 4 alpha "
                      "/ (1 + alpha)^2",
                      run.line()));
    if (Index const points = spectra[k].assumed.made_up_errors; points > 0)
      warnings.push_back(fmt::format(
          "line {}: {} gives no error for {} of its points, so 1 is assumed. The chi-square and the parameters' errors "
          "rest on that",
          run.line(), run.sources.front().name, points));
  }
  if (!without_background.empty())
    warnings.push_back(lines_text(without_background) +
                       ": no background is given, so it is estimated from the bins between 0.1 t0 and 0.6 t0");
  warn_of_dead_time(setup, spectra, warnings);
  return warnings;
}

std::vector<std::string> good_bin_warnings(Setup const& setup, std::vector<Spectrum> const& spectra,
                                           std::vector<Selection> const& selections) {
  std::vector<Index> guessed;
  std::vector<Index> beyond_record;
  std::string example;
  for (std::size_t k = 0; k < spectra.size(); ++k) {
    RunBlock const& run = setup.runs[k];
    if (run.type == FitType::xy || !run.data.value.empty()) continue;
    Spectrum const& spectrum = spectra[k];
    auto const time_of = [&](Index bin) { return spectrum.first_time + static_cast<double>(bin) * spectrum.step; };
    double const begin = time_of(selections[k].first);
    double const end = time_of(selections[k].first + selections[k].count - 1);
    double const good_begin = spectrum.assumed.recorded_begin.value_or(begin);
    double const good_end = spectrum.assumed.recorded_end.value_or(end);
    if (begin < good_begin - spectrum.raw_step / 2 || end > good_end + spectrum.raw_step / 2) {
      if (beyond_record.empty())
        example = fmt::format("{} is fitted from {:.4g} to {:.4g} us, but is good from {:.4g} to {:.4g} us",
                              run.sources.front().name, begin, end, good_begin, good_end);
      beyond_record.push_back(run.line());
    } else if (selections[k].follows_first_good) {
      guessed.push_back(run.line());
    }
  }
  std::vector<std::string> warnings;
  if (!guessed.empty())
    warnings.push_back(lines_text(guessed) +
                       ": no `data` line gives the good bins, so they, and with them the fit, are taken to begin "
                       "10 ns after the muons arrive");
  if (!beyond_record.empty())
    warnings.push_back(
        fmt::format("{}: no `data` line gives the good bins, and those that the data file records are not used, as in "
                    "musrfit. {}; add a `data` line, or narrow the fit range",
                    lines_text(beyond_record), example));
  return warnings;
}

}  // namespace granary::musr
