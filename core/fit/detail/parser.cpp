#include "core/fit/detail/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <granary/error.hpp>
#include <map>
#include <numbers>
#include <optional>

#include "core/fit/detail/definitions.hpp"
#include "core/fit/detail/terms.hpp"
#include "core/fit/host/expression.hpp"
#include "core/fit/host/user_functions.hpp"

namespace granary::fit::detail {
namespace {

using Term = Formula::Term;
using TermKind = Term::Kind;

using Bindings = std::map<std::string, int>;

/// What the parsers of a formula and of the definitions that it calls have in common.
struct Reading {
  static constexpr std::size_t longest_expansion = 2'000'000;
  static constexpr std::size_t deepest_calls = 20;
  static constexpr int deepest_integrals = 3;

  Terms terms;
  std::vector<std::string>& parameters;
  std::vector<std::string> const& variables;
  UserFunctions const& user_functions;
  Bindings across_bin = {};  ///< x and y, where they run across each bin
  std::vector<UserFunction const*> calls = {};
  std::size_t expansion = 0;  ///< the characters of the definitions that have been read
  int open_integrals = 0;
  /// Only for an Expression.
  Expression::Functions const* callers_functions = nullptr;
  std::vector<Expression::Call>* callers_calls = nullptr;

  /// Nothing if there is none of that name.
  std::optional<int> variable(std::string const& name) {
    if (callers_functions != nullptr) return std::nullopt;
    if (across_bin.contains(name)) return across_bin[name];
    auto const found = std::find(variables.begin(), variables.end(), name);
    if (name != "x" && found == variables.end()) return std::nullopt;
    return terms.add({TermKind::variable, name == "x" ? 0 : 1 + static_cast<int>(found - variables.begin())});
  }
};

/// Recursive descent. Each rule returns the number of its term.
class Parser {
 public:
  enum class Author { user, granary };

  /// `bound` has the arguments of a definition: by their names, or as $1, $2, ... in one of granary's.
  Parser(std::string_view text, Reading& reading, Author author = Author::user, Bindings bound = {})
      : text_(text), reading_(reading), terms_(reading.terms), author_(author), bound_(std::move(bound)) {}

  int whole() {
    int const value = sum();
    if (peek() != '\0') expected("an operator such as *");
    if (position_ < text_.size()) fail("it holds a NUL character");
    return value;
  }

 private:
  [[noreturn]] void fail(std::string const& why) const {
    constexpr std::size_t context = 30;
    std::size_t const from = position_ > context ? position_ - context : 0;
    throw InputError(fmt::format("cannot read the {} at character {}: {}\n  {}\n  {:>{}}",
                                 reading_.calls.empty() ? "formula" : "definition of " + reading_.calls.back()->name,
                                 position_ + 1, why, text_.substr(from, 2 * context), '^', position_ - from + 1));
  }

  [[noreturn]] void expected(std::string const& what) {
    char const found = peek();
    std::string description = "a character outside ASCII";
    if (std::isprint(static_cast<unsigned char>(found)) != 0) description = fmt::format("'{}'", found);
    if (found == '\0') description = "the end";
    fail(fmt::format("wanted {}, but found {}", what, description));
  }

