#include "core/amplitude/detail/check.hpp"

#include <algorithm>

namespace granary::amplitude::detail {
namespace {

/// The boosts and narrow resonances of real models lose up to six digits.
constexpr double intensity_tolerance = 1e-8;
constexpr Index checked_events = 32;

/// I of one event, and what it would be if all amplitudes were in phase.
Total intensity_by_definition(Plan const& plan, std::span<double const> p4, std::span<double const> values) {
  Total intensity;
  for (auto const& sum : plan.sums) {
    std::complex<double> total;
    double size = 0;
    for (int const a : sum) {
      auto const& wave = plan.waves[a];
      for (Ordering const ordering : wave.orderings) {
        auto term = wave.coefficient(values) / std::sqrt(wave.orderings.size());
        for (int const factor : wave.factors) term *= value_of(plan.shapes[factor], p4, ordering, values);
        total += term;
        size += std::abs(term);
      }
    }
    intensity.sum += std::norm(total);
    intensity.size += size * size;
  }
  return intensity;
}

/// Over a rank's last events, relative to the largest of them.
double error_on_host(Device& device, Plan const& plan, Sample const& sample, double const* intensities,
                     std::span<double const> values) {
  Index const count = std::min(checked_events, sample.count);
  Index const first = sample.count - count;
  Index const width = 4 * sample.particles;
  auto const p4 = copy_to_host(device, sample.p4.get() + first * width, count * width);
  auto const found = copy_to_host(device, intensities + first, count);
  double error = 0;
  double size = std::numeric_limits<double>::min();
  for (Index e = 0; e < count; ++e) {
    Total const expected = intensity_by_definition(plan, std::span(p4).subspan(e * width, width), values);
    error += std::abs(found[e] - expected.sum);
    size = std::max(size, expected.size);
  }
  return std::isfinite(error) ? error / size : HUGE_VAL;
}

}  // namespace

std::shared_ptr<double const> intensities_of(Device& device, Plan const& plan, Sample const& sample,
                                             std::span<double const> values) {
  Program const program = intensity_program(plan);
  EventPass pass(device, program, sample);
  pass.start(values);
  pass.finish(runtime::Ranks());
  return pass.kept();
}

runtime::Check check_likelihood(Likelihood& likelihood, std::span<double const> values,
                                std::span<double const> by_reaction) {
  runtime::Check worst{0, intensity_tolerance};
  auto claimed = by_reaction.begin();
  for (Channel const& channel : likelihood.channels) {
    std::array<double, 3> sums{};
    std::array<double, 3> sizes{};
    double events = 0;
    for (Role const role : {data, background, accepted}) {
      Sample const& sample = channel.samples[role];
      if (sample.total == 0) continue;
      auto const intensities = intensities_of(likelihood.device, channel.plan, sample, values);
      Total const total = weighted_sum(likelihood.device, sample, intensities.get(), role != accepted);
      sums[role] = total.sum / (role == accepted ? channel.generated_events() : 1);
      sizes[role] = total.size / (role == accepted ? channel.generated_events() : 1);
      events += static_cast<double>(sample.total);
      double const error = error_on_host(likelihood.device, channel.plan, sample, intensities.get(), values);
      worst = worse(worst, {likelihood.ranks.max(error), intensity_tolerance});
    }
    likelihood.ranks.sum(sums);
    likelihood.ranks.sum(sizes);
    if (auto const& given = channel.plan.reaction->integrals)
      sums[accepted] = sizes[accepted] = yield_of(channel.plan, channel.plan.sums, given->accepted, values).value;
    double const expected = channel.neg2lnL(sums[data] - sums[background], sums[accepted]);
    double const size = 2 * (sizes[data] + sizes[background] + sizes[accepted] + channel.signal()) + std::abs(expected);
    // A sum may lose an ulp for each term, and amplitudes that cancel lose some more.
    worst =
        worse(worst, {std::abs(*claimed++ - expected) / size, (1e5 + events) * std::numeric_limits<double>::epsilon()});
  }
  return worst;
}

}  // namespace granary::amplitude::detail
