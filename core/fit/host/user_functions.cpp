#include "core/fit/host/user_functions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <granary/error.hpp>
#include <set>

namespace granary::fit {
namespace {

std::string_view without_spaces(std::string_view text) {
  constexpr char const* spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::vector<std::string_view> pieces_between(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(separator, start);
    pieces.push_back(text.substr(start, end - start));
  }
  return pieces;
}

[[noreturn]] void refuse_definition() {
  throw InputError("a definition must look like Bell(s) = exp(-(s*x)^2/2), or like tau = 1.21");
}

}  // namespace

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_plain_name(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::all_of(text.begin(), text.end(), is_name_character);
}

std::string folded_name(std::string_view name) {
  std::string lower(name);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string UserFunction::text() const {
  return is_constant ? fmt::format("{} = {}", name, body)
                     : fmt::format("{}({}) = {}", name, fmt::join(arguments, ", "), body);
}

UserFunction const& UserFunctions::add(std::string_view definition) {
  auto const equals = definition.find('=');
  if (equals == std::string_view::npos) refuse_definition();
  auto const head = without_spaces(definition.substr(0, equals));
  auto const bracket = head.find('(');
  UserFunction made{std::string(without_spaces(head.substr(0, bracket))),
                    {},
                    bracket == std::string_view::npos,
                    std::string(without_spaces(definition.substr(equals + 1)))};
  if (!is_plain_name(made.name) || (!made.is_constant && !head.ends_with(')'))) refuse_definition();
  auto const list = made.is_constant ? "" : without_spaces(head.substr(bracket + 1, head.size() - bracket - 2));
  for (auto const piece : list.empty() ? std::vector<std::string_view>() : pieces_between(list, ',')) {
    std::string const argument(without_spaces(piece));
    if (!is_plain_name(argument)) refuse_definition();
    if (std::find(made.arguments.begin(), made.arguments.end(), argument) != made.arguments.end())
      throw InputError(fmt::format("{} has two arguments called {}", made.name, argument));
    made.arguments.push_back(argument);
  }
  if (made.is_constant && made.name == "x") throw InputError("x is the variable, and cannot be defined");
  if (functions_.size() + constants_.size() == most) throw InputError(fmt::format("there may be {} definitions", most));
  auto const [place, is_new] =
      made.is_constant ? constants_.try_emplace(made.name, made) : functions_.try_emplace(folded_name(made.name), made);
  if (!is_new) throw InputError(made.name + " is defined twice");
  return place->second;
}

UserFunction const* UserFunctions::function(std::string_view name) const {
  auto const found = functions_.find(folded_name(name));
  return found != functions_.end() ? &found->second : nullptr;
}

UserFunction const* UserFunctions::constant(std::string const& name) const {
  auto const found = constants_.find(name);
  return found != constants_.end() ? &found->second : nullptr;
}

std::string UserFunctions::appended_to(std::string formula) const {
  FormulaParts const parts(formula);
  auto const own = parts.definitions;
  auto const expression_first = static_cast<std::size_t>(parts.expression.data() - formula.data());
  std::size_t const expression_end = expression_first + parts.expression.size();
  std::set<UserFunction const*> added;
  // What is appended is searched in its turn.
  for (std::size_t first = 0, end = 0; first < formula.size(); first = std::max(end, first + 1)) {
    for (end = first; end < formula.size() && is_name_character(formula[end]);) ++end;
    std::string const name = formula.substr(first, end - first);
    auto const next = formula.find_first_not_of(" \t\r\n", end);
    bool const is_call = next != std::string::npos && (formula[next] == '(' || formula[next] == '[');
    if (!is_call && first >= expression_first && first < expression_end) continue;
    auto const* const wanted = is_call ? function(name) : constant(name);
    if (wanted != nullptr && (is_call ? own.function(name) : own.constant(name)) == nullptr &&
        added.insert(wanted).second)
      formula += "; " + wanted->text();
  }
  return formula;
}

std::string UserFunctions::trial_call(UserFunction const& function) const {
  return appended_to(fmt::format("{}({})", function.name, fmt::join(std::vector(function.arguments.size(), 1), ", ")));
}

FormulaParts::FormulaParts(std::string_view text) : expression(text) {
  if (text.find(';') == std::string_view::npos) return;
  int expressions = 0;
  for (auto const piece : pieces_between(text, ';')) {
    if (piece.find('=') != std::string_view::npos) {
      definitions.add(piece);
    } else if (!without_spaces(piece).empty()) {
      expression = piece;
      ++expressions;
    }
  }
  if (expressions != 1)
    throw InputError(
        "semicolons set definitions apart from a formula, as in a*Bell(s); Bell(s) = exp(-(s*x)^2/2). "
        "Between arguments, write commas.");
}

}  // namespace granary::fit
