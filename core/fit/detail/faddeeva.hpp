#pragma once

#include <numbers>

#include "core/runtime/device/branchless_math.hpp"

namespace granary::fit::detail {

/// The real part of w(x + i y), and its derivatives.
struct Faddeeva {
  runtime::Simd<double> value, by_x, by_y;
};

/// w(z) is i / pi times the integral of exp(-t^2) / (z - t), for y >= 0. The trapezoidal rule gives that to all digits,
/// with a term for the pole (Matta and Reichel, 1971). Its points here lie evenly about x, so that none comes close to
/// z. All terms of their sum are then positive, and even far in a tail no digit is lost.
GRANARY_OUT_OF_LINE Faddeeva faddeeva(runtime::Simd<double> x, runtime::Simd<double> y) {
  using namespace runtime;
  using V = Simd<double>;
  constexpr double step = 0.5;
  constexpr int points_each_side = 14;
  constexpr double ratio_change = 0.6065306597126334;  // exp(-2 step^2)
  constexpr double turn = 2 * std::numbers::pi / step;
  V const rounded = (x + double{step * branchless::rounder}) - double{step * branchless::rounder};
  V const centre = magnitude(x) < splat(1e14) ? rounded : x;
  V const first = (x - centre) - (points_each_side - 0.5) * step;
  V weight = double{step * std::numbers::inv_pi} * branchless::exp(-first * first);
  V ratio = branchless::exp(-step * (2.0 * first + step));
  V distance = centre + (points_each_side - 0.5) * step;
  V sum{};
  V by_x{};
  V by_y{};
  for (int point = 0; point < 2 * points_each_side; ++point) {
    V const inverse = branchless::reciprocal_of_normal(distance * distance + y * y);
    V const term = weight * inverse;
    sum += term;
    by_x += term * (distance * inverse);
    by_y += term * ((distance - y) * (distance + y) * inverse);
    weight *= ratio;
    ratio *= ratio_change;
    distance -= step;
  }
  V const wave = branchless::exp(-turn * y);
  V const share = branchless::reciprocal_of_normal(1.0 + wave);
  V const size = 2.0 * share * branchless::exp(y * (y - turn) - x * x);
  V sine;
  V cosine;
  branchless::sincos(2.0 * x * y, sine, cosine);
  auto const has_pole = (y < splat(turn / 2)) & (size > V{});
  V const real = has_pole ? size * cosine : V{};
  V const imaginary = has_pole ? -size * sine : V{};
  V const twist = turn * share - 2.0 * y;
  return {y * sum + real, -2.0 * (y * by_x + x * real) - twist * imaginary, by_y + 2.0 * x * imaginary - twist * real};
}

}  // namespace granary::fit::detail
