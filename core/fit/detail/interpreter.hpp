// Runs a program on a few vectors of bins at once, so that decoding an instruction is paid once for all of them.
#pragma once

#include "core/fit/detail/program.hpp"
#include "core/runtime/detail/simd_math.hpp"

namespace granary::fit::detail {

using namespace runtime;
using V = Simd<double>;

/// The functions that fits seldom need. One call for all of them keeps their code, and its registers, out of the loop.
KOKKOS_INLINE_FUNCTION double rare_function(Function function, double a, double b) {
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
    default: return ::atan2(a, b);
  }
}

GRANARY_OUT_OF_LINE V out_of_line(Function function, V a, V b) {
  switch (function) {
    case Function::pow: return runtime::pow(a, b);
    case Function::sqrt: return each_lane(a, [](double v) { return ::sqrt(v); });
    case Function::log: return runtime::log(a);
    case Function::sin: return runtime::sin(a);
    case Function::cos: return runtime::cos(a);
    case Function::abs: return magnitude(a);
    case Function::sign: return a > V{} ? splat(1.0) : a < V{} ? splat(-1.0) : V{};
    default: return generate<double>([&](int l) { return rare_function(function, lane(a, l), lane(b, l)); });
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

template <int Batch, int Threads>
KOKKOS_FORCEINLINE_FUNCTION void interpret(Instruction const* program, int length, double const* constants,
                                           Slots<Batch, Threads> slots) {
  V value[Batch] = {};
  auto const each = [&](auto const& update) {
    GRANARY_UNROLL
    for (int k = 0; k < Batch; ++k) update(value[k], k);
  };
  // Calls update(value, operand) for each vector.
  auto const with = [&](int operand, auto const& update) {
    if (operand >= 0) {
      each([&](V& v, int k) { update(v, slots.get(operand, k)); });
    } else if (operand <= Instruction::first_constant) {
      V const constant = splat(constants[Instruction::first_constant - operand]);
      each([&](V& v, int) { update(v, constant); });
    }
  };
  for (int at = 0; at < length; ++at) {
    Instruction const now = program[at];
    with(now.a, [](V& v, V a) { v = a; });
    if (now.function == Function::pow || now.function == Function::atan2) {
      with(now.b, [&](V& v, V b) { v = out_of_line(now.function, v, b); });
    } else {
      with(now.b, [](V& v, V b) { v *= b; });
      with(now.c, [](V& v, V c) { v += c; });
      if (now.function == Function::none) {
      } else if (now.function == Function::exp) {
        each([](V& v, int) { v = runtime::exp(v); });
      } else if (now.function == Function::reciprocal) {
        each([](V& v, int) { v = 1.0 / v; });
      } else if (now.function == Function::cos_and_sin) {
        each([&](V& v, int k) {
          V sine;
          runtime::sincos(v, sine, v);
          slots.set(now.second_result, k, sine);
        });
      } else {
        each([&](V& v, int) { v = out_of_line(now.function, v, v); });
      }
    }
    if (now.result >= 0) each([&](V& v, int k) { slots.set(now.result, k, v); });
  }
}

}  // namespace granary::fit::detail
