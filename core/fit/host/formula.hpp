// A formula as the user wrote it.
#pragma once

#include <granary/index.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/fit/host/function.hpp"
#include "core/fit/host/model.hpp"

namespace granary::fit {

/// The values that names other than x have at each point.
using Variables = std::map<std::string, std::vector<double>>;

/// A bit for each integral, by its number. One within another has the higher number.
using Integrals = std::uint64_t;

class Formula {
 public:
  static constexpr int deepest_nesting = 100;
  static constexpr std::size_t longest_text = 20000;
  static constexpr std::size_t most_parameters = 256;
  static constexpr int most_integrals = 64;

  /// Terms refer to earlier terms only. A table has three operands, and its number is a Relaxation. An abscissa runs
  /// from 0 to 1, and its number is a Rule; an integral's operands are its integrand and its abscissa.
  struct Term {
    enum class Kind { number, variable, abscissa, parameter, add, subtract, multiply, divide, call, table, integral };
    Kind kind = Kind::number;
    int a = 0;  ///< the first operand; or the number of the parameter, the integral, or the variable, where x is 0
    int b = 0;
    Function function = Function::none;
    double number = 0;
    int c = 0;
    bool uniform = true;   ///< whether it is the same for all x
    Integrals within = 0;  ///< those whose abscissa it depends on
  };

  /// Throws InputError, pointing at the place.
  explicit Formula(std::string const& text, Form form = {});

  [[nodiscard]] std::vector<Term> const& terms() const { return terms_; }
  /// The term that is the formula's value.
  [[nodiscard]] int root() const { return root_; }
  /// In the order of their first appearance.
  [[nodiscard]] std::vector<std::string> const& parameters() const { return parameters_; }
  [[nodiscard]] Form const& form() const { return form_; }
  /// Whether its value depends on a variable, which may be x.
  [[nodiscard]] bool uses(std::string const& variable) const;
  [[nodiscard]] bool has_integrals() const;
  /// At how many points its innermost integrand is evaluated, for one x.
  [[nodiscard]] double quadrature_points(int refinement) const;
  void set_refinement(int refinement) { form_.refinement = refinement; }

  /// Evaluates the terms as they stand, on the host. The kernel's results are verified against this.
  [[nodiscard]] std::vector<double> evaluate(std::span<double const> x, std::span<double const> values,
                                             Variables const& variables = {}) const;
  /// How far two evaluations may differ that round otherwise, as with and without fused multiply-adds. Where terms
  /// cancel, that is far more than the last digit of the value.
  [[nodiscard]] std::vector<double> rounding(std::span<double const> x, std::span<double const> values,
                                             Variables const& variables = {}) const;

 private:
  Form form_;
  std::vector<Term> terms_;
  std::vector<std::string> parameters_;
  int root_;
};

}  // namespace granary::fit
