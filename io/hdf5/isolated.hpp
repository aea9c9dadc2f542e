#pragma once

#include <functional>
#include <string>
#include <vector>

namespace granary::io {

/// Runs `read` in a child process that may allocate `bytes` and compute for a minute, since a library that meets a
/// damaged file can crash, loop or ask for any amount of memory. Those become an InputError about `path`, and the
/// errors that `read` throws are passed on as such.
std::vector<double> read_isolated(std::string const& path, double bytes,
                                  std::function<std::vector<double>()> const& read);

/// Only for such a `read`, to catch a loop sooner: it must call this again, or end, within so much processor time.
void allow_next_step(double seconds);

}  // namespace granary::io
