// The instruction list that the kernel runs for each bin.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/fit/detail/graph.hpp"
#include "core/fit/detail/kubo_toyabe/relaxation.hpp"

namespace granary::fit::detail {

/// result = function(a * b + c), or function(a + c, b) if it takes two arguments. Values that depend on x live in
/// numbered slots, of which slot 0 starts as x. The others are constants, which each data set has in its own copy of
/// the list.
struct alignas(16) Instruction {
  /// For a: the last instruction's result, still in registers. For b and c: the constant. For a result: not stored.
  static constexpr std::int16_t no_slot = -1;
  /// For a, where the result is the constant c.
  static constexpr std::int16_t zero = -2;

  std::int16_t a = no_slot;
  std::int16_t b = no_slot;
  std::int16_t c = no_slot;
  std::int16_t result = no_slot;
  std::int16_t second_result = no_slot;
  Function function = Function::none;
  double constant_b = 1;
  double constant_c = 0;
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
  /// is no constant but stands in slot 1 + p, which the program leaves alone.
  Program(Formula const& formula, std::vector<int> wanted, bool parameters_in_slots = false);

  [[nodiscard]] std::size_t length() const { return instructions_.size(); }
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
  std::vector<std::pair<Graph::Id, Graph::Id>> constants_;  ///< b and c of each instruction, or -1
  std::vector<Graph::Id> factors_;
  std::vector<Graph::Id> lookups_;
  std::vector<int> outputs_;
  std::vector<int> column_of_;
  int slots_ = 1;
};

}  // namespace granary::fit::detail
