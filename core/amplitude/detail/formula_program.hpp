// Turns formulas into a program's instructions.
#pragma once

#include "core/amplitude/detail/program.hpp"

namespace granary::amplitude::detail {

/// What is the same for all events becomes a number. What no floating parameter changes goes to the program's first
/// part, if it `keeps`.
class FormulaWriter {
 public:
  FormulaWriter(Program& program, bool keeps) : program_(program), keeps_(keeps) {}

  /// The value goes to the complex column `to`, and the slope by floating parameter k to the complex column k + 1
  /// after.
  void write(BoundFactor const& shape, Ordering ordering, Column to);

 private:
  class Pass;

  Program& program_;
  bool keeps_;
  std::set<Column> spare_;  ///< free for a step's result, the fast ones first
  std::map<std::pair<Quantity, Ordering>, Column> quantities_;
};

}  // namespace granary::amplitude::detail
