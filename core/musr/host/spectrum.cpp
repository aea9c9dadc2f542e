// Q1 to Q9 are explained in docs/musrfit-differences.md.
#include "core/musr/host/spectrum.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/musr/detail/raw_counts.hpp"

namespace granary::musr {
namespace {

Spectrum on_axis_of(RawCounts const& raw, Index packing) {
  Spectrum spectrum;
  spectrum.assumed = raw.assumed;
  spectrum.raw_step = raw.step;
  spectrum.step = raw.step * static_cast<double>(packing);
  spectrum.first_good = static_cast<double>(raw.first_good) - raw.t0;
  spectrum.last_good = static_cast<double>(raw.good_end) - raw.t0;
  spectrum.first_time = raw.step * (spectrum.first_good + static_cast<double>(packing - 1) / 2);
  return spectrum;
}

Spectrum histogram(Setup const& setup, RunBlock const& run, RawCounts const& raw) {
  Index const packing = run.packing.value_or(1);
  Spectrum spectrum = on_axis_of(raw, packing);
  bool const decays = run.type == FitType::histogram;
  double const scale = decays && setup.per_nanosecond ? 1e3 * spectrum.step : 1;
  spectrum.constants["scale"] = scale;
  if (decays && !run.references.contains("backgr.fit")) {
    if (run.fixed_background.empty()) {
      auto const [first, last] = raw.background_bins(run);
      double const mean = raw.sum(first, last) / static_cast<double>(last - first + 1);  // Q4: without the last bin
      spectrum.constants["background"] = mean * static_cast<double>(packing) / scale;
    } else {
      spectrum.constants["background"] = run.fixed_background.front();  // Q5: and not taken from the counts as well
    }
  }
  spectrum.y.resize(raw.packed_count(packing));
  for (Index k = 0; k < std::ssize(spectrum.y); ++k)
    spectrum.y[k] = raw.sum(raw.first_good + k * packing, raw.first_good + (k + 1) * packing);
  if (setup.likelihood) return spectrum;
  spectrum.sigma.reserve(spectrum.y.size());
  for (double const count : spectrum.y) spectrum.sigma.push_back(std::sqrt(count > 0 ? count : 1 / scale));  // Q2
  return spectrum;
}

/// One side's counts less its background, as means over packed bins.
class NetCounts {
 public:
  NetCounts(RunBlock const& run, RawCounts const& raw) : raw_(raw), packing_(run.packing.value_or(1)) {
    if (!run.fixed_background.empty()) {
      background_ = run.fixed_background[raw.side];
      return;
    }
    auto const [first, last] = raw.background_bins(run);
    background_ = raw.sum(first, last + 1) / static_cast<double>(last - first + 1);
    background_variance_ = background_ / static_cast<double>(last - first + 1);
  }

  /// The value and its variance.
  [[nodiscard]] std::pair<double, double> at(Index k) const {
    double sum = 0;
    double variance = 0;
    for (double const count : std::span(raw_.counts).subspan(raw_.first_good + k * packing_, packing_)) {
      sum += count - background_;
      variance += count == 0 ? 1 : count + background_variance_;
    }
    auto const bins = static_cast<double>(packing_);
    return {sum / bins, packing_ > 1 && sum == 0 ? 1 : variance / (bins * bins)};
  }

