#pragma once

#include <string>
#include <vector>

namespace granary::app {

/// Runs granary-from-root, from beside this program or else from the PATH, and waits. Returns why it failed; empty if
/// it did not.
std::string run_converter(std::vector<std::string> const& root_files);

}  // namespace granary::app
