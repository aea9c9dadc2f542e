#include "core/amplitude/detail/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <granary/error.hpp>
#include <numbers>
#include <string>

namespace granary::amplitude::detail {
namespace {

double result_of(Function function, double a, double b) {
  switch (function) {
    case Function::reciprocal: return 1 / a;
    case Function::reciprocal_or_zero: return a == 0 ? 0 : 1 / a;
    case Function::sqrt: return std::sqrt(a);
    case Function::exp: return std::exp(a);
    case Function::log: return std::log(a);
    case Function::sin: return std::sin(a);
    case Function::cos: return std::cos(a);
    case Function::abs: return std::abs(a);
    case Function::sign: return a > 0 ? 1 : a < 0 ? -1 : 0;
    case Function::floor: return std::floor(a);
    case Function::erf: return std::erf(a);
    case Function::erfc: return std::erfc(a);
    case Function::atan2: break;
  }
  return std::atan2(a, b);
}

double result_of(Graph::Node const& node, double a, double b) {
  switch (node.kind) {
    case Graph::Kind::add: return a + b;
    case Graph::Kind::subtract: return a - b;
    case Graph::Kind::multiply: return a * b;
    default: return result_of(node.function, a, b);
  }
}

}  // namespace

int Graph::insert(Node node) {
  if (node.has_operands()) {
    Node const& a = nodes_[node.a];
    Node const& b = nodes_[node.b];
    if (a.kind == Kind::number && b.kind == Kind::number) return number(result_of(node, a.number, b.number));
    node.per_event = a.per_event || b.per_event;
    node.parameters = a.parameters | b.parameters;
  } else {
    node.per_event = node.kind == Kind::quantity;
    node.parameters = node.kind == Kind::parameter ? std::uint64_t{1} << node.a : 0;
    node.number += 0.0;  // -0 becomes 0, so that a real number's angle is never -pi
  }
  auto const [place, is_new] =
      known_.try_emplace({node.kind, node.a, node.b, node.function, std::bit_cast<std::uint64_t>(node.number)}, size());
  if (is_new) nodes_.push_back(node);
  if (nodes_.size() > most_nodes)
    throw InputError("with its derivatives, the formula has over " + std::to_string(most_nodes) + " operations");
  return place->second;
}

int Graph::add(int a, int b) {
  if (is(a, 0) || is(b, 0)) return is(a, 0) ? b : a;
  if (a == b) return multiply(number(2), a);
  auto const is_negation = [&](int node) { return nodes_[node].kind == Kind::multiply && is(nodes_[node].a, -1); };
  if (is_negation(b)) return subtract(a, nodes_[b].b);
  if (is_negation(a)) return subtract(b, nodes_[a].b);
  return insert({Kind::add, std::min(a, b), std::max(a, b)});
}

int Graph::subtract(int a, int b) {
  if (is(b, 0)) return a;
  if (is(a, 0)) return multiply(number(-1), b);
  if (nodes_[b].kind == Kind::multiply && is(nodes_[b].a, -1)) return add(a, nodes_[b].b);
  return insert({Kind::subtract, a, b});
}

// The simpler factor comes first: a number, then what is the same for all events. Two such factors in a row become one,
// which costs the kernel nothing.
int Graph::multiply(int a, int b) {
  auto const order = [&](int node) {
    return std::tuple(nodes_[node].kind != Kind::number, nodes_[node].per_event, node);
  };
  if (order(b) < order(a)) std::swap(a, b);
  if (is(a, 0) || is(b, 0)) return number(0);
  if (is(a, 1)) return b;
  Node const inner = nodes_[b];
  if (!nodes_[a].per_event && inner.per_event && inner.kind == Kind::multiply && !nodes_[inner.a].per_event)
    return multiply(multiply(a, inner.a), inner.b);
  return insert({Kind::multiply, a, b});
}

int Graph::outer_slope(int node) {
  int const a = nodes_[node].a;
  auto const times = [&](double factor, int other) { return multiply(number(factor), other); };
  auto const bell = [&] { return call(Function::exp, times(-1, multiply(a, a))); };
  switch (nodes_[node].function) {
    case Function::reciprocal:
    case Function::reciprocal_or_zero: return times(-1, multiply(node, node));
    case Function::sqrt: return times(0.5, call(Function::reciprocal_or_zero, node));
    case Function::exp: return node;
    case Function::log: return call(Function::reciprocal, a);
    case Function::sin: return call(Function::cos, a);
    case Function::cos: return times(-1, call(Function::sin, a));
    case Function::abs: return call(Function::sign, a);
    case Function::erf: return times(2 * std::numbers::inv_sqrtpi, bell());
    case Function::erfc: return times(-2 * std::numbers::inv_sqrtpi, bell());
    default: return number(0);
  }
}

std::vector<int> Graph::slopes(std::span<int const> of, int parameter) {
  int const end = *std::max_element(of.begin(), of.end()) + 1;
  std::vector<bool> is_needed(end);
  for (int const node : of) is_needed[node] = true;
  for (int k = end; k-- > 0;)
    if (is_needed[k] && nodes_[k].has_operands()) is_needed[nodes_[k].a] = is_needed[nodes_[k].b] = true;

  std::vector<int> slope(end, number(0));
  for (int k = 0; k < end; ++k) {
    Node const node = nodes_[k];
    if (!is_needed[k] || (node.parameters >> parameter & 1) == 0) continue;
    int const a = node.a;
    int const b = node.b;
    if (node.kind == Kind::parameter) {
      slope[k] = number(1);
    } else if (node.kind == Kind::add || node.kind == Kind::subtract) {
      slope[k] = node.kind == Kind::add ? add(slope[a], slope[b]) : subtract(slope[a], slope[b]);
    } else if (node.kind == Kind::multiply) {
      int const first = multiply(slope[a], b);
      slope[k] = add(first, multiply(a, slope[b]));
    } else if (node.function == Function::atan2) {
      int const square = multiply(a, a);
      int const inverse = call(Function::reciprocal_or_zero, add(square, multiply(b, b)));
      int const first = multiply(slope[a], b);
      slope[k] = multiply(inverse, subtract(first, multiply(a, slope[b])));
    } else {
      slope[k] = multiply(outer_slope(k), slope[a]);
    }
  }
  std::vector<int> found;
  found.reserve(of.size());
  for (int const node : of) found.push_back(slope[node]);
  return found;
}

std::vector<double> Graph::evaluate(std::span<double const> parameters, std::span<double const> quantities) const {
  std::vector<double> values(nodes_.size());
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    Node const& node = nodes_[k];
    if (node.per_event && quantities.empty()) continue;
    switch (node.kind) {
      case Kind::number: values[k] = node.number; break;
      case Kind::parameter: values[k] = parameters[node.a]; break;
      case Kind::quantity: values[k] = quantities[node.a]; break;
      default: values[k] = result_of(node, values[node.a], values[node.b]);
    }
  }
  return values;
}

}  // namespace granary::amplitude::detail
