#include "core/fit/detail/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <granary/error.hpp>
#include <numbers>

namespace granary::fit::detail {

using Kind = Graph::Node::Kind;

namespace {

double combine(Graph::Node const& node, double a, double b) {
  if (node.kind == Kind::add) return a + b;
  if (node.kind == Kind::multiply) return a * b;
  return apply(node.function, a, b);
}

}  // namespace

Graph::Id Graph::intern(Node node) {
  if (node.a >= 0 && node.kind != Kind::table && node.kind != Kind::integral) {
    Node const& a = nodes_[node.a];
    Node const& b = nodes_[node.b >= 0 ? node.b : node.a];
    if (a.kind == Kind::number && b.kind == Kind::number) return number(combine(node, a.number, b.number));
    node.uniform = a.uniform && b.uniform && b.kind != Kind::table;
    node.within = a.within | b.within;
    node.calls = std::max(a.calls, b.calls);
    if (node.kind == Kind::call && !node.uniform) {
      bool const is_tame =
          node.function == Function::exp || node.function == Function::sin || node.function == Function::cos;
      node.calls = is_tame && node.calls == 0 ? 1 : 2;
    }
    node.affine = node.uniform || (a.affine && b.affine && node.kind == Kind::add) ||
                  (a.uniform && b.affine && node.kind == Kind::multiply);
  }
  auto const [place, added] =
      known_.try_emplace({node.kind, node.a, node.b, node.c, node.function, std::bit_cast<std::uint64_t>(node.number)},
                         static_cast<Id>(nodes_.size()));
  if (added) nodes_.push_back(node);
  return place->second;
}

Graph::Id Graph::number(double value) {
  return intern({.number = value});
}

Graph::Id Graph::add(Id a, Id b) {
  if (is(a, 0)) return b;
  if (is(b, 0)) return a;
  auto const left = split(a);
  auto const right = split(b);
  if (left.varying == right.varying && !nodes_[a].uniform)
    return multiply(add(left.uniform, right.uniform), left.varying);
  return intern({Kind::add, std::min(a, b), std::max(a, b)});
}

Graph::Factors Graph::split(Id id) {
  Node const node = nodes_[id];
  if (node.uniform) return {id, number(1)};
  if (node.kind == Kind::multiply && nodes_[node.a].uniform) return {node.a, node.b};
  return {number(1), id};
}

Graph::Id Graph::plain_product(Id a, Id b) {
  if (is(a, 1) || is(b, 0)) return b;
  if (is(b, 1) || is(a, 0)) return a;
  if (nodes_[a].uniform == nodes_[b].uniform && a > b) std::swap(a, b);
  return intern({Kind::multiply, a, b});
}

Graph::Id Graph::multiply(Id a, Id b) {
  auto const left = split(a);
  auto const right = split(b);
  return plain_product(plain_product(left.uniform, right.uniform), varying_product(left.varying, right.varying));
}

Graph::Id Graph::varying_product(Id a, Id b) {
  constexpr std::size_t most_factors = 6;
  if (nodes_[a].uniform || nodes_[b].uniform) return plain_product(a, b);
  std::vector<Id> all;
  for (Id const part : {a, b}) {
    auto const own = factors_.contains(part) ? factors_[part] : std::vector{part};
    all.insert(all.end(), own.begin(), own.end());
  }
  if (all.size() > most_factors) return plain_product(a, b);
  std::sort(all.begin(), all.end());
  if (!products_.contains(all)) factors_[products_[all] = plain_product(a, b)] = all;
  return products_[all];
}

Graph::Id Graph::without_nan(Id id) {
  return nodes_[id].calls > 1 ? call(Function::zero_for_nan, id) : id;
}

Graph::Id Graph::multiplied_out(Id id) {
  auto const [factor, varying] = split(id);
  Node const sum = nodes_[varying];
  if (sum.kind != Kind::add || !(nodes_[sum.a].uniform || nodes_[sum.b].uniform)) return id;
  return add(multiply(factor, sum.a), multiply(factor, sum.b));
}

Graph::Id Graph::call(Function function, Id a, Id b) {
  return intern({Kind::call, a, b, function});
}

Graph::Id Graph::reciprocal(Id a) {
  auto const [uniform, varying] = split(a);
  return multiply(call(Function::reciprocal, uniform), call(Function::reciprocal, varying));
}

Graph::Id Graph::power(Id a, Id b) {
  double const exponent = nodes_[b].number;
  if (nodes_[b].kind != Kind::number || exponent != std::trunc(exponent) || std::abs(exponent) > 16)
    return call(Function::pow, a, b);
  Id product = number(1);
  Id square = a;
  for (auto bits = static_cast<int>(std::abs(exponent)); bits != 0; bits /= 2, square = multiply(square, square))
    if (bits % 2 == 1) product = multiply(product, square);
  return exponent < 0 ? reciprocal(product) : product;
}

// The host must know how far a table has to reach, without visiting every bin.
Graph::Id Graph::look_up(Id time, Id table) {
  Node const& node = nodes_[table];
  if (!nodes_[node.a].uniform || !nodes_[node.b].uniform || !nodes_[node.c].uniform)
    throw InputError("a Kubo-Toyabe function with a field cannot be an argument of another");
  if (!nodes_[time].affine)
    throw InputError("the time in a Kubo-Toyabe function with a field must be linear in x, as in 2 * (x - shift)");
  return call(Function::kubo_toyabe, time, table);
}

Graph::Id Graph::begin_loop(Rule rule) {
  Integrals const own = Integrals{1} << loops_.size();
  auto const set_by_loop = [&] {
    return intern({.kind = Kind::in_loop,
                   .number = static_cast<double>(nodes_.size()),
                   .uniform = false,
                   .affine = false,
                   .within = own});
  };
  return loops_.emplace_back(Loop{rule, set_by_loop(), set_by_loop(), set_by_loop()}).abscissa;
}

Graph::Id Graph::integrate(Id integrand, int loop, bool is_derivative) {
  Integrals const own = Integrals{1} << loop;
  if ((nodes_[integrand].within & own) == 0) return integrand;
  if (!is_derivative) loops_[loop].within = nodes_[integrand].within & ~own;
  auto const [uniform, varying] = split(integrand);
  Id const summed = is_derivative ? without_nan(varying) : varying;
  return multiply(uniform, intern({.kind = Kind::integral,
                                   .a = summed,
                                   .number = static_cast<double>(loop),
                                   .uniform = false,
                                   .affine = false,
                                   .within = loops_[loop].within,
                                   .calls = 2}));
}

Graph::Id Graph::insert(Formula const& formula, bool parameters_vary) {
  using Term = Formula::Term::Kind;
  std::vector<Id> ids;
  auto const build = [&](Formula::Term const& term) {
    switch (term.kind) {
      case Term::number: return number(term.number);
      case Term::variable:
        return intern(
            {.kind = Kind::variable, .number = static_cast<double>(term.a), .uniform = false, .affine = term.a == 0});
      case Term::abscissa: return begin_loop(static_cast<Rule>(term.number));
      case Term::integral: return integrate(ids[term.a], formula.terms()[term.b].a, false);
      case Term::parameter:
        return intern({.kind = Kind::parameter,
                       .number = static_cast<double>(term.a),
                       .uniform = !parameters_vary,
                       .affine = !parameters_vary});
      case Term::add: return add(ids[term.a], ids[term.b]);
      case Term::subtract: return add(ids[term.a], multiply(number(-1), ids[term.b]));
      case Term::multiply: return multiply(ids[term.a], ids[term.b]);
      case Term::divide: return multiply(ids[term.a], reciprocal(ids[term.b]));
      case Term::table:
        return intern(
            {.kind = Kind::table, .a = ids[term.a], .b = ids[term.b], .number = term.number, .c = ids[term.c]});
      case Term::call: break;
    }
    if (term.function == Function::kubo_toyabe) return look_up(ids[term.a], ids[term.b]);
    if (term.function == Function::pow) return power(ids[term.a], ids[term.b]);
    return call(term.function, ids[term.a], takes_two_arguments(term.function) ? ids[term.b] : -1);
  };
  for (auto const& term : formula.terms()) ids.push_back(build(term));
  return ids[formula.root()];
}

Graph::Id Graph::slope(Id id, bool second) {
  Node const node = nodes_[id];
  Id const a = node.a;
  auto const scaled = [&](double factor, Id value) { return multiply(number(factor), value); };
  auto const one_plus_square = [&](double sign, Id value) {
    return add(number(1), scaled(sign, multiply(value, value)));
  };
  auto const bell = [&] {
    return scaled(2 * std::numbers::inv_sqrtpi, call(Function::exp, scaled(-1, multiply(a, a))));
  };
  switch (node.function) {
    case Function::exp: return id;
    case Function::log: return reciprocal(a);
    case Function::reciprocal: return scaled(-1, multiply(id, id));
    case Function::sqrt: return scaled(0.5, reciprocal(id));
    case Function::sin: return call(Function::cos, a);
    case Function::cos: return scaled(-1, call(Function::sin, a));
    case Function::tan: return one_plus_square(1, id);
    case Function::asin: return reciprocal(call(Function::sqrt, one_plus_square(-1, a)));
    case Function::acos: return scaled(-1, reciprocal(call(Function::sqrt, one_plus_square(-1, a))));
    case Function::atan: return reciprocal(one_plus_square(1, a));
    case Function::sinh: return call(Function::cosh, a);
    case Function::cosh: return call(Function::sinh, a);
    case Function::tanh: return one_plus_square(-1, id);
    case Function::asinh: return reciprocal(call(Function::sqrt, one_plus_square(1, a)));
    case Function::erf: return bell();
    case Function::erfc: return scaled(-1, bell());
    case Function::abs: return call(Function::sign, a);
    case Function::j0: return scaled(-1, call(Function::j1, a));
    case Function::dawson: return add(number(1), scaled(-2, multiply(a, id)));
    case Function::faddeeva: return call(second ? Function::faddeeva_by_b : Function::faddeeva_by_a, a, node.b);
    case Function::kubo_toyabe: return second ? number(0) : call(Function::kubo_toyabe_by_time, a, node.b);
    case Function::pow:
      return second ? multiply(id, call(Function::log, a)) : multiply(node.b, power(a, add(node.b, number(-1))));
    case Function::atan2:
      return multiply(second ? scaled(-1, a) : node.b, reciprocal(add(multiply(a, a), multiply(node.b, node.b))));
    default: return number(0);
  }
}

Graph::Adjoints Graph::adjoints_of(Id value, int loop) {
  Adjoints waiting{{value, number(1)}};
  Adjoints found;
  while (!waiting.empty()) {
    auto const [id, adjoint] = *waiting.rbegin();
    waiting.erase(id);
    Node const node = nodes_[id];
    if (is(adjoint, 0)) continue;
    if (loop == outside_all_loops ? node.kind == Kind::parameter : (node.within >> loop & 1) == 0) {
      found[id] = adjoint;
      continue;
    }
    auto const pass_on = [&, adjoint = adjoint](Id operand, Id local) {
      Id& sum = waiting.try_emplace(operand, number(0)).first->second;
      sum = add(sum, multiply(adjoint, local));
    };
    if (node.kind == Kind::integral) {
      auto const inner = static_cast<int>(node.number);
      for (auto const& [operand, local] : adjoints_of(node.a, inner)) pass_on(operand, integrate(local, inner, true));
      continue;
    }
    if (node.function == Function::kubo_toyabe) {
      Node const table = nodes_[node.b];
      pass_on(table.a, call(Function::kubo_toyabe_by_frequency, node.a, node.b));
      pass_on(table.b, call(Function::kubo_toyabe_by_width, node.a, node.b));
      pass_on(table.c, call(Function::kubo_toyabe_by_hop, node.a, node.b));
    }
    for (bool const second : {false, true}) {
      Id const operand = second ? node.b : node.a;
      Id const other = second ? node.a : node.b;
      if (operand >= 0)
        pass_on(operand, node.kind == Kind::add ? number(1) : node.kind == Kind::multiply ? other : slope(id, second));
    }
  }
  return found;
}

std::vector<Graph::Id> Graph::differentiate(Id value, std::size_t count) {
  std::vector<Id> derivatives(count, number(0));
  for (auto const& [parameter, adjoint] : adjoints_of(value, outside_all_loops))
    derivatives[static_cast<std::size_t>(nodes_[parameter].number)] = adjoint;
  return derivatives;
}

std::vector<double> Graph::evaluate_affine(std::span<double const> parameters, double x) const {
  std::vector<double> values(nodes_.size());
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    Node const& node = nodes_[id];
    if (!node.affine || node.kind == Kind::table) continue;
    values[id] = node.kind == Kind::number      ? node.number
                 : node.kind == Kind::variable  ? x
                 : node.kind == Kind::parameter ? parameters[static_cast<std::size_t>(node.number)]
                                                : combine(node, values[node.a], node.b >= 0 ? values[node.b] : 0);
  }
  return values;
}

}  // namespace granary::fit::detail
