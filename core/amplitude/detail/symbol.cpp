#include "core/amplitude/detail/symbol.hpp"

#include <cmath>
#include <granary/error.hpp>

namespace granary::amplitude::detail {
namespace {

Symbol modulus_of(Symbol z) {
  return z.is_real() ? z.through(Function::abs) : modulus_squared(z).through(Function::sqrt);
}

Symbol logarithm_of(Symbol z) {
  if (z.is_real()) return z.through(Function::log);
  return 0.5 * modulus_squared(z).through(Function::log) + times_i(argument_of(z));
}

Symbol root_of(Symbol z) {
  return z.is_real() ? z.through(Function::sqrt) : complex_root(z);
}

Symbol power_of(Symbol base, Symbol exponent) {
  double const twice = exponent.is_number() ? 2 * exponent.number() : HUGE_VAL;
  if (twice != std::trunc(twice) || std::abs(twice) > 200) return exponential(exponent * logarithm_of(base));
  auto const halves = static_cast<int>(twice);
  return halves % 2 == 0 ? whole_power(base, halves / 2) : whole_power(root_of(base), halves);
}

/// exp(i angle). For a whole multiple of an angle that was found from its sides, those give it by plain arithmetic.
Symbol phase_of(Symbol angle) {
  Graph const& graph = *angle.graph;
  Graph::Node node = graph[angle.re];
  double multiple = 1;
  if (node.kind == Graph::Kind::multiply && graph[node.a].kind == Graph::Kind::number) {
    multiple = graph[node.a].number;
    node = graph[node.b];
  }
  if (node.kind != Graph::Kind::call || node.function != Function::atan2 || multiple != std::trunc(multiple) ||
      std::abs(multiple) > 30)
    return angle.through(Function::cos) + times_i(angle.through(Function::sin));
  Symbol const sides{angle.graph, node.b, node.a};
  Symbol const length = modulus_of(sides);
  Symbol const unit =
      length.through(Function::reciprocal_or_zero) * sides + (1.0 + -1.0 * length.through(Function::sign));
  return whole_power(multiple < 0 ? conjugate(unit) : unit, static_cast<int>(std::abs(multiple)));
}

Symbol hyperbolic(Symbol z, double sign) {
  return 0.5 * (exponential(z) + sign * exponential(-1.0 * z));
}

Symbol sine_of(Symbol z) {
  return z.is_real() ? phase_of(z).imag() : -1.0 * times_i(hyperbolic(times_i(z), -1));
}

Symbol cosine_of(Symbol z) {
  return z.is_real() ? phase_of(z).real() : hyperbolic(times_i(z), 1);
}

Symbol apply_to_real(fit::Function function, Symbol a, Symbol b) {
  auto const angle = [](Symbol y, Symbol x) { return argument_of(x + times_i(y)); };
  switch (function) {
    case fit::Function::asin: return angle(a, root_of(1.0 + -1.0 * a * a));
    case fit::Function::acos: return angle(root_of(1.0 + -1.0 * a * a), a);
    case fit::Function::atan: return angle(a, a.constant(1));
    case fit::Function::atan2: return angle(a, b);
    case fit::Function::asinh: return logarithm_of(a + root_of(1.0 + a * a));
    case fit::Function::erf: return a.through(Function::erf);
    case fit::Function::erfc: return a.through(Function::erfc);
    case fit::Function::sign: return a.through(Function::sign);
    case fit::Function::positive: return 0.5 * a.through(Function::sign) * (1.0 + a.through(Function::sign));
    case fit::Function::floor: return a.through(Function::floor);
    default: throw InputError("amplitudes have no j0, dawson, erfcx, voigt or expgauss, and no functions of muSR");
  }
}

}  // namespace

Symbol operator+(Symbol a, Symbol b) {
  return {a.graph, a.graph->add(a.re, b.re), a.graph->add(a.im, b.im)};
}

Symbol operator-(Symbol a, Symbol b) {
  return {a.graph, a.graph->subtract(a.re, b.re), a.graph->subtract(a.im, b.im)};
}

Symbol operator*(Symbol a, Symbol b) {
  Graph& graph = *a.graph;
  Symbol const by_real{&graph, graph.multiply(a.re, b.re), graph.multiply(a.re, b.im)};
  Symbol const by_imaginary{&graph, graph.multiply(a.im, b.im), graph.multiply(a.im, b.re)};
  return {&graph, graph.subtract(by_real.re, by_imaginary.re), graph.add(by_real.im, by_imaginary.im)};
}

Symbol operator/(Symbol a, Symbol b) {
  if (b.is_real()) return a * b.through(Function::reciprocal);
  Symbol const inverse = modulus_squared(b).through(Function::reciprocal);
  return a.is_real() ? (a * inverse) * conjugate(b) : inverse * (a * conjugate(b));
}

Symbol operator*(double a, Symbol b) {
  return b.constant(a) * b;
}

Symbol operator+(double a, Symbol b) {
  return b.constant(a) + b;
}

Symbol times_i(Symbol z) {
  return {z.graph, (-1.0 * z.imag()).re, z.re};
}

Symbol conjugate(Symbol z) {
  return {z.graph, z.re, (-1.0 * z.imag()).re};
}

Symbol modulus_squared(Symbol z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

Symbol argument_of(Symbol z) {
  return z.of_node(z.graph->call(Function::atan2, z.im, z.re));
}

// By the half angle, which unlike (|z| - Re z) / 2 loses no digits, and no slope, near the real axis.
Symbol complex_root(Symbol z) {
  Symbol const size = modulus_of(z).through(Function::sqrt);
  if (!z.is_real()) return size * exponential(times_i(0.5 * argument_of(z)));
  Symbol const half_sign = 0.5 * z.through(Function::sign);
  return size * ((0.5 + half_sign) + times_i(0.5 + -1.0 * half_sign));
}

Symbol exponential(Symbol z) {
  return z.through(Function::exp) * phase_of(z.imag());
}

Symbol whole_power(Symbol base, int exponent) {
  if (exponent < 0) return base.constant(1) / whole_power(base, -exponent);
  if (exponent == 0) return base.constant(1);
  Symbol const half = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

Symbol apply(fit::Function function, Symbol a, Symbol b) {
  switch (function) {
    case fit::Function::exp: return exponential(a);
    case fit::Function::log: return logarithm_of(a);
    case fit::Function::sqrt: return root_of(a);
    case fit::Function::abs: return modulus_of(a);
    case fit::Function::pow: return power_of(a, b);
    case fit::Function::sin: return sine_of(a);
    case fit::Function::cos: return cosine_of(a);
    case fit::Function::tan: return sine_of(a) / cosine_of(a);
    case fit::Function::sinh: return hyperbolic(a, -1);
    case fit::Function::cosh: return hyperbolic(a, 1);
    case fit::Function::tanh: return 1.0 + a.constant(-2) / (1.0 + exponential(2.0 * a));
    default: break;
  }
  if (!a.is_real() || !b.is_real())
    throw InputError(
        "inverse functions, erf, sign, step, min, max and floor take real numbers, but here is a complex one");
  return apply_to_real(function, a, b);
}

}  // namespace granary::amplitude::detail
