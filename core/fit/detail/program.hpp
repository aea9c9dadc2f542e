// The instruction list that the kernel runs for each bin.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/fit/detail/graph.hpp"

namespace granary::fit::detail {

/// result = function(a * b + c), or function(a, b) if it takes two arguments. Values that depend on x live in numbered
/// slots, and the others are constants of the data set. Slot 0 starts as x.
struct alignas(16) Instruction {
  /// An operand that is neither a slot, which is 0 or more, nor a constant.
  static constexpr std::int16_t absent = -1;
  /// What operand `a` may be as well: the last instruction's result, still in registers.
  static constexpr std::int16_t previous = -2;
  /// Constant k is first_constant - k.
  static constexpr std::int16_t first_constant = -3;

  std::int16_t a = absent;
  std::int16_t b = absent;
  std::int16_t c = absent;
  std::int16_t result = absent;  ///< absent if only the next instruction needs it
  std::int16_t second_result = absent;
  Function function = Function::none;
};

class Program {
 public:
  /// Compiles the formula's value and its derivatives by the parameters `wanted`.
  Program(Formula const& formula, std::vector<int> wanted);

  [[nodiscard]] std::vector<Instruction> const& instructions() const { return instructions_; }
  [[nodiscard]] int slots() const { return slots_; }
  [[nodiscard]] std::size_t constant_count() const { return constants_.size(); }
  [[nodiscard]] std::vector<int> const& wanted() const { return wanted_; }
  /// The slots of the value and then of the derivatives.
  [[nodiscard]] std::vector<int> const& outputs() const { return outputs_; }

  /// For one data set's parameters: the constants, and the factors by which the derivatives' slots must be multiplied.
  void bind(std::span<double const> parameters, std::span<double> constants, std::span<double> factors) const;

 private:
  Graph graph_;
  std::vector<int> wanted_;
  std::vector<Instruction> instructions_;
  std::vector<Graph::Id> constants_, factors_;
  std::vector<int> outputs_;
  int slots_ = 1;
};

}  // namespace granary::fit::detail
