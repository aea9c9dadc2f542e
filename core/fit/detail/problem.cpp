#include "core/fit/detail/problem.hpp"

#include <fmt/format.h>

#include <cmath>

namespace granary::fit {
namespace {

/// The formula, with each set's values of its names.
class Model {
 public:
  Model(Problem const& problem, std::span<double const> values)
      : problem_(problem),
        formula_(problem.formula),
        map_(formula_, renames(problem), problem.parameters),
        values_(values) {}

  [[nodiscard]] std::vector<double> curve(std::size_t set) const {
    return formula_.evaluate(problem_.sets[set].x, map_.values_in(set, values_));
  }

 private:
  static std::vector<detail::Renames> renames(Problem const& problem) {
    std::vector<detail::Renames> all(problem.sets.size());
    for (std::size_t set = 0; set < all.size(); ++set) all[set] = problem.sets[set].parameters;
    return all;
  }

  Problem const& problem_;
  detail::Formula formula_;
  detail::ParameterMap map_;
  std::span<double const> values_;
};

}  // namespace

Index Problem::bins() const {
  Index count = 0;
  for (auto const& set : sets) count += std::ssize(set.x);
  return count;
}

std::vector<double> model_curve(Problem const& problem, std::size_t set, std::span<double const> values) {
  return Model(problem, values).curve(set);
}

void require_defined(Problem const& problem) {
  std::vector<double> start(problem.parameters.size());
  for (std::size_t i = 0; i < start.size(); ++i) start[i] = problem.parameters[i].value;
  Model const model(problem, start);
  for (std::size_t set = 0; set < problem.sets.size(); ++set) {
    auto const& data = problem.sets[set];
    auto const curve = model.curve(set);
    for (std::size_t i = 0; i < curve.size(); ++i) {
      bool const impossible = problem.statistic == Statistic::poisson && curve[i] < (data.y[i] > 0 ? 1e-290 : 0);
      if (std::isfinite(curve[i]) && !impossible) continue;
      throw InputError(
          fmt::format("at the starting values the formula gives {:g} at x = {:g}, where y is {:g}; it must be "
                      "{}. Try other starting values.",
                      curve[i], data.x[i], data.y[i], impossible ? "positive for counts" : "finite"));
    }
  }
}

runtime::Check check_statistic(Problem const& problem, std::span<double const> values, double statistic) {
  // The two evaluations round differently. This much of the size of each model value, of the curve as a whole where
  // terms cancel, allows for the 10^5 radians that a fast oscillation can reach.
  constexpr double model_rounding = 1e-10;
  Model const model(problem, values);
  long double reference = 0;
  double variance = 0;  // of the statistic under such rounding, taken as independent from point to point
  double floor = 0;
  for (std::size_t set = 0; set < problem.sets.size(); ++set) {
    auto const& data = problem.sets[set];
    auto const curve = model.curve(set);
    for (std::size_t i = 0; i < curve.size(); ++i) {
      double const mu = curve[i];
      double const y = data.y[i];
      double const sigma = problem.statistic == Statistic::poisson ? std::sqrt(std::max(mu, 1.0))
                           : data.sigma.empty()                    ? 1
                                                                   : data.sigma[i];
      double const pull = (mu - y) / sigma;
      double const blur = model_rounding * (std::abs(mu) + std::abs(y)) / sigma;
      reference +=
          problem.statistic == Statistic::chi2 ? pull * pull : 2 * (mu - y + (y > 0 ? y * std::log(y / mu) : 0));
      variance += 4 * pull * pull * blur * blur;
      floor += problem.statistic == Statistic::chi2 ? blur * blur : 1e-15 * y;
    }
  }
  double const allowed = std::sqrt(variance) + floor + model_rounding * std::abs(static_cast<double>(reference));
  double const size = std::abs(static_cast<double>(reference)) + allowed;
  if (size == 0) return {std::abs(statistic), 0};
  return {static_cast<double>(std::abs(statistic - reference)) / size, std::isfinite(size) ? allowed / size : 0};
}

}  // namespace granary::fit
