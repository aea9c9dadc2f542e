#include "core/amplitude/detail/projections.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/amplitude/detail/check.hpp"

namespace granary::amplitude::detail {
namespace {

std::vector<Particles> systems_of(Reaction const& reaction) {
  int const first = reaction.has_beam ? 1 : 0;
  int const end = static_cast<int>(reaction.particles.size());
  std::vector<Particles> systems;
  for (int i = first; i < end; ++i)
    for (int j = i + 1; j < end; ++j) systems.push_back(1U << i | 1U << j);
  if (end - first > 3) systems.push_back((1U << end) - (2U << first));
  return systems;
}

std::string title_of(Reaction const& reaction, Particles which) {
  auto const& all = reaction.particles;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < all.size(); ++i)
    if ((which >> i & 1) != 0)
      names.push_back(std::count(all.begin(), all.end(), all[i]) > 1 ? fmt::format("{}[{}]", all[i], i) : all[i]);
  return fmt::format("{}: mass of {}", reaction.name, fmt::join(names, " "));
}

/// Wide enough for all the events, and for a mass that never changes.
Range range_of(Likelihood& likelihood, Channel const& channel, Particles which) {
  std::array ends{-HUGE_VAL, -HUGE_VAL};
  for (Role const role : {data, background, accepted}) {
    Range const range = mass_range(likelihood.device, channel.samples[role], which);
    ends = {std::max(ends[0], -range.low), std::max(ends[1], range.high)};
  }
  likelihood.ranks.max(ends);
  return {-ends[0] - 1e-4, ends[1] + 1e-4};
}

Projection project(Likelihood& likelihood, Channel const& channel, double const* intensities, Particles which) {
  Range const range = range_of(likelihood, channel, which);
  int const bins = static_cast<int>(std::clamp(std::sqrt(channel.samples[data].total), 10.0, 100.0));
  std::array<std::vector<double>, 3> sums;
  for (Role const role : {data, background, accepted}) {
    sums[role] = mass_histogram(likelihood.device, channel.samples[role], role == accepted ? intensities : nullptr,
                                which, range, bins);
    likelihood.ranks.sum(sums[role]);
  }
  Projection projection{title_of(*channel.plan.reaction, which), {range.low}};
  for (int i = 0; i < bins; ++i) {
    projection.edges.push_back(std::lerp(range.low, range.high, (i + 1.0) / bins));
    projection.data.push_back(sums[data][i]);
    projection.data_error.push_back(std::sqrt(sums[data][bins + i]));
    projection.fit.push_back(sums[accepted][i] / channel.generated_events() + sums[background][i]);
    if (channel.samples[background].total > 0) projection.background.push_back(sums[background][i]);
  }
  return projection;
}

}  // namespace

Masses masses_of(Likelihood& likelihood) {
  std::array ends{-HUGE_VAL, -HUGE_VAL};
  for (Channel const& channel : likelihood.channels) {
    Reaction const& reaction = *channel.plan.reaction;
    bool const has_recoil = reaction.has_beam && reaction.particles.size() > 2;
    Particles const system = (1U << reaction.particles.size()) - (has_recoil ? 4 : 1);
    Range const range = mass_range(likelihood.device, channel.samples[data], system);
    ends = {std::max(ends[0], -range.low), std::max(ends[1], range.high)};
  }
  likelihood.ranks.max(ends);
  return {-ends[0], ends[1]};
}

std::vector<Projection> project(Likelihood& likelihood, std::span<double const> values) {
  std::vector<Projection> projections;
  for (Channel const& channel : likelihood.channels) {
    if (channel.samples[accepted].total == 0) continue;
    auto const intensities = intensities_of(likelihood.device, channel.plan, channel.samples[accepted], values);
    for (Particles const which : systems_of(*channel.plan.reaction))
      projections.push_back(project(likelihood, channel, intensities.get(), which));
  }
  return projections;
}

}  // namespace granary::amplitude::detail
