#pragma once

#include "apps/cli/command.hpp"

namespace granary::app {

/// In roff.
std::string manual_page(Commands const& commands);
std::string bash_completion(Commands const& commands);

}  // namespace granary::app