 private:
  RawCounts const& raw_;
  Index packing_;
  double background_ = 0;
  double background_variance_ = 0;
};

Spectrum asymmetry(RunBlock const& run, RawCounts forward, RawCounts backward) {
  auto const offset = [](RawCounts const& raw) { return static_cast<double>(raw.first_good) - raw.t0; };
  if (offset(forward) != offset(backward)) {
    RawCounts& early = offset(forward) < offset(backward) ? forward : backward;
    RawCounts const& late = &early == &forward ? backward : forward;
    auto const moved = [&](Index bin) { return static_cast<Index>(early.t0 + static_cast<double>(bin) - late.t0); };
    early.first_good = moved(late.first_good);
    early.good_end = std::min(moved(late.good_end), std::ssize(early.counts));
  }
  Index const packing = run.packing.value_or(1);
  Spectrum spectrum = on_axis_of(forward, packing);
  spectrum.assumed.t0.insert(spectrum.assumed.t0.end(), backward.assumed.t0.begin(), backward.assumed.t0.end());
  spectrum.assumed.dead_time_loss = std::max(forward.assumed.dead_time_loss, backward.assumed.dead_time_loss);
  NetCounts const front(run, forward);
  NetCounts const back(run, backward);
  for (Index k = 0; k < std::min(forward.packed_count(packing), backward.packed_count(packing)); ++k) {
    auto const [f, f_variance] = front.at(k);
    auto const [b, b_variance] = back.at(k);
    spectrum.y.push_back(f + b == 0 ? 0 : (f - b) / (f + b));
    spectrum.sigma.push_back(f + b == 0 ? 1
                                        : 2 * std::sqrt(b * b * f_variance + f * f * b_variance) / ((f + b) * (f + b)));
  }
  return spectrum;
}

/// The asymmetry of one helicity of a beta-NMR block, as a block of its own.
RunBlock helicity_of(RunBlock run, std::size_t which) {
  run.type = FitType::asymmetry;
  for (auto* const side : {&run.forward.value, &run.backward.value}) *side = {(*side)[which]};
  auto const keep_own = [&](std::vector<double>& t0) {
    t0.erase(t0.begin(), t0.begin() + static_cast<Index>(std::min(2 * which, t0.size())));
  };
  keep_own(run.t0.value);
  for (auto& added : run.added_t0) keep_own(added.value);
  return run;
}

/// The asymmetry with positive helicity, less that with negative. The good bins are those of the first.
Spectrum helicity_difference(RunBlock const& run, std::span<RunData const* const> data) {
  RunBlock const positive = helicity_of(run, 0);
  RunBlock const negative = helicity_of(run, 1);
  std::array<RawCounts, 2> const first{{{positive, data, 0}, {positive, data, 1}}};
  std::array<RawCounts, 2> second{{{negative, data, 0}, {negative, data, 1}}};
  for (std::size_t side = 0; side < 2; ++side) {
    auto const shift = static_cast<Index>(std::round(second[side].t0 - first[side].t0));
    second[side].first_good = first[side].first_good + shift;
    second[side].good_end = std::min(first[side].good_end + shift, std::ssize(second[side].counts));
    if (second[side].first_good < 0) throw at_line(run.line(), "the good bins begin too early for the second helicity");
  }
  Spectrum spectrum = asymmetry(positive, first[0], first[1]);
  Spectrum const other = asymmetry(negative, second[0], second[1]);
  spectrum.assumed.t0.insert(spectrum.assumed.t0.end(), other.assumed.t0.begin(), other.assumed.t0.end());
  spectrum.y.resize(std::min(spectrum.y.size(), other.y.size()));
  spectrum.sigma.resize(spectrum.y.size());
  for (std::size_t k = 0; k < spectrum.y.size(); ++k) {
    spectrum.y[k] -= other.y[k];
    spectrum.sigma[k] = std::hypot(spectrum.sigma[k], other.sigma[k]);
  }
  return spectrum;
}

RunData::Column const& column_of(RunData const& data, RunBlock const& run, std::size_t which) {
  std::string const& wanted = run.columns.value[which];
  std::vector<std::string> names;
  for (auto const& column : data.columns) {
    names.push_back(column.name);
    if (wanted == column.name || wanted == std::to_string(names.size())) return column;
  }
  auto const same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (auto const& column : data.columns)
    if (std::equal(wanted.begin(), wanted.end(), column.name.begin(), column.name.end(), same_letter)) return column;
  throw at_line(run.columns.line, fmt::format("{} has no column {}; it has {}: {}", run.sources.front().name, wanted,
                                              names.size(), fmt::join(names, ", ")));
}

/// As in musrfit, a packed point lies halfway to the first of the next, so the last group is left out.
Spectrum xy_data(RunBlock const& run, RunData const& data) {
  auto const& x = column_of(data, run, 0).values;
  auto const& y = column_of(data, run, 1);
  Index const packing = run.packing.value_or(1);
  Index const next = packing == 1 ? 0 : packing;
  Spectrum spectrum;
  spectrum.assumed.made_up_errors = y.errors.empty() ? std::ssize(y.values) : y.made_up_errors;
  for (Index first = 0; first + next < std::ssize(x); first += packing) {
    double sum = 0;
    double variance = 0;
    for (Index i = first; i < first + packing; ++i) {
      sum += y.values[i];
      variance += y.errors.empty() ? 1 : y.errors[i] * y.errors[i];
    }
    spectrum.x.push_back((x[first] + x[first + next]) / 2);
    spectrum.y.push_back(sum);
    spectrum.sigma.push_back(std::sqrt(variance));
  }
  return spectrum;
}

/// Q7: from the last point before the range to the last one before its end, but counting those within it.
Selection select_points(std::vector<double> const& x, double begin, double end) {
  auto const last_below = [&](double limit) {
    return std::find_if(x.rbegin(), x.rend(), [&](double value) { return value < limit; }).base() - x.begin() - 1;
  };
  Index const first = std::max<Index>(last_below(begin), 0);
  return {first, last_below(end) - first + 1,
          std::count_if(x.begin(), x.end(), [&](double value) { return begin <= value && value <= end; })};
}

}  // namespace

Spectrum prepare(Setup const& setup, RunBlock const& run, std::span<RunData const* const> data) {
  RunData const& first = *data.front();
  Spectrum spectrum = run.type == FitType::xy          ? xy_data(run, first)
                      : run.type == FitType::beta_nmr  ? helicity_difference(run, data)
                      : run.type == FitType::asymmetry ? asymmetry(run, {run, data, 0}, {run, data, 1})
                                                       : histogram(setup, run, {run, data, 0});
  if (spectrum.y.empty())
    throw at_line(run.line(), fmt::format("no point is left at a packing of {}", run.packing.value_or(1)));
  if (first.field) spectrum.constants["B"] = *first.field;
  if (first.energy) spectrum.constants["En"] = *first.energy;
  for (std::size_t k = 0; k < first.temperatures.size(); ++k)
    spectrum.constants[fmt::format("T{}", k)] = first.temperatures[k];
  return spectrum;
}

Selection select(Spectrum const& spectrum, Range const& range) {
  auto const time_of = [&](Bound const& bound) {
    if (bound.from == Bound::From::zero) return bound.offset;
    if (!spectrum.x.empty()) throw at_line(range.line, "x-y data have no good bins; give the range in numbers");
    double const good = bound.from == Bound::From::first_good_bin ? spectrum.first_good : spectrum.last_good;
    return (good + bound.offset) * spectrum.raw_step;
  };
  double const begin = time_of(range.begin);
  double const end = time_of(range.end);
  auto const last_bin = static_cast<double>(spectrum.y.size() - 1);
  Selection selection;
  if (spectrum.x.empty()) {
    double const first = std::max(0.0, std::ceil((begin - spectrum.first_time) / spectrum.step));
    double const last = std::min(last_bin, std::floor((end - spectrum.first_time) / spectrum.step));
    if (first <= last) selection = {static_cast<Index>(first), static_cast<Index>(last - first) + 1};
    selection.counted = selection.count;
    selection.follows_first_good = selection.first == 0 || range.begin.from == Bound::From::first_good_bin;
  } else {
    selection = select_points(spectrum.x, begin, end);
  }
  if (selection.count > 0 && selection.counted > 0) return selection;
  throw at_line(range.line,
                fmt::format("the fit range {:g} to {:g} selects no point; the data run from {:g} to {:g}", begin, end,
                            spectrum.x.empty() ? spectrum.first_time : spectrum.x.front(),
                            spectrum.x.empty() ? spectrum.first_time + last_bin * spectrum.step : spectrum.x.back()));
}

}  // namespace granary::musr
