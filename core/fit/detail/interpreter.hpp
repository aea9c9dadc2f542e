// Runs a program on a few vectors of bins at once, so that decoding an instruction is paid once for all of them.
#pragma once

#include <numbers>

#include "core/fit/detail/kubo_toyabe/table.hpp"
#include "core/fit/detail/program.hpp"
#include "core/runtime/device/simd_math.hpp"

namespace granary::fit::detail {

using namespace runtime;
using V = Simd<double>;

/// The sum of exp(-(x - n h)^2) / (n sqrt(pi)) over odd n, which for h = 1/4 is within 1e-17 (Rybicki, 1989).
KOKKOS_INLINE_FUNCTION double dawson(double x) {
  if (::fabs(x) > 1e8) return 0.5 / x;
  constexpr double h = 0.25;
  constexpr double ratio_change = 0.6065306597126334;  // exp(-8 h^2)
  double const centre = 2 * ::rint(x / (2 * h));
  double const offset = x - centre * h;
  double sum = 0;
  for (double side = -1; side < 2; side += 2) {
    double term = ::exp(-(offset - side * h) * (offset - side * h));
    double ratio = ::exp(4 * h * side * offset);
    for (int n = 1; n < 28; n += 2, ratio *= ratio_change, term *= ratio) sum += term / (centre + side * n);
  }
  return std::numbers::inv_sqrtpi * sum;
}

/// The functions that fits seldom need. One call for all of them keeps their code, and its registers, out of the loop.
KOKKOS_INLINE_FUNCTION double rare_function(Function function, double a, double b, Table const* tables) {
  switch (function) {
    case Function::tan: return ::tan(a);
    case Function::asin: return ::asin(a);
    case Function::acos: return ::acos(a);
    case Function::atan: return ::atan(a);
    case Function::sinh: return ::sinh(a);
    case Function::cosh: return ::cosh(a);
    case Function::tanh: return ::tanh(a);
    case Function::asinh: return ::asinh(a);
    case Function::erf: return ::erf(a);
    case Function::erfc: return ::erfc(a);
    case Function::floor: return ::floor(a);
    case Function::j0: return ::j0(a);
    case Function::j1: return ::j1(a);
    case Function::dawson: return dawson(a);
    case Function::atan2: return ::atan2(a, b);
    default: return tables[static_cast<int>(b)].at(a, function);
  }
}

GRANARY_OUT_OF_LINE V out_of_line(Function function, V a, V b, Table const* tables) {
  switch (function) {
    case Function::pow: return runtime::pow(a, b);
    case Function::sqrt: return square_root<double>(a);
    case Function::log: return runtime::log(a);
    case Function::sin: return runtime::sin(a);
    case Function::cos: return runtime::cos(a);
    case Function::abs: return magnitude(a);
    case Function::sign: return a > V{} ? splat(1.0) : a < V{} ? splat(-1.0) : V{};
    case Function::positive: return a > V{} ? splat(1.0) : V{};
    default: return generate<double>([&](int l) { return rare_function(function, lane(a, l), lane(b, l), tables); });
  }
}

/// A thread's view of the slots: `Batch` vectors in each, `Threads` apart so that neighbouring threads are adjacent.
template <int Batch, int Threads>
struct Slots {
  static constexpr int stride = Threads * lanes<double>;
  static constexpr int size = Batch * stride;
  double* data;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V get(int slot, int k) const {
    return load(data + slot * size + k * stride);
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int slot, int k, V value) const {
    store(data + slot * size + k * stride, value);
  }
};

/// The list has one entry more than `length`, since each instruction is fetched while the one before it runs.
template <int Batch, int Threads>
KOKKOS_FORCEINLINE_FUNCTION void interpret(Instruction const* program, int length, Slots<Batch, Threads> slots,
                                           Table const* tables) {
  V value[Batch] = {};
  auto const each = [&](auto const& update) {
    GRANARY_UNROLL
    for (int k = 0; k < Batch; ++k) update(value[k], k);
  };
  Instruction next = program[0];
  for (int at = 1; at <= length; ++at) {
    Instruction const now = on_gpu ? next : program[at - 1];
    next = program[at];
    V const constant_b = splat(now.constant_b);
    V const constant_c = splat(now.constant_c);
    if (now.a >= 0) each([&](V& v, int k) { v = slots.get(now.a, k); });
    if (now.a == Instruction::zero) each([](V& v, int) { v = V{}; });
    if (now.function >= Function::pow) {
      each([&](V& v, int k) {
        v = out_of_line(now.function, v + constant_c, now.b >= 0 ? slots.get(now.b, k) : constant_b, tables);
      });
    } else if (now.c >= 0) {
      each([&](V& v, int k) { v = v * (now.b >= 0 ? slots.get(now.b, k) : constant_b) + slots.get(now.c, k); });
    } else if (now.b >= 0) {
      each([&](V& v, int k) { v = v * slots.get(now.b, k) + constant_c; });
    } else {
      each([&](V& v, int) { v = v * constant_b + constant_c; });
    }

    if (now.function != Function::none) {
      if (now.function == Function::exp) {
        each([](V& v, int) { v = runtime::exp(v); });
      } else if (now.function == Function::reciprocal) {
        each([](V& v, int) { v = 1.0 / v; });
      } else if (now.function == Function::cos_and_sin) {
        each([&](V& v, int k) {
          V sine;
          runtime::sincos(v, sine, v);
          slots.set(now.second_result, k, sine);
        });
      } else if (now.function < Function::pow) {
        each([&](V& v, int) { v = out_of_line(now.function, v, v, tables); });
      }
    }
    if (now.result >= 0) each([&](V& v, int k) { slots.set(now.result, k, v); });
  }
}

}  // namespace granary::fit::detail
