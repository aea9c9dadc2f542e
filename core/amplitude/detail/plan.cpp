#include "core/amplitude/detail/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace granary::amplitude::detail {
namespace {

// Programs grow with the square of the factors, and matrices with that of the parameters and amplitudes.
constexpr std::size_t most_factors = 32;
constexpr std::size_t most_amplitudes = 5000;
constexpr std::size_t most_parameters = 4000;
constexpr std::size_t most_terms = 200'000;

void require_at_most(std::size_t count, std::size_t most, std::string const& owner, char const* what) {
  if (count > most) throw InputError(fmt::format("{} has {} {}, but at most {} are allowed", owner, count, what, most));
}

Value resolved(Model const& model, Value value) {
  if (value.parameter >= std::ssize(model.parameters))
    throw InputError(fmt::format("the model has no parameter {}", value.parameter));
  if (value.parameter < 0 || !model.parameters[value.parameter].fixed) return value;
  return {model.parameters[value.parameter].value};
}

Ordering swapped(Ordering ordering, int i, int j) {
  Ordering const change = ((ordering >> 4 * i) ^ (ordering >> 4 * j)) & 15;
  return ordering ^ (change << 4 * i) ^ (change << 4 * j);
}

/// As in AmpTools: no swap or a single one for each name, in all combinations.
std::vector<Ordering> identical_orderings(std::vector<std::string> const& particles) {
  std::vector<Ordering> orderings{natural_ordering};
  for (auto const& name : std::set(particles.begin(), particles.end())) {
    auto const before = orderings;
    for (int j = 0; j < std::ssize(particles); ++j)
      for (int i = 0; i < j; ++i)
        if (particles[i] == name && particles[j] == name)
          for (Ordering const ordering : before) orderings.push_back(swapped(ordering, i, j));
  }
  return orderings;
}

std::vector<Ordering> orderings_of(Reaction const& reaction, Amplitude const& amplitude) {
  auto const automatic = identical_orderings(reaction.particles);
  std::set all(automatic.begin(), automatic.end());
  int const count = static_cast<int>(reaction.particles.size());
  for (auto const& permutation : amplitude.permutations) {
    std::set const used(permutation.begin(), permutation.end());
    if (std::ssize(permutation) != count || std::ssize(used) != count || *used.begin() != 0 || *used.rbegin() >= count)
      throw InputError(reaction.name_of(amplitude) + " has a permutation that does not name each particle once");
    Ordering ordering = natural_ordering >> 4 * count << 4 * count;
    for (int slot = 0; slot < count; ++slot) ordering |= static_cast<Ordering>(permutation[slot]) << 4 * slot;
    all.insert(ordering);
  }
  return {all.begin(), all.end()};
}

/// Equal for factors that are.
std::string key_of(Factor const& factor) {
  std::string key = factor.type;
  for (auto const& argument : factor.arguments) {
    Value const value = argument.value.value_or(Value());
    key += fmt::format(" {} {} {} {} {}", argument.text, value.number, value.parameter, fmt::join(argument.edges, ","),
                       fmt::join(argument.contents, ","));
  }
  return key;
}

}  // namespace

bool is_floating(BoundFactor const& shape) {
  return std::any_of(shape.values.begin(), shape.values.end(), [](Value value) { return value.parameter >= 0; });
}

