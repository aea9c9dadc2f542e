// The instruction list that the kernel runs for each bin.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/fit/detail/graph.hpp"
#include "core/fit/detail/kubo_toyabe/relaxation.hpp"

namespace granary::fit::detail {

/// result = function(a * b + c), or function(a + c, b) if it takes two arguments. Values that depend on x live in
/// numbered slots, the first of which start as x and the other variables. The others are constants, which each data set
/// has in its own copy of the list.
///
/// `cos_and_sin` has the sine as its second result, and `faddeeva` its derivatives as its second and third. `bell` is
/// g = exp(d u^2) for u = a * b + c, with u g and u^2 g: a Gaussian peak, and all that its derivatives need. `constant`
/// gives c.
///
/// The points of quadrature rules follow the instructions in the list, with their place as b and their weight as c. A
/// loop keeps the number of its entry in a slot. `quadrature_point` turns that into the place and, as its second
/// result, the weight. `repeat` adds 1 to it, and goes back `third_result` instructions unless that entry is the one
/// that ends a rule.
struct alignas(16) Instruction {
  /// For a: the last instruction's result, still in registers. For b and c: the constant. For a result: not stored.
  static constexpr std::int16_t no_slot = -1;
  /// For a, in a function of two arguments whose first is the constant c.
  static constexpr std::int16_t zero = -2;

  // A GPU fetches each of these two with one load.
  struct alignas(16) Slots {
    int a = no_slot, b = no_slot, c = no_slot, result = no_slot;
  } slot = {};
  struct alignas(16) Constants {
    double b = 1, c = 0;
  } constant = {};
  double constant_d = 1;
  Function function = Function::none;
  std::int16_t second_result = no_slot;
  std::int16_t third_result = no_slot;
};

/// How a data set comes by its tables.
struct TableSource {
  double least_x = 0;
  double greatest_x = 0;
  /// The number of a table that reaches the time `end`.
  std::function<int(KuboToyabe const&, double end)> request = {};
};

class Program {
 public:
  /// Compiles the formula's value and its derivatives by the parameters `wanted`. If `parameters_in_slots`, parameter p
  /// is no constant but stands in slot 1 + p, which the program leaves alone; x is then the only variable.
  Program(Formula const& formula, std::vector<int> wanted, bool parameters_in_slots = false);

  /// Of the instructions.
  [[nodiscard]] std::size_t length() const { return constants_.size(); }
  /// Of the whole list.
  [[nodiscard]] std::size_t entries() const { return instructions_.size(); }
  /// How many instructions run for each bin.
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] int slots() const { return slots_; }
  [[nodiscard]] std::vector<int> const& wanted() const { return wanted_; }
  /// The slots of the value and then of the columns. Derivatives that differ by a constant factor share a column.
  [[nodiscard]] std::vector<int> const& outputs() const { return outputs_; }
  [[nodiscard]] int columns() const { return static_cast<int>(outputs_.size()) - 1; }
  /// Of each wanted derivative.
  [[nodiscard]] std::vector<int> const& column_of() const { return column_of_; }
  [[nodiscard]] bool has_tables() const { return !lookups_.empty(); }

  /// For one data set's parameters: the instructions, and the factor by which each derivative exceeds its column.
  void bind(std::span<double const> parameters, TableSource const& tables, std::span<Instruction> instructions,
            std::span<double> factors) const;

 private:
  Graph graph_;
  std::vector<int> wanted_;
  std::vector<Instruction> instructions_;
  std::vector<std::array<Graph::Id, 3>> constants_;  ///< b, c and d of each instruction, or -1
  std::vector<Graph::Id> factors_;
  std::vector<Graph::Id> lookups_;
  std::vector<int> outputs_;
  std::vector<int> column_of_;
  int slots_ = 1;
  double cost_ = 0;
};

}  // namespace granary::fit::detail
