// What the commands that run many kernels share.
#pragma once

#include "apps/computation.hpp"

namespace granary::app {

/// The flag --only, which takes the names of kernels.
Flag only_flag(Flag::Words& names);

/// Those that are named or, if none is, that suit the job's ranks. `all` is told of any that this build lacks.
std::vector<std::unique_ptr<Kernel>> suite_kernels(Job const& job, Flag::Words const& only, Outcome& all);

/// Puts a kernel into the answer's `skipped`, with a warning.
void note_skipped(Outcome& all, std::string const& name, std::string const& why);

/// Collective. Runs `work`, and says whether it ended. If not, the answer has the reason under `skipped` or `failed`.
bool attempt(Job const& job, std::string const& name, Outcome& all, std::function<void()> const& work);

}  // namespace granary::app
