#include "core/fit/host/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/runtime/host/host_threads.hpp"

namespace granary::fit {
namespace {

// The two evaluations round differently. This much of the size of each model value, of the curve as a whole where
// terms cancel, allows for the 10^5 radians that a fast oscillation can reach.
constexpr double model_rounding = 1e-10;
// Where the formula's own rounding is more, this multiple of it counts, since the points add up in quadrature.
constexpr double rounding_margin = 3;

struct Tally {
  long double statistic = 0;
  double variance = 0;  ///< of the statistic under such rounding, taken as independent from point to point
  double floor = 0;
  Index skipped_bins = 0;
  double skipped_cost = 0;

  /// `rounding` is that of the curve, or empty.
  void add(Model const& model, DataSet const& data, std::span<double const> curve, std::span<double const> rounding) {
    bool const poisson = model.statistic == Statistic::poisson;
    for (std::size_t i = 0; i < curve.size(); ++i) {
      double const mu = curve[i];
      double const y = data.y[i];
      if (model.skips_nonpositive && mu <= least_mean) {
        ++skipped_bins;
        skipped_cost += skipped_count_cost * y;
        continue;
      }
      double const sigma = poisson ? std::sqrt(std::max(mu, 1.0)) : data.sigma.empty() ? 1 : data.sigma[i];
      double const pull = (mu - y) / sigma;
      // Where a count has a mean below 1, the statistic is steeper than the pull says.
      double const scale = poisson && y > 0 && mu < 1 ? mu : sigma;
      double const own_blur = rounding.empty() ? 0 : rounding_margin * rounding[i] / scale;
      double const blur = std::max(model_rounding * (std::abs(mu) + std::abs(y)) / sigma, own_blur);
      statistic += poisson ? 2 * (mu - y + (y > 0 ? y * std::log(y / mu) : 0)) : pull * pull;
      variance += 4 * pull * pull * blur * blur;
      floor += poisson ? 1e-15 * y + own_blur * own_blur : blur * blur;
    }
  }
};

DataSet piece_of(DataSet const& set, std::size_t piece, std::size_t pieces) {
  auto const part = [&](std::vector<double> const& all) {
    return std::vector(all.begin() + all.size() * piece / pieces, all.begin() + all.size() * (piece + 1) / pieces);
  };
  DataSet some{part(set.x), part(set.y), part(set.sigma), {}};
  for (auto const& [name, values] : set.variables) some.variables[name] = part(values);
  return some;
}

Recomputed recompute(Problem const& problem, std::span<double const> values, double statistic, bool follows_rounding) {
  Curves const curves(problem, values);
  // Few large sets are cut into pieces, so that the threads can share them.
  std::size_t const sets = problem.sets.size();
  std::size_t const pieces = std::max<std::size_t>(1, std::min<std::size_t>(16, problem.bins() >> 16) / sets);
  std::vector<Tally> tallies(sets * pieces);
  runtime::on_host_threads(tallies.size(), [&](std::size_t item) {
    std::size_t const set = item / pieces;
    DataSet const piece = pieces > 1 ? piece_of(problem.sets[set], item % pieces, pieces) : DataSet();
    auto const& data = pieces > 1 ? piece : problem.sets[set];
    Tally own;
    own.add(curves.model(set), data, curves.at(set, data.x, data.variables),
            follows_rounding ? curves.rounding(set, data.x, data.variables) : std::vector<double>());
    tallies[item] = own;
  });
  Tally all;
  for (auto const& constraint : curves.map().constraints()) all.statistic += std::pow(constraint.pull(values), 2);
  for (auto const& tally : tallies)
    all = {all.statistic + tally.statistic + tally.skipped_cost, all.variance + tally.variance, all.floor + tally.floor,
           all.skipped_bins + tally.skipped_bins, all.skipped_cost + tally.skipped_cost};
  double const reference = std::abs(static_cast<double>(all.statistic));
  double const allowed = std::sqrt(all.variance) + all.floor + model_rounding * reference;
  double const size = reference + allowed;
  if (size == 0) return {{std::abs(statistic), 0}, 0, 0, all.skipped_bins};
  return {{static_cast<double>(std::abs(statistic - all.statistic)) / size, std::isfinite(size) ? allowed / size : 0},
          static_cast<double>(all.statistic),
          allowed,
          all.skipped_bins,
          all.skipped_cost};
}

}  // namespace

Index Problem::bins() const {
  Index count = 0;
  for (auto const& set : sets) count += set.points();
  return count;
}

Errors Problem::errors() const {
  if (sets.front().model) return Errors::hessian;
  return usual_errors(statistic, std::any_of(sets.begin(), sets.end(), [](auto& set) { return !set.sigma.empty(); }));
}

ParameterMap Problem::map() const {
  std::vector<Naming> namings;
  namings.reserve(sets.size());
  for (auto const& set : sets) {
    namings.push_back({set.model.value_or(Model{formula, statistic}), set.parameters, set.constants});
    namings.back().model.form = {names_of_variables(set.variables), refinement};
  }
  return {namings, parameters, constraints};
}

std::vector<double> Problem::start() const {
  std::vector<double> values(parameters.size());
  std::transform(parameters.begin(), parameters.end(), values.begin(), [](auto const& p) { return p.value; });
  return values;
}

std::vector<double> Curves::of_other_formula(std::size_t set, std::string const& text) const {
  auto const& own = map_.part_of(set).formula;
  auto const& names = own.parameters();
  auto const own_values = map_.values_in(set, values_);
  Formula const other(text, own.form());
  std::vector<double> values;
  for (auto const& name : other.parameters())
    values.push_back(own_values.at(std::find(names.begin(), names.end(), name) - names.begin()));
  return other.evaluate(sets_[set].x, values, sets_[set].variables);
}

void require_defined(Problem const& problem) {
  auto const start = problem.start();
  Curves const curves(problem, start);
  for (std::size_t set = 0; set < problem.sets.size(); ++set) {
    auto const& data = problem.sets[set];
    auto const curve = curves.at(set);
    bool const positive = curves.model(set).statistic == Statistic::poisson && !curves.model(set).skips_nonpositive;
    for (std::size_t i = 0; i < curve.size(); ++i) {
      bool const impossible = positive && curve[i] < (data.y[i] > 0 ? least_mean : 0);
      if (std::isfinite(curve[i]) && !impossible) continue;
      throw InputError(
          fmt::format("at the starting values the {} gives {:g} at x = {:g}, where y is {:g}; it must be {}. Try other "
                      "starting values.",
                      data.model ? fmt::format("model of RUN block {}", set + 1) : "formula", curve[i], data.x[i],
                      data.y[i], impossible ? "positive for counts" : "finite"));
    }
  }
}

std::optional<std::string> minos_warning(Problem const& problem, minimize::Result const& best,
                                         std::vector<minimize::Interval> const& intervals) {
  std::vector<std::string> failed;
  for (std::size_t i = 0; i < intervals.size(); ++i)
    if (std::isnan(intervals[i].lower + intervals[i].upper) && !std::isnan(best.errors[i]))
      failed.push_back(problem.parameters[i].name);
  if (failed.empty()) return std::nullopt;
  return fmt::format(
      "MINOS found no interval for {}: the statistic does not rise by 1, or has a lower minimum nearby. The parabolic "
      "error stands in, and may be far too small",
      fmt::join(failed, ", "));
}

double host_statistic(Problem const& problem, std::span<double const> values) {
  return recompute(problem, values, 0, false).statistic;
}

// Following the rounding takes several evaluations and can only allow more, so a large fit first tries without.
Recomputed check_statistic(Problem const& problem, std::span<double const> values, double statistic) {
  if (problem.bins() > 4000)
    if (auto const plain = recompute(problem, values, statistic, false); plain.check.passed()) return plain;
  return recompute(problem, values, statistic, true);
}

}  // namespace granary::fit
