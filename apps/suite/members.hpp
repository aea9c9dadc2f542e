// What the commands that run many kernels share.
#pragma once

#include "apps/job/kernel.hpp"

namespace granary::app {

/// The flag --only, which takes the names of kernels.
Flag only_flag(Flag::Words& names);

/// Those that are named or, if none is, that suit the job's ranks. `all` is told of any that this build lacks.
std::vector<std::unique_ptr<Kernel>> suite_kernels(Job const& job, Flag::Words const& only, Outcome& all);

/// Whether a rate of this name is that of a link, and so may differ among sound ranks.
bool is_link_rate(std::string const& name);

/// The kernels that each rank runs alone, so that their rates tell a slow rank.
std::vector<std::string> kernels_on_each_rank();

/// Puts a kernel into the answer's `skipped`, with a warning.
void note_skipped(Outcome& all, std::string const& name, std::string const& why);

/// Collective. Runs `work`, and says whether it ended. If not, the answer has the reason under `skipped` or `failed`.
bool attempt(Job const& job, std::string const& name, Outcome& all, std::function<void()> const& work);

}  // namespace granary::app
