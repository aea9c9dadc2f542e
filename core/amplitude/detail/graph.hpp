// Real arithmetic as a list of nodes, each of them once. It simplifies as it grows, and can differentiate itself.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

namespace granary::amplitude::detail {

/// What the kernel knows beyond sums and products.
enum class Function : char {
  reciprocal,
  reciprocal_or_zero,  ///< 0 for 0, so that a root or an angle has a slope there
  sqrt,
  exp,
  log,
  sin,
  cos,
  abs,
  sign,
  floor,
  erf,
  erfc,
  atan2,  ///< the only one with two arguments
};

class Graph {
 public:
  static constexpr int most_parameters = 64;
  static constexpr std::size_t most_nodes = 100'000;

  enum class Kind : char { number, parameter, quantity, add, subtract, multiply, call };
  /// It refers to earlier nodes only.
  struct Node {
    Kind kind;
    int a = 0, b = 0;  ///< the operands; or in `a` the number of the parameter or the quantity
    Function function = {};
    double number = 0;
    bool per_event = false;
    std::uint64_t parameters = 0;  ///< a bit for each that it depends on

    [[nodiscard]] bool has_operands() const { return kind >= Kind::add; }
  };

  [[nodiscard]] Node const& operator[](int node) const { return nodes_[node]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] bool is(int node, double value) const {
    return nodes_[node].kind == Kind::number && nodes_[node].number == value;
  }

  /// These return a node's number. They throw InputError if the graph grows too large.
  int number(double value) { return insert({.kind = Kind::number, .number = value}); }
  int parameter(int which) { return insert({Kind::parameter, which}); }
  int quantity(int which) { return insert({Kind::quantity, which}); }
  int add(int a, int b);
  int subtract(int a, int b);
  int multiply(int a, int b);
  int call(Function function, int a) { return call(function, a, a); }
  int call(Function function, int a, int b) { return insert({Kind::call, a, b, function}); }

  /// The derivatives of these nodes by a parameter.
  std::vector<int> slopes(std::span<int const> of, int parameter);

  /// The value of every node. Without quantities, those that depend on the event are left at 0.
  [[nodiscard]] std::vector<double> evaluate(std::span<double const> parameters,
                                             std::span<double const> quantities = {}) const;

 private:
  int insert(Node node);
  /// Of a call, by its first argument.
  int outer_slope(int node);

  std::vector<Node> nodes_;
  std::map<std::tuple<Kind, int, int, Function, std::uint64_t>, int> known_;
};

}  // namespace granary::amplitude::detail
