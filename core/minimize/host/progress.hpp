#pragma once

#include <granary/minimize.hpp>

namespace granary::minimize {

/// Takes figures, as in "iteration 12, statistic 395.3, distance to the minimum 0.02", and the part that is done.
using ProgressLog = std::function<void(std::string const& figures, double done)>;

/// For `Options::progress` of one minimisation. `quantity` names the objective.
std::function<void(Progress const&)> logged_to(ProgressLog log, std::string quantity);

}  // namespace granary::minimize
