#include "core/amplitude/detail/yields.hpp"

namespace granary::amplitude::detail {
namespace {

/// A value with its gradient, and the part of that which does not pass through the shapes.
struct Differentiated {
  double value = 0;
  std::vector<double> whole, direct;

  void add(double factor, Differentiated const& other) {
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

Estimate estimate_of(Differentiated const& quantity, minimize::Result const& result) {
  return {quantity.value, error_of(quantity.whole, result), error_of(quantity.direct, result)};
}

/// By the quotient rule.
Differentiated fraction_of(Differentiated const& part, Differentiated const& total) {
  Differentiated fraction;
  fraction.add(1 / total.value, part);
  fraction.add(-part.value / total.value / total.value, total);
  fraction.value = part.value / total.value;
  return fraction;
}

/// The total, and then each amplitude of each reaction.
std::vector<Differentiated> intensities(Likelihood& likelihood, Role role, std::span<double const> values) {
  std::vector<Differentiated> all(1);
  for (Channel& channel : likelihood.channels) {
    auto const& integration = likelihood.integration(channel, role, values, true);
    auto const of = [&](Sums const& sums, int place) {
      Sloped const yield = yield_of(channel.plan, sums, integration.matrix, values);
      Differentiated quantity{yield.value, yield.gradient, yield.gradient};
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
  std::vector<Yield> yields{{"total"}};
  for (auto const& reaction : likelihood.model.reactions)
    for (auto const& amplitude : reaction.amplitudes) yields.push_back({reaction.name_of(amplitude)});
  for (std::size_t k = 0; k < yields.size(); ++k)
    yields[k] = {yields[k].name, estimate_of(corrected[k], result), estimate_of(detected[k], result),
                 estimate_of(fraction_of(corrected[k], corrected.front()), result)};
  return yields;
}

// A sum has each name once, so the members of a wave never interfere, and their intensities add.
std::vector<WaveYield> wave_yields_of(Likelihood& likelihood, minimize::Result const& result) {
  auto const corrected = intensities(likelihood, generated, result.values);
  auto const waves = waves_of(likelihood.model);
  std::vector<WaveYield> yields;
  for (auto const& [name, members] : waves) {
    Differentiated sum;
    for (int const member : members) sum.add(1, corrected[1 + member]);
    yields.push_back({name, estimate_of(sum, result), estimate_of(fraction_of(sum, corrected.front()), result)});
  }
  return yields;
}

}  // namespace granary::amplitude::detail
