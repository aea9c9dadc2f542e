// A formula and its derivatives as one graph of shared subexpressions.
//
// A node is uniform if it does not depend on x; the host evaluates those, once per pass. Products keep their uniform
// factor outermost, where it merges with others, and a derivative's is applied to its sum instead of to every bin.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "core/fit/host/formula.hpp"

namespace granary::fit::detail {

class Graph {
 public:
  using Id = int;

  /// Operands have lower numbers than their users.
  struct Node {
    enum class Kind : std::uint8_t { number, x, parameter, add, multiply, call, table };
    Kind kind = Kind::number;
    Id a = -1;
    Id b = -1;  ///< -1 if there is no second operand
    Function function = Function::none;
    double number = 0;  ///< or the parameter's number, or a table's Relaxation
    bool uniform = true;
    bool affine = true;  ///< in x
    Id c = -1;           ///< a table's third operand

    /// Whether it varies, and is handed to the kernel.
    [[nodiscard]] bool is_input() const { return !uniform && a < 0; }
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

  [[nodiscard]] std::vector<Node> const& nodes() const { return nodes_; }
  /// The values of the nodes that are uniform or affine in x, by node.
  [[nodiscard]] std::vector<double> evaluate_affine(std::span<double const> parameters, double x) const;

 private:
  Id intern(Node node);
  Id number(double value);
  Id add(Id a, Id b);
  Id multiply(Id a, Id b);
  Id plain_product(Id a, Id b);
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
  std::map<std::tuple<Node::Kind, Id, Id, Id, Function, std::uint64_t>, Id> known_;
};

}  // namespace granary::fit::detail
