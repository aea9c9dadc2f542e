// Fits from random starts.
#pragma once

#include <cstdint>

#include "core/amplitude/detail/likelihood.hpp"

namespace granary::amplitude::detail {

struct ParameterRange {
  int parameter;
  double low, high;
};

/// Each free coefficient alone would give a uniform part, up to a half, of its reaction's signal. It depends on nothing
/// but the seed, the start's number and each reaction's integrals.
std::vector<double> random_start(Likelihood const& likelihood, std::span<Integrals const> integrals,
                                 std::span<ParameterRange const> ranges, std::uint32_t seed, std::uint32_t start);

struct Attempt {
  double neg2lnL;
  std::string failure;  ///< empty if it converged
};

struct Minimum {
  double neg2lnL;
  std::vector<Index> starts;  ///< that found it, to within 0.001
};

/// The lowest first.
std::vector<Minimum> rank_minima(std::span<Attempt const> attempts);

}  // namespace granary::amplitude::detail
