// The host's processors and caches, through hwloc. A mask lists processors by their operating-system numbers.
#pragma once

#include <string>
#include <vector>

namespace granary::runtime {

std::string processor_name();
std::string host_name();
std::vector<int> this_thread_mask();
/// The cores that this job may use on this host, whatever the launcher bound this process to.
int usable_cores();
int cores_in(std::vector<int> const& mask);
/// The total of the last-level caches that the masks touch.
double cache_bytes(std::vector<std::vector<int>> const& masks);
/// As in "0-3,8".
std::string mask_text(std::vector<int> const& mask);

}  // namespace granary::runtime
