// A formula as the user wrote it.
#pragma once

#include <granary/index.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/fit/host/function.hpp"

namespace granary::fit {

class Formula {
 public:
  static constexpr int deepest_nesting = 100;
  static constexpr std::size_t longest_text = 20000;
  static constexpr std::size_t most_parameters = 256;

  /// Terms refer to earlier terms only. A table has three operands, and its number is a Relaxation.
  struct Term {
    enum class Kind { number, x, parameter, add, subtract, multiply, divide, call, table };
    Kind kind = Kind::number;
    int a = 0;  ///< the first operand, or the parameter's number
    int b = 0;
    Function function = Function::none;
    double number = 0;
    int c = 0;
    bool uniform = true;  ///< whether it is the same for all x
  };

  /// Throws InputError, pointing at the place.
  explicit Formula(std::string const& text);

  [[nodiscard]] std::vector<Term> const& terms() const { return terms_; }
  /// The term that is the formula's value.
  [[nodiscard]] int root() const { return root_; }
  /// In the order of their first appearance.
  [[nodiscard]] std::vector<std::string> const& parameters() const { return parameters_; }

  /// Evaluates the terms as they stand, on the host. The kernel's results are verified against this.
  [[nodiscard]] std::vector<double> evaluate(std::span<double const> x, std::span<double const> values) const;
  /// How far two evaluations may differ that round otherwise, as with and without fused multiply-adds. Where terms
  /// cancel, that is far more than the last digit of the value.
  [[nodiscard]] std::vector<double> rounding(std::span<double const> x, std::span<double const> values) const;

 private:
  using Columns = std::map<int, std::vector<double>>;
  enum class Wanted { values, rounding };
  /// The values of the terms that look into tables.
  [[nodiscard]] Columns look_up(std::span<double const> x, std::span<double const> values) const;
  /// Of the term `last`.
  [[nodiscard]] std::vector<double> evaluate_to(int last, std::span<double const> x, std::span<double const> values,
                                                Columns const& looked_up, Wanted wanted = Wanted::values) const;

  std::vector<Term> terms_;
  std::vector<std::string> parameters_;
  int root_;
};

}  // namespace granary::fit
