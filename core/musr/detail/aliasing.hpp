#pragma once

#include "core/fit/host/problem.hpp"

namespace granary::musr {

/// Whether the model of a set of equal bins turns more often than they can follow, which is once in each. A frequency
/// above that limit fits exactly as well as one below it.
bool is_aliased(fit::Curves const& curves, std::size_t set, std::vector<double> const& bin_centres);

}  // namespace granary::musr
