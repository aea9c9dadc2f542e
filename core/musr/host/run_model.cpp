#include "core/musr/host/run_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace granary::musr {
namespace {

constexpr char const* muon_lifetime = "2.1969811";  // microseconds

class Builder {
 public:
  Builder(Setup const& setup, RunBlock const& run) : setup_(setup), run_(run) {}

  [[nodiscard]] std::string formula() const {
    std::string signal = theory();
    if (run_.type == FitType::histogram)
      return fmt::format("scale * ({} * exp(-x / {}) * (1 + {}) + {})", role("norm", ""),
                         role("lifetime", muon_lifetime), signal, role("backgr.fit", "background"));
    if (!run_.has_two_sides()) return signal;
    return fmt::format("{}({}, {}, {})", run_.type == FitType::beta_nmr ? "_helicities" : "_detected", signal,
                       role("alpha", "1"), role("beta", "1"));
  }

  [[nodiscard]] std::string text_of(Reference const& reference) const {
    if (reference.kind == Reference::Kind::function) return '(' + setup_.functions.at(reference.number).value + ')';
    return fmt::format("{}{}", reference.kind == Reference::Kind::map ? "map" : "par", reference.number);
  }

  /// The number of the parameter that a name in the formula stands for: 0 for an unused map, nothing for a constant.
  [[nodiscard]] std::optional<Index> parameter_of(std::string const& name) const {
    if (name.starts_with("par")) return std::stoll(name.substr(3));
    if (name.starts_with("map")) {
      auto const entry = std::stoull(name.substr(3));
      return entry <= run_.map.value.size() ? run_.map.value[entry - 1] : 0;
    }
    auto const found = run_.references.find(name == "background" ? "backgr.fit" : name);
    return found != run_.references.end() ? std::optional(found->second.value.number) : std::nullopt;
  }

 private:
  /// A name of its own for a parameter, so that the formula does not depend on which it is.
  [[nodiscard]] std::string role(std::string const& key, std::string const& otherwise) const {
    auto const found = run_.references.find(key);
    if (found == run_.references.end()) return otherwise;
    if (found->second.value.kind == Reference::Kind::function) return text_of(found->second.value);
    return key == "backgr.fit" ? "background" : key;
  }

  [[nodiscard]] std::string theory() const {
    std::string text;
    for (auto const& line : setup_.theory) {
      std::vector<std::string> arguments(line.is_users() ? 0 : 1, "x");
      for (auto const& argument : line.arguments) {
        arguments.push_back(text_of(argument));
        if (argument.kind == Reference::Kind::map && parameter_of(arguments.back()) == 0)
          throw at_line(run_.map.line > 0 ? run_.map.line : run_.line(),
                        fmt::format("this RUN block gives no parameter for {}, which line {} needs", arguments.back(),
                                    line.line));
      }
      if (line.function->takes_shift && std::ssize(line.arguments) > line.function->arguments) {
        arguments.front() = "x - " + arguments.back();
        arguments.pop_back();
      }
      text += fmt::format("{}{}({})",
                          text.empty()          ? ""
                          : line.begins_summand ? " + "
                                                : " * ",
                          line.is_users() ? line.user_class : line.function->name, fmt::join(arguments, ", "));
    }
    return text;
  }

  Setup const& setup_;
  RunBlock const& run_;
};

std::vector<std::string> names_in(std::string const& formula, RunBlock const& run) {
  try {
    return fit::Formula(formula).parameters();
  } catch (InputError const& error) {
    throw at_line(run.line(), fmt::format("this RUN block's model is too large: {}", error.what()));
  }
}

}  // namespace

void require_user_functions(Setup const& setup) {
  for (auto const& line : setup.theory) {
    if (!line.is_users()) continue;
    std::vector<std::string> names;
    for (std::size_t k = 1; k <= line.arguments.size(); ++k) names.push_back(fmt::format("p{}", k));
    auto const example =
        fmt::format("`{}({}) = exp(-{}x)`", line.user_class, fmt::join(names, ", "), names.empty() ? "" : "p1*");
    auto const* const function = setup.user_functions.function(line.user_class);
    if (function == nullptr)
      throw at_line(line.line, fmt::format("the userFcn {} is not defined. Write its formula in the time x, as in {}, "
                                           "into {} beside this file, or into a file that you name with --functions.",
                                           line.user_class, example, usual_function_file));
    if (function->arguments.size() != names.size())
      throw at_line(line.line, fmt::format("{} is given {} argument(s), but is defined with {}. The time is x, and is "
                                           "not among them, as in {}.",
                                           line.user_class, names.size(), function->arguments.size(), example));
    if (fit::Formula const trial(setup.user_functions.trial_call(*function)); !trial.parameters().empty())
      throw at_line(line.line, fmt::format("the definition of {} uses {}, which is neither x nor one of its arguments",
                                           line.user_class, trial.parameters().front()));
  }
}

RunModel model_of(Setup const& setup, RunBlock const& run, fit::Constants const& constants) {
  Builder const builder(setup, run);
  bool const likelihood = setup.likelihood && (run.type == FitType::histogram || run.type == FitType::negative_muon);
  auto const formula = setup.user_functions.appended_to(builder.formula());
  RunModel result{{{formula, likelihood ? fit::Statistic::poisson : fit::Statistic::chi2, likelihood}}, {}};
  auto& naming = result.naming;
  for (auto const& name : names_in(naming.model.formula, run)) {
    auto const number = builder.parameter_of(name);
    if (number > 0) {
      auto const own = static_cast<std::size_t>(*number - 1);
      naming.parameters[name] = setup.parameters[run.in_joined_setup.empty() ? own : run.in_joined_setup[own]].name;
    } else if (number || constants.contains(name)) {
      naming.constants[name] = number ? 0 : constants.at(name);
    } else {
      throw at_line(run.line(),
                    fmt::format("a function uses {}, but {} does not record it", name, run.sources.front().name));
    }
  }
  for (auto const& line : setup.theory) {
    if (line.function->phase < 0) continue;
    for (auto const& name : names_in(builder.text_of(line.arguments[line.function->phase]), run))
      if (naming.parameters.contains(name)) result.phases.push_back(naming.parameters[name]);
  }
  return result;
}

std::optional<std::string> with_theory(std::string const& formula, int value) {
  std::string_view const before = formula.starts_with("_detected(") ? "_detected(" : " * (1 + ";
  if (before != "_detected(" && !formula.starts_with("scale * (")) return std::nullopt;
  std::size_t first = 0;
  int depth = 0;
  int depth_there = 0;
  for (std::size_t at = 0; at < formula.size(); ++at) {
    if (first > 0 && depth == depth_there && (formula[at] == ',' || formula[at] == ')'))
      return fmt::format("{}({}){}", formula.substr(0, first), value, formula.substr(at));
    if (formula[at] == '(') ++depth;
    if (formula[at] == ')') --depth;
    // Deeper brackets are those of the user's functions.
    if (first == 0 && depth <= 2 && std::string_view(formula).substr(0, at + 1).ends_with(before)) {
      first = at + 1;
      depth_there = depth;
    }
  }
  return std::nullopt;
}

}  // namespace granary::musr
