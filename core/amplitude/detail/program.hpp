// What a pass does with each block of events: a list of operations on columns of numbers, and which columns to sum.
#pragma once

#include <map>

#include "core/amplitude/detail/graph.hpp"
#include "core/amplitude/detail/plan.hpp"

namespace granary::amplitude::detail {

/// A number for each event. A complex one takes two in a row. Those from `first_kept` on last from pass to pass.
using Column = int;
inline constexpr Column weight_column = 0;
inline constexpr Column one = 1;  ///< complex
inline constexpr Column first_free = 3;
inline constexpr Column first_kept = 1 << 30;

/// A formula's operations may read a number in the place of a column. There is a copy of it for each lane of a vector.
inline constexpr int uniform_copies = 8;
constexpr Column uniform_column(int number) {
  return ~number;
}

/// So many columns for a formula's steps may lie in a GPU's scratch, since each step waits for the one before.
inline constexpr int fast_columns = 12;

enum class Operation : char {
  kinematics,    ///< to = what the call's class keeps of the event
  shape,         ///< to = the call's value for the kinematics in a, followed by its slopes
  product,       ///< to = a number b
  real_part,     ///< to = Re(a number b), for the events of one bin if `bins` is given
  logarithm,     ///< to = ln a, followed by 1 / a as a complex number
  quantity,      ///< to = the four components of the call's Quantity
  multiply_add,  ///< to = a b + c, all real
  function,      ///< to = function(a, b), all real
};

struct Instruction {
  Operation operation;
  bool adds = false;        ///< to += instead of to =
  bool conjugates = false;  ///< conj(number b) instead of number b
  bool negates_product = false, negates_c = false;
  Function function = {};
  Column to = 0, a = one, b = one, c = one;
  int number = 0;  ///< or the call
  Column bins = -1;
  int bin = 0;
};

struct Call {
  Object object;
  Ordering ordering;
  int values, table;  ///< where they begin among the numbers
};

/// The product of two values.
struct Number {
  Value first, second = {1};
};

/// The numbers that a formula has for all events alike.
struct FormulaNumbers {
  std::shared_ptr<Formula const> formula;
  std::vector<Value> parameters;
  std::vector<std::pair<int, std::size_t>> nodes;  ///< each with its place among the numbers
};

/// The sums over events of weight times row times column. Without rows, the columns are also the rows.
struct Table {
  std::vector<Column> rows, columns;
};

/// An intensity or its logarithm, and the derivatives of that.
struct Output {
  Column value = 0;
  std::map<int, Column> slopes = {};  ///< by parameter
};

struct Program {
  std::vector<Instruction> once;  ///< fills the kept columns
  std::vector<Instruction> each;
  std::vector<Call> calls;
  std::vector<Number> numbers;
  std::vector<FormulaNumbers> formulas;
  std::vector<int> guards;  ///< places among the numbers; see Arguments::guard
  int columns = first_free;
  int kept_columns = 0;
  Column first_fast = 0;  ///< 0 if it has no fast columns
  std::vector<Output> outputs;
  /// The first has one row, with each output's value and slopes in turn.
  std::vector<Table> tables;
};

/// ln I and its derivatives. The second table has the products of those.
Program data_program(Plan const& plan);
/// I and its derivatives, for the sums with a floating shape.
Program yield_program(Plan const& plan);
/// A table for each sum, over the real and imaginary parts of its amplitudes. Where shapes float, the outputs are the
/// intensities of the reaction and of each such amplitude, with their derivatives through the shapes alone.
Program integral_program(Plan const& plan);
/// Leaves I in the only kept column.
Program intensity_program(Plan const& plan);

/// For fixed shapes. Keeps the complex value of each amplitude, and has a table for the squares in each kept column.
Program amplitude_program(Plan const& plan);

/// Works out the program's numbers. Without parameters, only those are right that no parameter changes.
void write_numbers(Program const& program, std::span<double const> parameters, double* numbers);

/// For an event in one pass. Every shape counts as the simplest resonance with two parameters does.
double flops_of(Program const& program);

}  // namespace granary::amplitude::detail
