#pragma once

namespace granary::fit {

enum class Statistic {
  poisson,  ///< 2 sum(mu - y + y ln(y / mu)), for counts
  chi2,     ///< sum(((y - mu) / sigma)^2)
};

}  // namespace granary::fit
