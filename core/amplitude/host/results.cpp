#include "core/amplitude/host/results.hpp"

#include <algorithm>

namespace granary::amplitude {

std::vector<Minimum> rank_minima(std::span<Attempt const> attempts) {
  std::vector<std::pair<double, Index>> converged;
  for (Index i = 0; i < std::ssize(attempts); ++i)
    if (attempts[i].failure.empty()) converged.emplace_back(attempts[i].neg2lnL, i);
  std::sort(converged.begin(), converged.end());
  std::vector<Minimum> minima;
  for (auto const& [value, start] : converged) {
    if (minima.empty() || value > minima.back().neg2lnL + 1e-3) minima.push_back({value, {}});
    minima.back().starts.push_back(start);
  }
  for (auto& minimum : minima) std::sort(minimum.starts.begin(), minimum.starts.end());
  return minima;
}

}  // namespace granary::amplitude
