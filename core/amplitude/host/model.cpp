#include "core/amplitude/host/model.hpp"

#include "core/amplitude/detail/plan.hpp"

namespace granary::amplitude {

void require_valid(Model const& model) {
  detail::plans_of(model);
}

std::set<int> coefficient_parts(Model const& model) {
  std::set<int> parts;
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes) parts.insert({amplitude.coefficient, amplitude.coefficient + 1});
  return parts;
}

std::vector<Listed> listed_parameters(Model const& model) {
  std::vector<Listed> listed;
  auto const coefficients = coefficient_parts(model);
  for (auto const& reaction : model.reactions)
    for (auto const& amplitude : reaction.amplitudes) {
      listed.push_back({reaction.name_of(amplitude) + "_re", amplitude.coefficient});
      listed.push_back({reaction.name_of(amplitude) + "_im", amplitude.coefficient + 1});
    }
  for (int i = 0; i < std::ssize(model.parameters); ++i)
    if (!coefficients.contains(i)) listed.push_back({model.parameters[i].name, i});
  return listed;
}

}  // namespace granary::amplitude
