// What to call the machines of several result files.
#pragma once

#include <granary/io.hpp>

namespace granary::app {

/// For sentences, as in "NVIDIA H100 80GB HBM3": the devices if they tell the files apart, else the hosts or the paths.
std::vector<std::string> machine_names(std::vector<io::Results> const& files, std::vector<std::string> const& paths);

/// For the heads of columns, as in "H100". Names that would then be alike stay whole.
std::vector<std::string> short_names(std::vector<std::string> const& names);

}  // namespace granary::app