  char peek() {
    while (position_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[position_])) != 0) ++position_;
    return position_ < text_.size() ? text_[position_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    if (!text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  int emit(Term term) { return terms_.add(term); }

  int sum() {
    int left = product();
    while (peek() == '+' || peek() == '-') {
      TermKind const kind = text_[position_++] == '+' ? TermKind::add : TermKind::subtract;
      left = emit({kind, left, product()});
    }
    return left;
  }

  int product() {
    int left = signed_power();
    while (peek() == '*' || peek() == '/') {
      TermKind const kind = text_[position_++] == '*' ? TermKind::multiply : TermKind::divide;
      left = emit({kind, left, signed_power()});
    }
    return left;
  }

  /// -a^b is -(a^b), and a^b^c is a^(b^c). Every recursion passes through here.
  int signed_power() {
    if (depth_++ > Formula::deepest_nesting)
      fail(fmt::format("it is nested more than {} deep", Formula::deepest_nesting));
    int value = 0;
    if (accept("-")) {
      value = emit({TermKind::multiply, emit({.number = -1}), signed_power()});
    } else if (accept("+")) {
      value = signed_power();
    } else {
      value = operand();
      if (accept("^") || accept("**")) value = emit({TermKind::call, value, signed_power(), Function::pow});
    }
    --depth_;
    return value;
  }

  /// The bracket that closes the one at hand, which it passes; 0 if there is none.
  char open_bracket() {
    if (accept("(")) return ')';
    return accept("[") ? ']' : '\0';
  }

  void close_bracket(char bracket) {
    if (!accept({&bracket, 1})) expected(fmt::format("an operator or '{}'", bracket));
  }

  int operand() {
    if (char const bracket = open_bracket()) {
      int const value = sum();
      close_bracket(bracket);
      return value;
    }
    if (author_ == Author::granary && accept("$")) return bound_.at({'$', text_[position_++]});
    if (std::isdigit(static_cast<unsigned char>(peek())) != 0 || peek() == '.') return number();
    if (!is_name_character(peek())) expected("a number, a name or a bracket");
    std::size_t const start = position_;
    std::string const name = word();
    if (char const bracket = open_bracket()) return call(name, start, bracket);
    return meaning_of(name);
  }

  std::string word() {
    peek();
    std::size_t const start = position_;
    while (position_ < text_.size() && is_name_character(text_[position_])) ++position_;
    return std::string(text_.substr(start, position_ - start));
  }

  int meaning_of(std::string const& name) {
    if (bound_.contains(name)) return bound_[name];
    if (auto const* const constant = reading_.user_functions.constant(name);
        constant != nullptr && author_ == Author::user && !reading_.calls.empty())
      return expand(*constant, {});
    if (name == "pi") return terms_.number(std::numbers::pi);
    if (auto const variable = reading_.variable(name)) return *variable;
    auto& parameters = reading_.parameters;
    auto const which = std::find(parameters.begin(), parameters.end(), name) - parameters.begin();
    if (which == std::ssize(parameters)) parameters.push_back(name);
    if (parameters.size() > Formula::most_parameters)
      fail(fmt::format("it has more than {} parameters", Formula::most_parameters));
    return emit({TermKind::parameter, static_cast<int>(which)});
  }

  int number() {
    double value = 0;
    auto const [end, status] = std::from_chars(&text_[position_], text_.data() + text_.size(), value);
    if (status != std::errc()) expected("a number within the range of f64");
    position_ = end - text_.data();
    return emit({.number = value});
  }

  int call(std::string const& written, std::size_t start, char bracket) {
    auto const name = folded_name(written);
    auto const* const users = author_ == Author::user ? reading_.user_functions.function(name) : nullptr;
    auto const* const offered = reading_.callers_functions;
    bool const is_callers =
        users == nullptr && author_ == Author::user && offered != nullptr && offered->contains(name);
    if (users == nullptr && name == "integral") return integral(bracket);
    if (users == nullptr && !is_callers && !definitions().contains(name)) refuse_unknown_function(written, start);
    std::vector<int> arguments;
    if (users == nullptr || peek() != bracket) arguments.push_back(sum());
    while (accept(",")) arguments.push_back(sum());
    close_bracket(bracket);
    std::size_t const wanted = users != nullptr ? users->arguments.size()
                               : is_callers     ? offered->at(name)
                                                : definitions().at(name).arguments;
    bool const is_polynomial = users == nullptr && name == "polynom";
    if (is_polynomial ? arguments.size() < wanted : arguments.size() != wanted) {
      position_ = start;
      fail(fmt::format("{} takes {}{} argument(s), not {}", users != nullptr ? users->name : name,
                       is_polynomial ? "at least " : "", wanted, arguments.size()));
    }
    if (users != nullptr) return expand(*users, arguments);
    if (is_callers) {
      reading_.callers_calls->push_back({name, arguments});
      return emit({TermKind::variable, static_cast<int>(reading_.callers_calls->size()) - 1});
    }
    return is_polynomial ? polynomial(arguments) : built_in(definitions().at(name), arguments);
  }

  [[noreturn]] void refuse_unknown_function(std::string const& name, std::size_t start) {
    std::vector<std::string> known;
    position_ = start;
    if (reading_.callers_functions != nullptr) {
      for (auto const& entry : *reading_.callers_functions) known.push_back(entry.first);
      fail(fmt::format("there is no function {} (for a product, write *). Beside the usual ones there are {}.", name,
                       fmt::join(known, ", ")));
    }
    for (auto const& entry : definitions())
      if (!entry.first.starts_with('_')) known.push_back(entry.first);
    fail(fmt::format(
        "there is no function {0} (for a product, write *). The functions are integral, {1}. To define your own, put "
        "a line such as `{0}(s) = exp(-(s*x)^2/2)` into a file, and name that with --functions.",
        name, fmt::join(known, ", ")));
  }

  int built_in(Definition const& definition, std::vector<int> const& arguments) {
    if (definition.function == Function::kubo_toyabe) return kubo_toyabe(definition.relaxation, arguments);
    if (definition.function != Function::none)
      return emit({TermKind::call, arguments.front(), arguments.back(), definition.function});
    Bindings numbered;
    for (std::size_t k = 0; k < arguments.size(); ++k) numbered[fmt::format("${}", k + 1)] = arguments[k];
    reading_.expansion += reading_.calls.empty() ? 0 : definition.formula.size();
    return Parser(definition.formula, reading_, Author::granary, std::move(numbered)).whole();
  }

  int expand(UserFunction const& function, std::vector<int> const& arguments) {
    auto& calls = reading_.calls;
    if (std::find(calls.begin(), calls.end(), &function) != calls.end()) fail(function.name + " is defined by itself");
    if (calls.size() == Reading::deepest_calls)
      fail(fmt::format("definitions call each other more than {} deep", Reading::deepest_calls));
    reading_.expansion += function.body.size();
    if (reading_.expansion > Reading::longest_expansion)
      fail(fmt::format("with all calls written out, it would have over {} characters", Reading::longest_expansion));
    Bindings named;
    for (std::size_t k = 0; k < arguments.size(); ++k) named[function.arguments[k]] = arguments[k];
    calls.push_back(&function);
    int const value = Parser(function.body, reading_, Author::user, std::move(named)).whole();
    calls.pop_back();
    return value;
  }

  /// integral(integrand, variable, from, to). The integrand is read last, once its variable is known.
  int integral(char bracket) {
    std::size_t const integrand_start = position_;
    for (int open = 0; position_ < text_.size() && open >= 0 && (open > 0 || text_[position_] != ','); ++position_) {
      if (text_[position_] == '(' || text_[position_] == '[') ++open;
      if (text_[position_] == ')' || text_[position_] == ']') --open;
    }
    std::string const name = accept(",") ? word() : "";
    if (!is_plain_name(name) || !accept(",")) fail("an integral is written as integral(exp(-a*t), t, 0, x)");
    auto const from = limit("-inf");
    if (!accept(",")) expected("a comma and the upper limit");
    auto const to = limit("inf");
    close_bracket(bracket);
    std::size_t const end = position_;

    if (++reading_.open_integrals > Reading::deepest_integrals)
      fail(fmt::format("integrals may stand {} deep within each other", Reading::deepest_integrals));
    int const abscissa = terms_.abscissa(Rule::general);
    auto const [variable, stretch] = stretched(abscissa, from, to);
    Bindings const outside = bound_;
    bound_[name] = variable;
    position_ = integrand_start;
    int const integrand = sum();
    if (peek() != ',') expected("an operator or ','");
    bound_ = outside;
    --reading_.open_integrals;
    position_ = end;
    return terms_.integral(terms_.product(stretch, integrand), abscissa);
  }

  /// Nothing for the infinity that this end may be.
  std::optional<int> limit(std::string_view infinity) {
    std::size_t const start = position_;
    std::string const sign = accept("-") ? "-" : "";
    if (sign.empty()) accept("+");
    if (auto const name = folded_name(word()); name == "inf" || name == "infinity") {
      if (sign + "inf" != infinity) fail("the lower limit may be -inf, and the upper one inf");
      return std::nullopt;
    }
    position_ = start;
    return sum();
  }

  /// The variable that runs between the limits as the abscissa runs from 0 to 1, and its derivative by that.
  std::pair<int, int> stretched(int abscissa, std::optional<int> from, std::optional<int> to) {
    if (from && to) {
      int const length = terms_.difference(*to, *from);
      return {terms_.sum(*from, terms_.product(length, abscissa)), length};
    }
    int const one = terms_.number(1);
    int variable = from ? *from : to.value_or(terms_.number(0));
    int slope = terms_.number(0);
    for (bool const upwards : {true, false}) {
      if (upwards ? to : from) continue;
      int const inverse = terms_.quotient(one, upwards ? terms_.difference(one, abscissa) : abscissa);
      variable = emit({upwards ? TermKind::add : TermKind::subtract, variable, terms_.difference(inverse, one)});
      slope = terms_.sum(slope, terms_.product(inverse, inverse));
    }
    return {variable, slope};
  }

  /// Of the time, a shift, and the coefficients from the constant one up.
  int polynomial(std::vector<int> const& arguments) {
    int const variable = emit({TermKind::subtract, arguments[0], arguments[1]});
    int value = arguments.back();
    for (std::size_t k = arguments.size() - 2; k >= 2; --k)
      value = emit({TermKind::add, emit({TermKind::multiply, value, variable}), arguments[k]});
    return value;
  }

  int kubo_toyabe(Relaxation relaxation, std::vector<int> const& arguments) {
    if (!std::all_of(arguments.begin() + 1, arguments.end(), [&](int term) { return terms_[term].uniform; }))
      throw InputError("in a Kubo-Toyabe function with a field, only the first argument, the time, may depend on x");
    if (terms_[arguments[0]].within != 0)
      throw InputError("a Kubo-Toyabe function with a field cannot be integrated over its time");
    int const table = emit({.kind = TermKind::table,
                            .a = arguments[1],
                            .b = arguments[2],
                            .number = static_cast<double>(relaxation),
                            .c = arguments[3]});
    return emit({TermKind::call, arguments[0], table, Function::kubo_toyabe});
  }

  std::string_view text_;
  Reading& reading_;
  Terms& terms_;
  Author author_;
  Bindings bound_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

void require_short(std::string const& text) {
  if (text.size() > Formula::longest_text)
    throw InputError(fmt::format("the formula has {} characters; the limit is {}", text.size(), Formula::longest_text));
}

}  // namespace

int parse(std::string const& text, std::vector<std::string> const& variables, std::vector<Term>& terms,
          std::vector<std::string>& parameters) {
  require_short(text);
  FormulaParts const parts(text);
  Reading reading{Terms(terms), parameters, variables, parts.definitions};
  auto& all = reading.terms;
  std::vector<std::pair<int, int>> abscissae_and_widths;
  for (auto const& [axis, width_name] : {std::pair{"x", bin_width_x}, {"y", bin_width_y}}) {
    auto const width = reading.variable(width_name);
    if (!width) continue;
    int const abscissa = all.abscissa(Rule::bin);
    int const offset = all.product(*width, all.difference(abscissa, all.number(0.5)));
    int const place = all.sum(reading.variable(axis).value(), offset);
    reading.across_bin[axis] = place;
    abscissae_and_widths.insert(abscissae_and_widths.begin(), {abscissa, *width});
  }
  int value = Parser(parts.expression, reading).whole();
  for (auto const& [abscissa, width] : abscissae_and_widths) value = all.product(width, all.integral(value, abscissa));
  return value;
}

}  // namespace granary::fit::detail

granary::fit::Expression::Expression(std::string const& text, Functions const& functions) {
  detail::require_short(text);
  FormulaParts const parts(text);
  std::vector<std::string> const no_variables;
  detail::Reading reading{detail::Terms(terms), names, no_variables, parts.definitions};
  reading.callers_functions = &functions;
  reading.callers_calls = &calls;
  root = detail::Parser(parts.expression, reading).whole();
}
