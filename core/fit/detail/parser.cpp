#include "core/fit/detail/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <granary/error.hpp>
#include <map>
#include <numbers>

#include "core/fit/detail/definitions.hpp"

namespace granary::fit::detail {
namespace {

using Term = Formula::Term;
using TermKind = Term::Kind;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// The terms so far, each of them once.
class Terms {
 public:
  explicit Terms(std::vector<Term>& list) : list_(list) {}

  int add(Term term) {
    auto const [place, added] = numbers_.try_emplace(
        {term.kind, term.a, term.b, term.c, term.function, std::bit_cast<std::uint64_t>(term.number)},
        static_cast<int>(list_.size()));
    if (!added) return place->second;
    bool const has_operands = term.kind > TermKind::parameter;
    term.uniform = has_operands ? list_[term.a].uniform && list_[term.b].uniform : term.kind != TermKind::x;
    list_.push_back(term);
    return place->second;
  }
  Term const& operator[](int number) const { return list_[number]; }

 private:
  std::vector<Term>& list_;
  std::map<std::tuple<TermKind, int, int, int, Function, std::uint64_t>, int> numbers_;
};

/// Recursive descent. Each rule returns the number of its term.
class Parser {
 public:
  Parser(std::string_view text, Terms& terms, std::vector<std::string>& parameters, std::vector<int> arguments = {})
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
    if (!arguments_.empty() && accept("$")) return arguments_[text_[position_++] - '1'];
    if (std::isdigit(static_cast<unsigned char>(peek())) != 0 || peek() == '.') return number();
    if (!is_name_character(peek())) expected("a number, a name or a bracket");
    std::size_t const start = position_;
    while (position_ < text_.size() && is_name_character(text_[position_])) ++position_;
    std::string const name(text_.substr(start, position_ - start));
    if (char const bracket = open_bracket()) return call(name, start, bracket);
    if (name == "x") return emit({TermKind::x});
    if (name == "pi") return emit({.number = std::numbers::pi});
    auto const which = std::find(parameters_.begin(), parameters_.end(), name) - parameters_.begin();
    if (which == std::ssize(parameters_)) parameters_.push_back(name);
    if (parameters_.size() > Formula::most_parameters)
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

  int call(std::string name, std::size_t start, char bracket) {
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
    auto const found = definitions().find(name);
    if (found == definitions().end()) {
      std::vector<std::string> known;
      for (auto const& entry : definitions())
        if (!entry.first.starts_with('_')) known.push_back(entry.first);
      position_ = start;
      fail(fmt::format("there is no function {} (for a product, write *). The functions are {}.",
                       text_.substr(start, name.size()), fmt::join(known, ", ")));
    }
    std::vector<int> arguments{sum()};
    while (accept(",")) arguments.push_back(sum());
    close_bracket(bracket);
    auto const& definition = found->second;
    bool const is_polynomial = name == "polynom";
    if (is_polynomial ? arguments.size() < definition.arguments : arguments.size() != definition.arguments) {
      position_ = start;
      fail(fmt::format("{} takes {}{} argument(s), not {}", name, is_polynomial ? "at least " : "",
                       definition.arguments, arguments.size()));
    }
    if (is_polynomial) return polynomial(arguments);
    if (definition.function == Function::kubo_toyabe) return kubo_toyabe(definition.relaxation, arguments);
    if (definition.function == Function::none)
      return Parser(definition.formula, terms_, parameters_, arguments).whole();
    return emit({TermKind::call, arguments.front(), arguments.back(), definition.function});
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
    int const table = emit({.kind = TermKind::table,
                            .a = arguments[1],
                            .b = arguments[2],
                            .number = static_cast<double>(relaxation),
                            .c = arguments[3]});
    return emit({TermKind::call, arguments[0], table, Function::kubo_toyabe});
  }

  std::string_view text_;
  Terms& terms_;
  std::vector<std::string>& parameters_;
  std::vector<int> arguments_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

int parse(std::string const& text, std::vector<Term>& terms, std::vector<std::string>& parameters) {
  if (text.size() > Formula::longest_text)
    throw InputError(fmt::format("the formula has {} characters; the limit is {}", text.size(), Formula::longest_text));
  Terms distinct(terms);
  return Parser(text, distinct, parameters).whole();
}

}  // namespace granary::fit::detail
