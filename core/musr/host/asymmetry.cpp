#include "core/musr/host/asymmetry.hpp"

#include <cmath>

#include "core/musr/host/run_model.hpp"

namespace granary::musr {

// A histogram's model and an asymmetry's both have the form (p A + q) / (r A + 1) in the theory A. Their values at
// A = -1, 0 and 1 give p, q and r, and with those the A that each point stands for.
bool to_asymmetry(std::string const& formula, std::function<std::vector<double>(std::string const&)> const& evaluate,
                  std::vector<double>& data, std::vector<double>& model, std::vector<double>& sigma) {
  if (!with_theory(formula, 0)) return false;
  auto const at = [&](int theory) { return evaluate(*with_theory(formula, theory)); };
  auto const below = at(-1);
  auto const middle = at(0);
  auto const above = at(1);
  for (std::size_t i = 0; i < data.size(); ++i) {
    double const q = middle[i];
    double const r = (2 * q - above[i] - below[i]) / (above[i] - below[i]);
    double const p = above[i] * (r + 1) - q;
    if (!sigma.empty()) sigma[i] *= std::abs(p - r * q) / std::pow(p - r * model[i], 2);
    data[i] = (data[i] - q) / (p - r * data[i]);
    model[i] = (model[i] - q) / (p - r * model[i]);
  }
  return true;
}

}  // namespace granary::musr
