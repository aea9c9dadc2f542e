// Runs a program on a few vectors of bins at once, so that decoding an instruction is paid once for all of them.
#pragma once

#include <numbers>

#include "core/fit/detail/faddeeva.hpp"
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
    case Function::abs: return magnitude(a);
    case Function::sign: return a > V{} ? splat(1.0) : a < V{} ? splat(-1.0) : V{};
    case Function::positive: return a > V{} ? splat(1.0) : V{};
    default: return generate<double>([&](int l) { return rare_function(function, lane(a, l), lane(b, l), tables); });
  }
}

/// A thread's view of the slots: `Batch` vectors in each, `Threads` apart so that neighbouring threads are adjacent.
template <int Batch, int Threads>
struct Slots {
  static constexpr int batch = Batch;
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

/// Holds the latest result for a thread's bins in registers.
template <int Batch, int Threads>
class Interpreter {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Interpreter(Slots<Batch, Threads> slots, Table const* tables)
      : slots_(slots), tables_(tables) {}

  /// The list has an entry beyond `length`, since a GPU fetches the start of each instruction during the one before.
  KOKKOS_FORCEINLINE_FUNCTION void run(Instruction const* list, int length) {
    Instruction const* next = list;
    Instruction::Slots next_slot = next->slot;
    Function next_function = next->function;
    auto const go_to = [&](Instruction const* entry) {
      next = entry;
      next_slot = entry->slot;
      next_function = entry->function;
    };
    for (Instruction const* const end = list + length; next != end;) {
      // Most instructions are plain arithmetic, which takes fewer copies of registers in a loop of its own.
      while (next_function == Function::none) {
        Instruction::Slots const slot = next_slot;
        Instruction::Constants const constant = next->constant;
        go_to(next + 1);
        load_first(slot);
        multiply_and_add(slot, constant);
        store_result(slot);
        if (next == end) return;
      }
      Instruction const& now = *next;
      Instruction::Slots const slot = next_slot;
      Function const function = next_function;
      Instruction::Constants const constant = now.constant;
      go_to(next + 1);
      load_first(slot);
      if (function < Function::repeat) {
        multiply_and_add(slot, constant);
        apply_to_one(function, now, list);
      } else if (function == Function::constant) {
        each([&](V& v, int) { v = splat(constant.c); });
      } else if (function == Function::repeat) {
        each([](V& v, int) { v += 1.0; });
        if (entry_in(list).function == Function::quadrature_point) go_to(&now - now.third_result);
      } else {
        apply_to_two(now);
      }
      store_result(slot);
    }
  }

 private:
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION void each(Update const& update) {
    GRANARY_UNROLL
    for (int k = 0; k < Batch; ++k) update(value_[k], k);
  }

  KOKKOS_FORCEINLINE_FUNCTION void load_first(Instruction::Slots slot) {
    if (slot.a >= 0) each([&](V& v, int k) { v = slots_.get(slot.a, k); });
  }
  KOKKOS_FORCEINLINE_FUNCTION void store_result(Instruction::Slots slot) {
    if (slot.result >= 0) each([&](V& v, int k) { slots_.set(slot.result, k, v); });
  }
  KOKKOS_FORCEINLINE_FUNCTION void keep(int slot, int k, V value) const {
    if (slot >= 0) slots_.set(slot, k, value);
  }

  /// The one that the latest result gives the number of.
  KOKKOS_FORCEINLINE_FUNCTION Instruction const& entry_in(Instruction const* list) const {
    return list[static_cast<int>(lane(value_[0], 0))];
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply_and_add(Instruction::Slots slot, Instruction::Constants constant) {
    if (slot.c >= 0 && slot.b >= 0) {
      each([&](V& v, int k) { v = v * slots_.get(slot.b, k) + slots_.get(slot.c, k); });
    } else if (slot.c >= 0) {
      each([&](V& v, int k) { v = v * constant.b + slots_.get(slot.c, k); });
    } else if (slot.b >= 0) {
      each([&](V& v, int k) { v = v * slots_.get(slot.b, k) + constant.c; });
    } else {
      each([&](V& v, int) { v = v * constant.b + constant.c; });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_to_one(Function function, Instruction const& now, Instruction const* list) {
    int const second = now.second_result;
    if (function == Function::exp) {
      each([](V& v, int) { v = branchless::exp(v); });
    } else if (function == Function::bell) {
      double const factor = now.constant_d;
      int const third = now.third_result;
      each([&](V& v, int k) {
        V const u = v;
        v = branchless::exp(factor * (u * u));
        keep(second, k, u * v);
        keep(third, k, u * (u * v));
      });
    } else if (function == Function::cos_and_sin) {
      each([&](V& v, int k) {
        V sine;
        branchless::sincos(v, sine, v);
        keep(second, k, sine);
      });
    } else if (function == Function::reciprocal) {
      each([](V& v, int) { v = 1.0 / v; });
    } else if (function == Function::zero_for_nan) {
      each([](V& v, int) { v = v == v ? v : V{}; });  // NOLINT(misc-redundant-expression)
    } else if (function == Function::quadrature_point) {
      Instruction::Constants const point = entry_in(list).constant;
      each([&](V& v, int k) {
        v = splat(point.b);
        slots_.set(second, k, splat(point.c));
      });
    } else {
      each([&](V& v, int) { v = out_of_line(function, v, v, tables_); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply_to_two(Instruction const& now) {
    auto const first = [&](V v) { return (now.slot.a == Instruction::zero ? V{} : v) + now.constant.c; };
    auto const second = [&](int k) { return now.slot.b >= 0 ? slots_.get(now.slot.b, k) : splat(now.constant.b); };
    if (now.function == Function::faddeeva) {
      each([&](V& v, int k) {
        Faddeeva const found = faddeeva(first(v), second(k));
        v = found.value;
        keep(now.second_result, k, found.by_x);
        keep(now.third_result, k, found.by_y);
      });
    } else {
      each([&](V& v, int k) { v = out_of_line(now.function, first(v), second(k), tables_); });
    }
  }

  V value_[Batch] = {};
  Slots<Batch, Threads> slots_;
  Table const* tables_;
};

template <int Batch, int Threads>
KOKKOS_FORCEINLINE_FUNCTION void interpret(Instruction const* list, int length, Slots<Batch, Threads> slots,
                                           Table const* tables) {
  Interpreter<Batch, Threads>(slots, tables).run(list, length);
}

}  // namespace granary::fit::detail
