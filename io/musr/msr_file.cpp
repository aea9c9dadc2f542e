// Reads a .msr file: here its FITPARAMETER, FUNCTIONS and THEORY blocks.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/fit/host/formula.hpp"
#include "core/fit/host/model.hpp"
#include "io/musr/msr_lines.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using msr::Line;

minimize::Parameter read_parameter(Line const& line, MsrFile& file) {
  auto const words = split(line.text, " \t");
  if (words.size() != 4 && words.size() != 5 && words.size() != 7)
    line.fail(
        fmt::format("found {} fields, but 'number name value step [pos_error [lower upper]]' is wanted", words.size()));
  if (parse_integer(words[0]) != std::ssize(file.setup.parameters) + 1)
    line.unexpected(words[0], fmt::format("parameter number {}", file.setup.parameters.size() + 1));
  minimize::Parameter parameter{std::string(words[1]), line.real(words[2]), line.real(words[3]) == 0};
  auto const optional = [&](std::size_t k, double otherwise) {
    return k < words.size() && lower_case(words[k]) != "none" ? line.real(words[k]) : otherwise;
  };
  optional(4, 0);
  parameter.lower = optional(5, parameter.lower);
  parameter.upper = optional(6, parameter.upper);
  if (parameter.fixed) {
    parameter.lower = std::min(parameter.lower, parameter.value);
    parameter.upper = std::max(parameter.upper, parameter.value);
  } else if (!(parameter.lower < parameter.upper)) {
    line.fail("the lower limit must be below the upper");
  } else if (parameter.value < parameter.lower || parameter.value > parameter.upper) {
    parameter.value = std::clamp(parameter.value, parameter.lower, parameter.upper);
    file.warnings.push_back(fmt::format("line {}: {} lies outside its limits, and starts at {}", line.number,
                                        parameter.name, parameter.value));
  }
  return parameter;
}

void read_parameters(msr::BlockLines const& block, MsrFile& file) {
  std::set<std::string> names;
  for (auto const& line : block) {
    if (names.size() == fit::most_parameters)
      line.fail(fmt::format("a fit may have up to {} parameters", names.size()));
    auto const parameter = read_parameter(line, file);
    if (!names.insert(parameter.name).second)
      line.fail(fmt::format("there is already a parameter {}", excerpt(parameter.name)));
    file.setup.parameters.push_back(parameter);
    file.parameter_lines.push_back(line.number);
  }
}

/// A name in a function, as a formula spells it.
std::string translated(std::string_view word, Line const& line, musr::Setup const& setup) {
  static std::map<std::string, std::string> const known{
      {"gamma_mu", "0.01355388094"}, {"b", "B"},         {"en", "En"}, {"ln", "_msr_ln"}, {"log", "_msr_log"},
      {"sqrt", "_msr_sqrt"},         {"pow", "_msr_pow"}};
  static std::set<std::string> const same{"pi",   "sin",  "cos",  "tan",   "asin",  "acos",  "atan",
                                          "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp"};
  auto name = lower_case(word);
  if (known.contains(name)) return known.at(name);
  if (same.contains(name)) return name;
  if (name.starts_with("par"))
    return fmt::format("par{}", line.integer(name.substr(3), 1, std::ssize(setup.parameters)));
  if (name.starts_with("map")) return fmt::format("map{}", line.integer(name.substr(3), 1));
  if (name.starts_with('t') && parse_integer(name.substr(1)))
    return fmt::format("T{}", line.integer(name.substr(1), 0));
  if (name.starts_with("fun")) line.fail("a function cannot use another function");
  line.unexpected(word, "parN, mapN, pi, gamma_mu, B, En, TN or a function such as cos");
}

