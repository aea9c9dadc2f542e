// Which of a file's points are fitted.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/fit/fit_file.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using fit::Ranges;

bool is_in_ranges(fit::DataSet const& set, Index i, Ranges const& ranges) {
  return std::all_of(ranges.begin(), ranges.end(), [&](auto const& entry) {
    double const value = (entry.first == "x" ? set.x : set.variables.at(entry.first))[i];
    return std::any_of(entry.second.begin(), entry.second.end(),
                       [&](auto const& range) { return fit::lies_in(value, range.first, range.second); });
  });
}

bool is_missing(fit::DataSet const& set, Index i) {
  return !std::isfinite(set.x[i]) || !std::isfinite(set.y[i]) || (!set.sigma.empty() && !std::isfinite(set.sigma[i])) ||
         std::any_of(set.variables.begin(), set.variables.end(),
                     [&](auto const& entry) { return !std::isfinite(entry.second[i]); });
}

double spacing_of(std::vector<double> const& x) {
  double const step = x.size() > 1 ? (x.back() - x.front()) / static_cast<double>(x.size() - 1) : 0;
  auto const is_uneven = [&](double a, double b) { return !is_even_step(b - a, step); };
  if (step == 0 || std::adjacent_find(x.begin(), x.end(), is_uneven) != x.end())
    throw InputError("--integrate needs bins: a histogram with edges, or evenly spaced x for their centres");
  return std::abs(step);
}

void add_widths(FitFile& file, std::size_t k) {
  auto& set = file.problem.sets[k];
  if (!file.is_binned(k)) {
    set.variables[fit::bin_width_x].assign(set.x.size(), spacing_of(set.x));
    return;
  }
  set.variables[fit::bin_width_x] = file.binnings[k].widths(false);
  if (!file.binnings[k].edges_y.empty()) set.variables[fit::bin_width_y] = file.binnings[k].widths(true);
}

/// Of each row, if the values have several.
std::vector<double> only(std::vector<double> const& values, std::vector<Index> const& kept, std::size_t points) {
  std::vector<double> chosen;
  chosen.reserve(values.size() / points * kept.size());
  for (std::size_t row = 0; row < values.size(); row += points)
    for (Index const i : kept) chosen.push_back(values[row + i]);
  return chosen;
}

[[noreturn]] void refuse_empty_choice(FitFile const& file, std::size_t k) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (double const x : file.problem.sets[k].x) {
    low = std::fmin(low, x);
    high = std::fmax(high, x);
  }
  auto const which = file.problem.sets.size() > 1 ? fmt::format(" of /sets/{}", k) : "";
  if (file.choice.ranges.empty()) throw InputError(fmt::format("every point{} has a missing value", which));
  throw InputError(fmt::format("--range {} keeps no point{}; x runs from {:g} to {:g}",
                               excerpt(fmt::format("{}", fmt::join(file.choice.ranges, ","))), which, low, high));
}

}  // namespace

Ranges parse_ranges(std::vector<std::string> const& texts, fit::DataSet const& set) {
  Ranges ranges;
  for (std::string_view const text : texts) {
    auto const refuse = [&](std::string const& why) {
      return InputError(fmt::format("--range {}: {}", excerpt(text), why));
    };
    auto const equals = text.find('=');
    std::string const name(equals == std::string_view::npos ? "x" : trimmed(text.substr(0, equals)));
    if (name != "x" && !set.variables.contains(name)) throw refuse("there is no variable " + excerpt(name));
    auto const ends = text.substr(equals + 1);
    auto const colon = ends.find(':');
    auto const end = [](std::string_view word, double open) { return word.empty() ? open : parse_number(word); };
    auto const low = end(trimmed(ends.substr(0, colon)), -HUGE_VAL);
    auto const high = colon == std::string_view::npos ? std::nullopt : end(trimmed(ends.substr(colon + 1)), HUGE_VAL);
    if (!low || !high) throw refuse("FROM:TO is wanted, as in 600:720; either end may be left out");
    if (!(*low <= *high)) throw refuse("it ends before it begins");
    ranges[name].emplace_back(*low, *high);
  }
  return ranges;
}

void choose_points(FitFile& file) {
  auto& sets = file.problem.sets;
  auto const ranges = parse_ranges(file.choice.ranges, sets.front());
  for (std::size_t k = 0; k < sets.size() && file.choice.integrates; ++k) add_widths(file, k);
  if (ranges.empty() && !file.choice.skips_missing) return;
  if (file.rows > 0 && file.choice.skips_missing)
    throw InputError("--skip-missing: the rows of many small fits must all have the same points");
  for (std::size_t k = 0; k < sets.size(); ++k) {
    auto& set = sets[k];
    auto& kept = file.kept.emplace_back();
    for (Index i = 0; i < std::ssize(set.x); ++i) {
      bool const is_wanted = is_in_ranges(set, i, ranges);
      bool const has_gap = file.choice.skips_missing && is_missing(set, i);
      if (has_gap && (is_wanted || std::isnan(set.x[i]))) ++file.missing_points;
      if (is_wanted && !has_gap) kept.push_back(i);
    }
    if (kept.empty()) refuse_empty_choice(file, k);
    std::size_t const points = file.whole.emplace_back(set).x.size();
    for (auto* const values : {&set.x, &set.y, &set.sigma}) *values = only(*values, kept, points);
    for (auto& entry : set.variables) entry.second = only(entry.second, kept, points);
  }
}

}  // namespace granary::io
