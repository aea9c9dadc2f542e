#include "core/amplitude/detail/yields.hpp"

namespace granary::amplitude::detail {
namespace {

/// A value with its gradient, and the part of that which does not pass through the shapes.
struct Quantity {
  double value = 0;
  std::vector<double> whole, direct;

  void add(double factor, Quantity const& other) {
    value += factor * other.value;
    whole.resize(other.whole.size());
    direct.resize(other.whole.size());
    for (std::size_t i = 0; i < whole.size(); ++i) {
      whole[i] += factor * other.whole[i];
      direct[i] += factor * other.direct[i];
    }
  }
};

double error_of(std::span<double const> gradient, minimize::Result const& result) {
  double variance = 0;
  for (std::size_t i = 0; i < gradient.size(); ++i)
    for (std::size_t j = 0; j < gradient.size() && gradient[i] != 0; ++j)
      variance += gradient[i] * result.covariance[i * gradient.size() + j] * gradient[j];
  return result.converged ? std::sqrt(std::abs(variance)) : std::nan("");
}

/// The total, and then each amplitude of each reaction.
std::vector<Quantity> intensities(Likelihood& likelihood, Role role, std::span<double const> values) {
  std::vector<Quantity> all(1);
  for (Channel& channel : likelihood.channels) {
    auto const& integration = likelihood.integration(channel, role, values, true);
    auto const of = [&](Sums const& sums, int place) {
      Sloped const yield = yield_of(channel.plan, sums, integration.matrix, values);
      Quantity quantity{yield.value, yield.gradient, yield.gradient};
      for (auto const& [parameter, slope] : integration.slopes[place]) quantity.whole[parameter] += slope;
      return quantity;
    };
    all.front().add(1, of(channel.plan.sums, 0));
    for (int a = 0; a < std::ssize(channel.plan.waves); ++a) all.push_back(of({{a}}, 1 + a));
  }
  return all;
}

}  // namespace

std::vector<Yield> yields_of(Likelihood& likelihood, minimize::Result const& result) {
  auto const corrected = intensities(likelihood, generated, result.values);
  auto const detected = intensities(likelihood, accepted, result.values);
  auto const estimate = [&](Quantity const& quantity) {
    return Estimate{quantity.value, error_of(quantity.whole, result), error_of(quantity.direct, result)};
  };
  std::vector<Yield> yields{{"total"}};
  for (auto const& reaction : likelihood.model.reactions)
    for (auto const& amplitude : reaction.amplitudes) yields.push_back({reaction.name_of(amplitude)});
  double const total = corrected.front().value;
  for (std::size_t k = 0; k < yields.size(); ++k) {
    Quantity fraction;  // by the quotient rule
    fraction.add(1 / total, corrected[k]);
    fraction.add(-corrected[k].value / total / total, corrected.front());
    fraction.value = corrected[k].value / total;
    yields[k] = {yields[k].name, estimate(corrected[k]), estimate(detected[k]), estimate(fraction)};
  }
  return yields;
}

}  // namespace granary::amplitude::detail