Plan::Plan(Model const& model, Reaction const& reaction) : reaction(&reaction) {
  std::string const owner = "reaction " + reaction.name;
  require_at_most(reaction.particles.size(), most_particles, owner, "particles");

  if (reaction.particles.empty() || reaction.amplitudes.empty())
    throw InputError(owner + " needs particles and amplitudes");
  std::map<std::string, int> known;
  std::map<std::string, int> sum_places;
  std::size_t terms = 0;
  for (auto const& amplitude : reaction.amplitudes) {
    require_at_most(amplitude.factors.size(), most_factors, reaction.name_of(amplitude), "factors");
    if (amplitude.coefficient < 0) throw InputError(reaction.name_of(amplitude) + " has no coefficient");
    Wave wave{{},
              orderings_of(reaction, amplitude),
              resolved(model, amplitude.scale),
              resolved(model, {0, amplitude.coefficient}),
              resolved(model, {0, amplitude.coefficient + 1})};
    terms += wave.orderings.size() * amplitude.factors.size();
    require_at_most(terms, most_terms, owner, "factors over all amplitudes and orderings");
    for (auto const& factor : amplitude.factors) {
      auto const [entry, is_new] = known.try_emplace(key_of(factor), shapes.size());
      if (is_new) {
        shapes.push_back(bind_factor(factor, static_cast<int>(reaction.particles.size())));
        for (Value& value : shapes.back().values) {
          value = resolved(model, value);
          if (value.parameter >= 0) shape_parameters.insert(value.parameter);
        }
      }
      wave.factors.push_back(entry->second);
      wave.floats = wave.floats || is_floating(shapes[entry->second]);
      if (wave.floats && reaction.integrals)
        throw InputError(factor.place + ": this shape floats, so its integrals cannot come from a normintfile");
    }
    auto const place = sum_places.try_emplace(amplitude.sum, sums.size()).first->second;
    sums.resize(sum_places.size());
    sums[place].push_back(static_cast<int>(waves.size()));
    waves.push_back(std::move(wave));
  }
  if (reaction.integrals && reaction.integrals->accepted.size() != waves.size() * waves.size())
    throw InputError(owner + " has integrals that are not of its amplitudes");
}

Sums Plan::sums_that(bool floats) const {
  Sums chosen = sums;
  std::erase_if(chosen, [&](auto const& sum) {
    return std::any_of(sum.begin(), sum.end(), [&](int a) { return waves[a].floats; }) != floats;
  });
  return chosen;
}

std::vector<Plan> plans_of(Model const& model) {
  require_at_most(model.parameters.size(), most_parameters, "the model", "parameters");
  std::size_t amplitudes = 0;
  for (auto const& reaction : model.reactions) amplitudes += reaction.amplitudes.size();
  require_at_most(amplitudes, most_amplitudes, "the model", "amplitudes");
  for (auto const& prior : model.priors)
    if (prior.parameter < 0 || prior.parameter >= std::ssize(model.parameters) || !(prior.sigma > 0))
      throw InputError("a prior needs one of the model's parameters and a sigma above 0");
  std::vector<Plan> plans;
  plans.reserve(model.reactions.size());
  for (auto const& reaction : model.reactions) plans.emplace_back(model, reaction);
  return plans;
}

std::vector<TurningSums> turning_sums(Model const& model) {
  // Sums that share a coefficient turn together, and one held coefficient stops them all, unless it is held at 0.
  std::map<std::string, std::vector<int>> coefficients_of;
  std::map<int, std::vector<std::string>> sums_of;
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes) {
      auto const& re = model.parameters[amplitude.coefficient];
      auto const& im = model.parameters[amplitude.coefficient + 1];
      if (re.fixed && im.fixed && re.value == 0 && im.value == 0) continue;
      auto const sum = reaction.name + "::" + amplitude.sum;
      coefficients_of[sum].push_back(amplitude.coefficient);
      sums_of[amplitude.coefficient].push_back(sum);
    }
  std::vector<TurningSums> all;
  std::set<std::string> seen;
  for (auto const& entry : coefficients_of) {
    if (!seen.insert(entry.first).second) continue;
    TurningSums group{{entry.first}, {}};
    for (std::size_t next = 0; next < group.sums.size(); ++next)
      for (int const coefficient : coefficients_of.at(group.sums[next])) {
        if (!group.coefficients.insert(coefficient).second) continue;
        for (auto const& sum : sums_of[coefficient])
          if (seen.insert(sum).second) group.sums.push_back(sum);
      }
    auto const is_held = [&](int re) { return model.parameters[re].fixed || model.parameters[re + 1].fixed; };
    if (std::none_of(group.coefficients.begin(), group.coefficients.end(), is_held)) all.push_back(std::move(group));
  }
  return all;
}

std::string sum_with_free_phase(Model const& model) {
  auto const all = turning_sums(model);
  return all.empty() ? "" : all.front().sums.front();
}

}  // namespace granary::amplitude::detail
