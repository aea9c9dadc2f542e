// A formula and its derivatives as one graph of shared subexpressions.
//
// A node is uniform if it does not depend on x; the host evaluates those, once per pass. Products keep their uniform
// factor outermost, where it merges with others, and a derivative's is applied to its sum instead of to every bin.
// The derivatives of an integral are integrals over the same points, so one loop serves them all.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "core/fit/host/formula.hpp"
#include "core/fit/host/quadrature.hpp"

namespace granary::fit::detail {

class Graph {
 public:
  using Id = int;

  /// Operands have lower numbers than their users.
  struct Node {
    enum class Kind : std::uint8_t { number, variable, parameter, add, multiply, call, table, in_loop, integral };
    Kind kind = Kind::number;
    Id a = -1;
    Id b = -1;  ///< -1 if there is no second operand
    Function function = Function::none;
    double number = 0;  ///< or that of the parameter, variable or integral's loop, or a table's Relaxation
    bool uniform = true;
    bool affine = true;  ///< in x
    Id c = -1;           ///< a table's third operand
    Integrals within = 0;
    int calls = 0;  ///< 0 for a polynomial, 1 with sines and exponentials of polynomials, and 2 with any other call

    /// Whether it varies, and is handed to the kernel or set by a loop.
    [[nodiscard]] bool is_input() const { return !uniform && a < 0; }
  };

  /// Over the points of a quadrature rule.
  struct Loop {
    Rule rule;
    Id abscissa, weight, counter;
    Integrals within = 0;
  };

  /// uniform * varying, either of which may be the number 1.
  struct Factors {
    Id uniform;
    Id varying;
  };

  /// Adds the formula's value. Its parameters are uniform unless they `vary` like x.
  Id insert(Formula const& formula, bool parameters_vary);
  /// Adds the derivatives of `value` by each of `count` parameters, in reverse mode: their cost is a small multiple of
  /// the value's, however many there are.
  std::vector<Id> differentiate(Id value, std::size_t count);
  Factors split(Id id);
  /// For a derivative, with 0 wherever it would be 0 times infinity, as that of (a x)^b is at x = 0.
  Id without_nan(Id id);
  /// The same value, where k (a v + b) becomes (k a) v + k b, which is one instruction.
  Id multiplied_out(Id id);

  [[nodiscard]] std::vector<Node> const& nodes() const { return nodes_; }
  [[nodiscard]] Loop const& loop(Node const& integral) const {
    return loops_[static_cast<std::size_t>(integral.number)];
  }
  /// The values of the nodes that are uniform or affine in x, by node.
  [[nodiscard]] std::vector<double> evaluate_affine(std::span<double const> parameters, double x) const;

 private:
  /// The derivatives of one value by nodes.
  using Adjoints = std::map<Id, Id>;
  static constexpr int outside_all_loops = -1;

  Id intern(Node node);
  Id begin_loop(Rule rule);
  Id integrate(Id integrand, int loop, bool is_derivative);
  /// By the nodes that enter the loop from outside, or else by the parameters.
  Adjoints adjoints_of(Id value, int loop);
  Id number(double value);
  Id add(Id a, Id b);
  Id multiply(Id a, Id b);
  Id plain_product(Id a, Id b);
  Id varying_product(Id a, Id b);
  Id reciprocal(Id a);
  Id power(Id a, Id b);
  Id look_up(Id time, Id table);
  Id call(Function function, Id a, Id b = -1);
  /// The derivative of a call by its first or second argument.
  Id slope(Id id, bool second);
  [[nodiscard]] bool is(Id id, double value) const {
    return nodes_[id].kind == Node::Kind::number && nodes_[id].number == value;
  }

  std::vector<Node> nodes_;
  std::vector<Loop> loops_;
  /// Short products of varying factors, by their sorted factors and the other way round. Derivatives multiply the same
  /// ones in many orders.
  std::map<std::vector<Id>, Id> products_;
  std::map<Id, std::vector<Id>> factors_;
  std::map<std::tuple<Node::Kind, Id, Id, Id, Function, std::uint64_t>, Id> known_;
};

}  // namespace granary::fit::detail
