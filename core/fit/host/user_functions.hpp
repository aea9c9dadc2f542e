// Functions that a user defines. They follow the formula that calls them, each after a semicolon:
//
//   a * Bell(s); Bell(width) = exp(-(width * x)^2 / 2)
//
// So a formula's text says all about it, wherever it is stored.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace granary::fit {

struct UserFunction {
  std::string name;
  std::vector<std::string> arguments;
  bool is_constant;  ///< as in `tau = 1.21`, which only other definitions can use
  std::string body;

  [[nodiscard]] std::string text() const;
};

class UserFunctions {
 public:
  static constexpr std::size_t most = 1000;

  /// Takes "Name(a, b) = body", without reading the body. Throws InputError on any other form, or a name that it has.
  UserFunction const& add(std::string_view definition);

  /// In any letter case. Null if there is none, like the next.
  [[nodiscard]] UserFunction const* function(std::string_view name) const;
  [[nodiscard]] UserFunction const* constant(std::string const& name) const;

  /// The formula, followed by those definitions that it needs and does not have.
  [[nodiscard]] std::string appended_to(std::string formula) const;
  /// A formula that calls the function with numbers.
  [[nodiscard]] std::string trial_call(UserFunction const& function) const;

 private:
  std::map<std::string, UserFunction> functions_, constants_;
};

/// A formula's text, taken apart at its semicolons.
struct FormulaParts {
  explicit FormulaParts(std::string_view text);

  std::string_view expression;
  UserFunctions definitions;
};

bool is_name_character(char c);
/// Letters, digits and underscores, with a letter first.
bool is_plain_name(std::string_view text);
std::string folded_name(std::string_view name);

}  // namespace granary::fit
