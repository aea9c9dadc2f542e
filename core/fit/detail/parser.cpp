#include "core/fit/detail/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <granary/error.hpp>
#include <map>
#include <numbers>

namespace granary::fit::detail {
namespace {

using Term = Formula::Term;
using Kind = Term::Kind;

/// A function of the device's, or a formula in which $1, $2, ... stand for the arguments.
struct Definition {
  std::size_t arguments;
  Function function;
  std::string_view formula = {};
};

std::map<std::string, Definition> const& definitions() {
  static std::map<std::string, Definition> const table{
      {"exp", {1, Function::exp}},
      {"log", {1, Function::log}},
      {"ln", {1, Function::log}},
      {"sqrt", {1, Function::sqrt}},
      {"sin", {1, Function::sin}},
      {"cos", {1, Function::cos}},
      {"tan", {1, Function::tan}},
      {"asin", {1, Function::asin}},
      {"acos", {1, Function::acos}},
      {"atan", {1, Function::atan}},
      {"arcsin", {1, Function::asin}},
      {"arccos", {1, Function::acos}},
      {"arctan", {1, Function::atan}},
      {"sinh", {1, Function::sinh}},
      {"cosh", {1, Function::cosh}},
      {"tanh", {1, Function::tanh}},
      {"erf", {1, Function::erf}},
      {"erfc", {1, Function::erfc}},
      {"abs", {1, Function::abs}},
      {"sign", {1, Function::sign}},
      {"pow", {2, Function::pow}},
      {"atan2", {2, Function::atan2}},
      {"log10", {1, Function::none, "log($1) / log(10)"}},
      {"log2", {1, Function::none, "log($1) / log(2)"}},
      {"asinh", {1, Function::asinh}},
      {"acosh", {1, Function::none, "log($1 + sqrt($1^2 - 1))"}},
      {"atanh", {1, Function::none, "log((1 + $1) / (1 - $1)) / 2"}},
      {"step", {1, Function::none, "(1 + sign($1)) / 2"}},
      {"min", {2, Function::none, "step($2 - $1) * $1 + step($1 - $2) * $2"}},
      {"max", {2, Function::none, "step($1 - $2) * $1 + step($2 - $1) * $2"}},
      {"gauss", {3, Function::none, "exp(-(($1 - $2) / $3)^2 / 2)"}},
      {"lorentz", {3, Function::none, "1 / (1 + (($1 - $2) / $3)^2)"}},
      {"normal", {3, Function::none, "gauss($1, $2, $3) / (abs($3) * sqrt(2 * pi))"}},
      {"cauchy", {3, Function::none, "lorentz($1, $2, $3) / (abs($3) * pi)"}},
      {"pseudovoigt", {4, Function::none, "$4 * lorentz($1, $2, $3) + (1 - $4) * exp(-log(2) * (($1 - $2) / $3)^2)"}},
  };
  return table;
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Recursive descent. Each rule returns the number of its term.
class Parser {
 public:
  Parser(std::string_view text, std::vector<Term>& terms, std::vector<std::string>& parameters,
         std::vector<int> arguments = {})
      : text_(text), terms_(terms), parameters_(parameters), arguments_(std::move(arguments)) {}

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
    throw InputError(fmt::format("cannot read the formula at character {}: {}\n  {}\n  {:>{}}", position_ + 1, why,
                                 text_.substr(from, 2 * context), '^', position_ - from + 1));
  }

  [[noreturn]] void expected(std::string const& what) {
    char const found = peek();
    fail(fmt::format("wanted {}, but found {}", what,
                     found == '\0'                                          ? "the end"
                     : std::isprint(static_cast<unsigned char>(found)) != 0 ? fmt::format("'{}'", found)
                                                                            : "a character outside ASCII"));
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

  int emit(Term term) {
    terms_.push_back(term);
    return static_cast<int>(terms_.size()) - 1;
  }

  int sum() {
    int left = product();
    while (peek() == '+' || peek() == '-') {
      Kind const kind = text_[position_++] == '+' ? Kind::add : Kind::subtract;
      left = emit({kind, left, product()});
    }
    return left;
  }

  int product() {
    int left = signed_power();
    while (peek() == '*' || peek() == '/') {
      Kind const kind = text_[position_++] == '*' ? Kind::multiply : Kind::divide;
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
      value = emit({Kind::multiply, emit({.number = -1}), signed_power()});
    } else if (accept("+")) {
      value = signed_power();
    } else {
      value = operand();
      if (accept("^") || accept("**")) value = emit({Kind::call, value, signed_power(), Function::pow});
    }
    --depth_;
    return value;
  }

  /// The bracket that closes the one at hand, which it passes; 0 if there is none.
  char open_bracket() { return accept("(") ? ')' : accept("[") ? ']' : '\0'; }

  void close_bracket(char bracket) {
    if (!accept({&bracket, 1})) expected(fmt::format("an operator or '{}'", bracket));
  }

  int operand() {
    if (char const bracket = open_bracket()) {
      int const value = sum();
      close_bracket(bracket);
      return value;
    }
    if (!arguments_.empty() && accept("$")) return arguments_[text_[position_++] - '1'];
    if (std::isdigit(static_cast<unsigned char>(peek())) != 0 || peek() == '.') return number();
    if (!is_name_character(peek())) expected("a number, a name or a bracket");
    std::size_t const start = position_;
    while (position_ < text_.size() && is_name_character(text_[position_])) ++position_;
    std::string const name(text_.substr(start, position_ - start));
    if (char const bracket = open_bracket()) return call(name, start, bracket);
    if (name == "x") return emit({Kind::x});
    if (name == "pi") return emit({.number = std::numbers::pi});
    auto const which = std::find(parameters_.begin(), parameters_.end(), name) - parameters_.begin();
    if (which == std::ssize(parameters_)) parameters_.push_back(name);
    if (parameters_.size() > Formula::most_parameters)
      fail(fmt::format("it has more than {} parameters", Formula::most_parameters));
    return emit({Kind::parameter, static_cast<int>(which)});
  }

  int number() {
    double value = 0;
    auto const [end, status] = std::from_chars(&text_[position_], text_.data() + text_.size(), value);
    if (status != std::errc()) expected("a number within the range of f64");
    position_ = end - text_.data();
    return emit({.number = value});
  }

  int call(std::string name, std::size_t start, char bracket) {
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
    auto const found = definitions().find(name);
    if (found == definitions().end()) {
      std::vector<std::string> known;
      for (auto const& entry : definitions()) known.push_back(entry.first);
      position_ = start;
      fail(fmt::format("there is no function {} (for a product, write *). The functions are {}.",
                       text_.substr(start, name.size()), fmt::join(known, ", ")));
    }
    std::vector<int> arguments{sum()};
    while (accept(",")) arguments.push_back(sum());
    close_bracket(bracket);
    auto const& definition = found->second;
    if (arguments.size() != definition.arguments) {
      position_ = start;
      fail(fmt::format("{} takes {} argument(s), not {}", name, definition.arguments, arguments.size()));
    }
    if (definition.function == Function::none)
      return Parser(definition.formula, terms_, parameters_, arguments).whole();
    return emit({Kind::call, arguments.front(), arguments.back(), definition.function});
  }

  std::string_view text_;
  std::vector<Term>& terms_;
  std::vector<std::string>& parameters_;
  std::vector<int> arguments_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

void parse(std::string const& text, std::vector<Term>& terms, std::vector<std::string>& parameters) {
  if (text.size() > Formula::longest_text)
    throw InputError(fmt::format("the formula has {} characters; the limit is {}", text.size(), Formula::longest_text));
  Parser(text, terms, parameters).whole();
}

}  // namespace granary::fit::detail
