#pragma once

#include <string>
#include <vector>

namespace granary::app {

/// The text as one word for bash, on one line, in which nothing expands.
std::string shell_word(std::string const& text);
std::string shell_line(std::vector<std::string> const& words);

}  // namespace granary::app
