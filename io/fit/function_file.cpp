#include "io/fit/function_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <granary/error.hpp>

#include "core/fit/host/formula.hpp"
#include "io/text/about.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

template <class Work>
void about_line(Index line, Work const& work) {
  about(fmt::format("line {}", line), work);
}

/// Each with its first line. What comes before the first is a title.
std::vector<std::pair<Index, std::string>> definitions_in(std::string_view text) {
  std::vector<std::pair<Index, std::string>> definitions;
  for (Lines lines(text); auto const line = lines.next();) {
    auto const plain = with_plain_spaces(line->substr(0, line->find('#')));
    for (auto const piece : split(plain, ";")) {
      if (piece.find('=') != std::string_view::npos) {
        definitions.emplace_back(lines.number(), piece);
      } else if (!definitions.empty()) {
        definitions.back().second.append(" ").append(piece);
      }
    }
  }
  return definitions;
}

}  // namespace

fit::UserFunctions parse_functions(std::string_view text) {
  if (text.size() > 1 << 20) throw InputError("a file of functions may have up to 1 MB");
  fit::UserFunctions functions;
  std::vector<std::pair<Index, fit::UserFunction const*>> defined;
  for (auto const& definition : definitions_in(text))
    about_line(definition.first, [&] { defined.emplace_back(definition.first, &functions.add(definition.second)); });
  if (defined.empty()) throw InputError("it has no definition, such as Bell(s) = exp(-(s*x)^2/2)");
  for (auto const& [line, function] : defined) {
    if (function->is_constant) continue;
    about_line(line, [&, function = function] { fit::Formula const checked(functions.trial_call(*function)); });
  }
  return functions;
}

fit::UserFunctions read_functions(std::string const& path) {
  auto const text = read_text(path);
  return about(path, [&] { return parse_functions(text); });
}

}  // namespace granary::io