void read_function(Line const& line, musr::Setup& setup) {
  auto const equals = line.text.find('=');
  if (equals == std::string::npos || !line.key().starts_with("fun")) line.unexpected(line.text, "funN = expression");
  Index const number = line.integer(trimmed(line.text.substr(3, equals - 3)), 1);
  std::string formula;
  for (std::string_view rest = trimmed(std::string_view(line.text).substr(equals + 1)); !rest.empty();) {
    auto const is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    auto const word =
        rest.substr(0, std::max<std::ptrdiff_t>(1, std::find_if_not(rest.begin(), rest.end(), is_word) - rest.begin()));
    formula += std::isalpha(static_cast<unsigned char>(word.front())) != 0 || word.front() == '_'
                   ? translated(word, line, setup)
                   : std::string(word);
    rest.remove_prefix(word.size());
  }
  try {
    fit::Formula const checked(formula);
  } catch (InputError const& error) {
    line.fail(error.what());
  }
  if (!setup.functions.try_emplace(number, musr::Given<std::string>{formula, line.number}).second)
    line.fail(fmt::format("line {} has already defined fun{}", setup.functions[number].line, number));
}

musr::TheoryLine read_user_function(Line const& line, musr::Setup const& setup, bool begins_summand) {
  auto const words = line.words(" \t,");
  if (words.size() < 3 || !fit::is_plain_name(words[2])) line.unexpected(line.text, "userFcn library class arguments");
  musr::TheoryLine result{&musr::user_function, {}, begins_summand, line.number, words[2]};
  for (std::size_t k = 3; k < words.size(); ++k) result.arguments.push_back(line.reference(words[k], setup));
  return result;
}

musr::TheoryLine read_theory_line(Line const& line, musr::Setup const& setup, bool begins_summand) {
  auto const key = line.key();
  if (key == "userfcn" || key == "u") return read_user_function(line, setup, begins_summand);
  auto const all = musr::theory_functions();
  auto const function = std::find_if(all.begin(), all.end(),
                                     [&](auto const& f) { return key == lower_case(f.name) || key == f.short_name; });
  if (function == all.end()) line.fail(fmt::format("'{}' is not a theory function", excerpt(line.words().front())));
  musr::TheoryLine result{&*function, {}, begins_summand, line.number};
  auto const words = line.words(" \t,");
  for (std::size_t k = 1; k < words.size(); ++k) result.arguments.push_back(line.reference(words[k], setup));
  auto const extra = std::ssize(result.arguments) - function->arguments;
  bool const is_polynomial = function->name == "polynom";
  if (extra < 0 || (!is_polynomial && extra > (function->takes_shift ? 1 : 0))) {
    std::string optional;
    if (is_polynomial) optional = " or more";
    if (function->takes_shift) optional = " and perhaps a shift";
    line.fail(fmt::format("{} takes {} argument(s){}, not {}", function->name, function->arguments, optional,
                          result.arguments.size()));
  }
  return result;
}

void read_theory(msr::BlockLines const& block, musr::Setup& setup) {
  bool begins_summand = true;
  for (auto const& line : block) {
    if (line.text != "+") setup.theory.push_back(read_theory_line(line, setup, begins_summand));
    if (line.text == "+" && (begins_summand || &line == &block.back()))
      line.fail("a + must stand between two functions");
    begins_summand = line.text == "+";
  }
}

}  // namespace

MsrFile parse_msr(std::string text) {
  if (text.size() > 16 << 20) throw InputError("a .msr file may have up to 16 MB");
  MsrFile file{std::move(text), {}, {}, {}, {}};
  auto const blocks = msr::blocks_of(file);
  for (auto const& [name, empty] : {std::pair{"FITPARAMETER", blocks.parameters.empty()},
                                    {"THEORY", blocks.theory.empty()},
                                    {"RUN", blocks.runs.empty()}})
    if (empty) throw InputError(fmt::format("the {} block is missing or empty", name));
  file.setup.title = blocks.title;
  read_parameters(blocks.parameters, file);
  for (auto const& line : blocks.functions) read_function(line, file.setup);
  read_theory(blocks.theory, file.setup);
  msr::read_runs(blocks, file.setup);
  for (auto& warning : msr::unused_line_warnings(blocks, file.setup)) file.warnings.push_back(std::move(warning));
  msr::read_commands(blocks.commands, file);
  if (file.without_effect.contains("FOURIER")) msr::read_fourier(blocks.fourier, file);
  return file;
}

}  // namespace granary::io
