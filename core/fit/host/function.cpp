#include "core/fit/host/function.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>

namespace granary::fit {
namespace {

/// By the power series of its integral, or the asymptotic series.
double dawson(double x) {
  bool const near = std::abs(x) < 6.5;
  double sum = 0;
  double term = near ? x : 0.5 / x;
  for (int k = 0; std::abs(term) > 1e-17 * std::abs(sum); ++k) {
    sum += near ? term / (2 * k + 1) : term;
    term *= near ? x * x / (k + 1) : (k + 0.5) / (x * x);
  }
  if (std::isnan(x)) return x;
  return near ? std::exp(-x * x) * sum : sum;
}

struct ComplexWithSlope {
  std::complex<double> value, slope;
};

/// w(z) is i / pi times the integral of exp(-t^2) / (z - t). The trapezoidal rule gives that to all digits, with a term
/// for the pole (Matta and Reichel, 1971). Of two fixed grids, this takes the one that keeps further from z.
ComplexWithSlope faddeeva(double x, double y) {
  using Complex = std::complex<double>;
  constexpr double step = 0.4375;
  constexpr int half_steps = 30;
  static auto const weights = [] {
    std::array<double, half_steps + 1> all{};
    for (int k = 0; k <= half_steps; ++k) all[k] = step * std::numbers::inv_pi * std::exp(-std::pow(k * step / 2, 2));
    return all;
  }();
  Complex const z(x, y);
  Complex const i(0, 1);
  bool const is_shifted = std::abs(std::remainder(x, step)) < step / 4;
  ComplexWithSlope sum;
  for (int k = (is_shifted ? 1 : 0) - half_steps; k <= half_steps; k += 2) {
    Complex const distance = z - k * step / 2;
    Complex const inverse = std::conj(distance) / std::norm(distance);
    sum.value += i * inverse * weights[std::abs(k)];
    sum.slope -= i * inverse * inverse * weights[std::abs(k)];
  }
  if (y >= std::numbers::pi / step || std::abs(x) > 30) return sum;
  Complex const turn = -2 * std::numbers::pi / step * i;
  Complex const wave = (is_shifted ? 1.0 : -1.0) * std::exp(turn * z);
  Complex const pole = 2.0 * std::exp(-z * z) / (1.0 + wave);
  return {sum.value + pole, sum.slope - pole * (2.0 * z + turn * wave / (1.0 + wave))};
}

}  // namespace

double apply(Function function, double a, double b) {
  switch (function) {
    case Function::exp: return std::exp(a);
    case Function::log: return std::log(a);
    case Function::reciprocal: return 1 / a;
    case Function::sqrt: return std::sqrt(a);
    case Function::sin: return std::sin(a);
    case Function::cos: return std::cos(a);
    case Function::tan: return std::tan(a);
    case Function::asin: return std::asin(a);
    case Function::acos: return std::acos(a);
    case Function::atan: return std::atan(a);
    case Function::sinh: return std::sinh(a);
    case Function::cosh: return std::cosh(a);
    case Function::tanh: return std::tanh(a);
    case Function::asinh: return std::asinh(a);
    case Function::erf: return std::erf(a);
    case Function::erfc: return std::erfc(a);
    case Function::abs: return std::abs(a);
    case Function::sign: return a > 0 ? 1 : a < 0 ? -1 : 0;
    case Function::positive: return a > 0 ? 1 : 0;
    case Function::floor: return std::floor(a);
    case Function::j0: return ::j0(a);
    case Function::j1: return ::j1(a);
    case Function::dawson: return dawson(a);
    case Function::zero_for_nan: return std::isnan(a) ? 0 : a;
    case Function::faddeeva: return faddeeva(a, b).value.real();
    case Function::faddeeva_by_a: return faddeeva(a, b).slope.real();
    case Function::faddeeva_by_b: return -faddeeva(a, b).slope.imag();
    case Function::pow: return b == 2 ? a * a : std::pow(a, b);
    case Function::atan2: return std::atan2(a, b);
    default: return a;
  }
}

}  // namespace granary::fit
