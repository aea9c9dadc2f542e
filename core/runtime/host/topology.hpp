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
double host_memory_bytes();
/// The numbers of the NUMA nodes that a mask touches.
std::vector<int> numa_nodes(std::vector<int> const& mask);
/// The processors nearest to a PCI device, as Linux lists them; empty if it does not.
std::string processors_near(std::string bus_id);
/// As in "0-3,8".
std::string mask_text(std::vector<int> const& mask);
std::vector<int> mask_from(std::string const& text);

}  // namespace granary::runtime
