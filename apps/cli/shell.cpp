#include "apps/cli/shell.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace granary::app {

std::string shell_word(std::string const& text) {
  auto const all = [&](auto const& test) { return std::all_of(text.begin(), text.end(), test); };
  auto const among = [](std::string_view set, unsigned char c) {
    return set.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && all([&](unsigned char c) { return std::isalnum(c) != 0 || among("_-+=.,/:@%", c); }))
    return text;
  // Plain quotes would do for more, but shellcheck takes these, and typeset quotes (E2 80 ..), for mistakes within
  // them.
  if (all([&](unsigned char c) { return std::iscntrl(c) == 0 && !among("'\\$`~\xE2", c); }))
    return fmt::format("'{}'", text);
  std::string word = "$'";
  for (unsigned char const c : text) {
    if (among("'\\", c)) word += '\\';
    word += std::isprint(c) != 0 ? fmt::format("{:c}", c) : fmt::format("\\x{:02x}", c);
  }
  return word + '\'';
}

std::string shell_line(std::vector<std::string> const& words) {
  std::string line;
  for (auto const& word : words) line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

}  // namespace granary::app
