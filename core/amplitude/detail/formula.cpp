#include "core/amplitude/detail/formula.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/amplitude/detail/formula_functions.hpp"
#include "core/fit/host/expression.hpp"
#include "core/fit/host/user_functions.hpp"

namespace granary::amplitude::detail {
namespace {

/// As a number, 012 would lose its particle 0 without a word.
void refuse_leading_zero(std::string const& text) {
  auto const is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (std::size_t k = 0; k + 1 < text.size(); ++k) {
    if (text[k] != '0' || !is_digit(text[k + 1])) continue;
    char const before = k > 0 ? text[k - 1] : ' ';
    if (!fit::is_name_character(before) && std::string_view(".+-").find(before) == std::string_view::npos)
      throw InputError("a number begins with 0 here. In a formula, write particle 0 last, as in 120 for 012");
  }
}

class FormulaReader {
 public:
  FormulaReader(Factor const& factor, int particles, Formula& formula, std::vector<Value>& parameters)
      : factor_(factor),
        particles_(particles),
        formula_(formula),
        parameters_(parameters),
        zero_{&formula.graph, formula.graph.number(0), formula.graph.number(0)} {}

  Symbol read(fit::Expression const& expression) {
    std::vector<Symbol> symbols;
    symbols.reserve(expression.terms.size());
    for (auto const& term : expression.terms) symbols.push_back(meaning_of(term, expression, symbols));
    return symbols[expression.root];
  }

 private:
  Symbol meaning_of(fit::Formula::Term const& term, fit::Expression const& expression,
                    std::vector<Symbol> const& earlier) {
    using Kind = fit::Formula::Term::Kind;
    switch (term.kind) {
      case Kind::number: return zero_.constant(term.number);
      case Kind::parameter: return meaning_of(expression.names[term.a]);
      case Kind::add: return earlier[term.a] + earlier[term.b];
      case Kind::subtract: return earlier[term.a] - earlier[term.b];
      case Kind::multiply: return earlier[term.a] * earlier[term.b];
      case Kind::divide: return earlier[term.a] / earlier[term.b];
      case Kind::call: return apply(term.function, earlier[term.a], earlier[term.b]);
      case Kind::variable: break;
      default: throw InputError("amplitudes have no integrals, and no functions of muSR");
    }
    FunctionCall call{expression.calls[term.a].name, {}, particles_, formula_.quantities};
    for (int const argument : expression.calls[term.a].arguments) call.arguments.push_back(earlier[argument]);
    return formula_functions().at(call.name).value(call);
  }

  Symbol meaning_of(std::string const& name) {
    if (name == "i") return times_i(zero_.constant(1));
    for (std::size_t k = 1; k < factor_.arguments.size(); ++k)
      if (name == fmt::format("_{}", k)) return meaning_of(factor_.arguments[k]);
    throw InputError(
        fmt::format("the formula does not know the name '{0:.60}'. A parameter is written [{0:.60}]", name));
  }

  Symbol meaning_of(Argument const& argument) {
    if (!argument.value)
      throw InputError(fmt::format("found '{:.60}', but a number or a [parameter] is wanted", argument.text));
    refuse_leading_zero(argument.value->parameter < 0 ? argument.text : "");
    if (argument.value->parameter < 0) return zero_.constant(argument.value->number);
    auto const is_same = [&](Value value) { return value.parameter == argument.value->parameter; };
    auto const place = std::find_if(parameters_.begin(), parameters_.end(), is_same) - parameters_.begin();
    if (place == Graph::most_parameters)
      throw InputError(fmt::format("a formula may have {} parameters", Graph::most_parameters));
    if (place == std::ssize(parameters_)) parameters_.push_back(*argument.value);
    return zero_.of_node(formula_.graph.parameter(static_cast<int>(place)));
  }

  Factor const& factor_;
  int particles_;
  Formula& formula_;
  std::vector<Value>& parameters_;
  Symbol zero_;
};

}  // namespace

BoundFactor bind_formula(Factor const& factor, int particles) {
  BoundFactor shape;
  auto const formula = std::make_shared<Formula>();
  try {
    if (factor.arguments.empty()) throw InputError("a formula is wanted after Formula");
    fit::Expression::Functions functions;
    for (auto const& [name, function] : formula_functions()) functions[name] = function.arguments;
    refuse_leading_zero(factor.arguments[0].text);
    fit::Expression const expression(factor.arguments[0].text, functions);
    Symbol const value = FormulaReader(factor, particles, *formula, shape.values).read(expression);
    formula->outputs = {value.re, value.im};
    shape.parameters = static_cast<int>(shape.values.size());
    for (int k = 0; k < shape.parameters; ++k)
      for (int const slope : formula->graph.slopes(std::vector{value.re, value.im}, k))
        formula->outputs.push_back(slope);
  } catch (InputError const& error) {
    throw InputError((factor.place.empty() ? "" : factor.place + ": ") + error.what());
  }
  shape.formula = formula;
  return shape;
}

}  // namespace granary::amplitude::detail
