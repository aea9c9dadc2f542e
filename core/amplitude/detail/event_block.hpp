// A team's work on one block of events. Its columns stay in the cache from one instruction to the next.
#pragma once

#include "core/amplitude/detail/program.hpp"
#include "core/amplitude/detail/traits.hpp"

namespace granary::amplitude::detail {

using runtime::lanes;
using runtime::load;
using runtime::on_gpu;
using runtime::store;

inline constexpr int block_events = on_gpu ? 256 : 128;
/// The side of the square of a table whose sums fit in registers.
inline constexpr int tile_side = on_gpu ? 4 : 3;

struct Tile {
  int height;  ///< 1 or tile_side
  Column rows[tile_side];
  Column columns[tile_side];
};

struct EventBlock {
  double* work;
  double* kept;
  Event event;  ///< the first
  int own;      ///< a thread takes the events own, own + step, ...
  int threads;
  struct Fast {
    double* values;
    Column first;
    int count;
  } fast = {};

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int step() const { return on_gpu ? threads : lanes<double>; }
  KOKKOS_FORCEINLINE_FUNCTION double* operator[](Column column) const {
    return column >= first_kept ? kept + Index{column - first_kept} * block_events
                                : work + Index{column} * block_events;
  }
  /// For a formula's operations, which alone use the fast columns.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double* of_formula(Column column) const {
    bool const is_fast = on_gpu && column >= fast.first && column < fast.first + fast.count;
    return is_fast ? fast.values + (column - fast.first) * block_events : (*this)[column];
  }
};

KOKKOS_FORCEINLINE_FUNCTION Complex<V> load_complex(double const* from) {
  return {load(from), load(from + block_events)};
}

KOKKOS_FORCEINLINE_FUNCTION void store_complex(double* to, Complex<V> const& z) {
  store(to, z.re);
  store(to + block_events, z.im);
}

struct KeepKinematics {
  EventBlock block;
  double* to;

  template <class Class>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Class const& object) const {
    for (int e = block.own; e < block_events; e += block.step()) {
      Event event = block.event;
      event.first += e;
      auto const kept = keep(object, event);
      GRANARY_UNROLL
      for (int c = 0; c != Kept<Class>::columns; ++c) store(to + c * block_events + e, kept.column[c]);
    }
  }
};

struct EvaluateShape {
  EventBlock block;
  double const* __restrict__ from;
  double const* __restrict__ values;
  double* __restrict__ to;

  template <class Class>
  KOKKOS_FORCEINLINE_FUNCTION void operator()([[maybe_unused]] Class const& object) const {
    if constexpr (HasParameters<Class>) {
      for (int e = block.own; e < block_events; e += block.step()) {
        Kept<Class> kept{};
        GRANARY_UNROLL
        for (int c = 0; c != Kept<Class>::columns; ++c) kept.column[c] = load(from + c * block_events + e);
        auto const z = evaluate(object, kept, values);
        store_complex(to + e, {z.re.value, z.im.value});
        GRANARY_UNROLL
        for (int i = 0; i < Class::parameters; ++i)
          store_complex(to + (2 + 2 * i) * block_events + e, {z.re.slope[i], z.im.slope[i]});
      }
    }
  }
};

template <bool Adds, bool RealPart>
KOKKOS_FORCEINLINE_FUNCTION void multiply(EventBlock const& block, Instruction const& i, double const* numbers) {
  // What Re b and Im b each add to number b, or to its conjugate.
  double const sign = i.conjugates ? -1 : 1;
  Complex<double> const of_re{numbers[i.number], sign * numbers[i.number + 1]};
  Complex<double> const of_im{-numbers[i.number + 1], sign * numbers[i.number]};
  double const* const a = block[i.a];
  double const* const b = block[i.b];
  double const* const bins = RealPart && i.bins >= 0 ? block[i.bins] : nullptr;
  double* const to = block[i.to];
  V const bin = runtime::splat<double>(i.bin);
  for (int e = block.own; e < block_events; e += block.step()) {
    Complex<V> z = load_complex(a + e) * (load(b + e) * of_re + load(b + block_events + e) * of_im);
    if (bins != nullptr) z.re = load(bins + e) == bin ? z.re : V{};
    store(to + e, Adds ? load(to + e) + z.re : z.re);
    if constexpr (!RealPart) store(to + block_events + e, Adds ? load(to + block_events + e) + z.im : z.im);
  }
}

/// An event without weight counts for nothing, even where its intensity is 0.
KOKKOS_FORCEINLINE_FUNCTION void take_logarithm(EventBlock const& block, double const* from, double* to) {
  for (int e = block.own; e < block_events; e += block.step()) {
    V const intensity = load(block[weight_column] + e) == V{} ? runtime::splat(1.0) : load(from + e);
    store(to + e, runtime::log(intensity));
    store_complex(to + block_events + e, {1.0 / intensity, V{}});
  }
}

/// A column, or a number for all events.
struct Operand {
  double const* values;
  int mask;

  KOKKOS_FORCEINLINE_FUNCTION Operand(EventBlock const& block, double const* numbers, Column column)
      : values(column < 0 ? numbers + ~column : block.of_formula(column)), mask(column < 0 ? 0 : ~0) {
    static_assert(lanes<double> <= uniform_copies);
  }
  KOKKOS_FORCEINLINE_FUNCTION V operator[](int e) const { return load(values + (e & mask)); }
};

/// An operand that is known to be a number, which then stays in a register.
struct NumberOperand {
  V value;

  KOKKOS_FORCEINLINE_FUNCTION V operator[](int) const { return value; }
};

/// One that is known to be a column.
struct ColumnOperand {
  double const* values;

  KOKKOS_FORCEINLINE_FUNCTION V operator[](int e) const { return load(values + e); }
};

template <class A, class B, class C>
KOKKOS_FORCEINLINE_FUNCTION void store_sums(EventBlock const& block, Instruction const& i, A a, B b, C c) {
  double* const to = block.of_formula(i.to);
  auto const for_events = [&](auto const& result) {
    for (int e = block.own; e < block_events; e += block.step()) store(to + e, result(e));
  };
  if (i.negates_product) {
    for_events([&](int e) { return c[e] - a[e] * b[e]; });
  } else if (i.negates_c) {
    for_events([&](int e) { return a[e] * b[e] - c[e]; });
  } else {
    for_events([&](int e) { return a[e] * b[e] + c[e]; });
  }
}

/// Loads limit this on a CPU, where a thread has many events. So it finds out first which operands are numbers.
template <class... Known>
KOKKOS_FORCEINLINE_FUNCTION void multiply_and_add(EventBlock const& block, Instruction const& i, double const* numbers,
                                                  Known... known) {
  if constexpr (sizeof...(Known) == 3) {
    store_sums(block, i, known...);
  } else {
    Operand const next(block, numbers, sizeof...(Known) == 0 ? i.a : sizeof...(Known) == 1 ? i.b : i.c);
    if constexpr (on_gpu) {
      multiply_and_add(block, i, numbers, known..., next);
    } else if (next.mask == 0) {
      multiply_and_add(block, i, numbers, known..., NumberOperand{runtime::splat(*next.values)});
    } else {
      multiply_and_add(block, i, numbers, known..., ColumnOperand{next.values});
    }
  }
}

/// Those that are long, and seldom needed in each pass.
GRANARY_OUT_OF_LINE V rare_function(Function function, V a, V b) {
  switch (function) {
    case Function::exp: return exp(a);
    case Function::log: return runtime::log(a);
    case Function::sin: return runtime::sin(a);
    case Function::cos: return runtime::cos(a);
    case Function::floor: return runtime::each_lane(a, [](double x) { return ::floor(x); });
    case Function::erf: return runtime::each_lane(a, [](double x) { return ::erf(x); });
    case Function::erfc: return runtime::each_lane(a, [](double x) { return ::erfc(x); });
    default: return runtime::generate<double>([&](int l) { return ::atan2(runtime::lane(a, l), runtime::lane(b, l)); });
  }
}

KOKKOS_FORCEINLINE_FUNCTION void apply_function(EventBlock const& block, Instruction const& i, double const* numbers) {
  Operand const a(block, numbers, i.a);
  Operand const b(block, numbers, i.b);
  double* const to = block.of_formula(i.to);
  V const unit = runtime::splat(1.0);
  for (int e = block.own; e < block_events; e += block.step()) {
    V const x = a[e];
    switch (i.function) {
      case Function::reciprocal: store(to + e, 1.0 / x); break;
      case Function::reciprocal_or_zero: store(to + e, x == V{} ? V{} : 1.0 / x); break;
      case Function::sqrt: store(to + e, sqrt(x)); break;
      case Function::abs: store(to + e, abs(x)); break;
      case Function::sign: store(to + e, x > V{} ? unit : x < V{} ? -unit : V{}); break;
      default: store(to + e, rare_function(i.function, x, b[e]));
    }
  }
}

KOKKOS_FORCEINLINE_FUNCTION void read_event(EventBlock block, Instruction const& i, Call const& call,
                                            double const* numbers) {
  block.event.ordering = call.ordering;
  block.event.table = numbers + call.table;
  if (i.operation == Operation::kinematics) return visit(call.object, KeepKinematics{block, block[i.to]}, Classes());
  for (int e = block.own; e < block_events; e += block.step()) {
    Event event = block.event;
    event.first += e;
    FourVector const value = value_of(*reinterpret_cast<Quantity const*>(call.object.bytes), event);
    store_complex(block[i.to] + e, {value.e, value.p.x});
    store_complex(block[i.to + 2] + e, {value.p.y, value.p.z});
  }
}

/// Boosts need many registers. So the passes of a fit, which read no four-vectors, have a kernel without them.
template <bool ReadsEvents>
KOKKOS_FORCEINLINE_FUNCTION void execute(EventBlock const& block, Instruction const& i, Call const* calls,
                                         double const* numbers) {
  switch (i.operation) {
    case Operation::kinematics:
    case Operation::quantity:
      if constexpr (ReadsEvents) read_event(block, i, calls[i.number], numbers);
      break;
    case Operation::multiply_add: multiply_and_add(block, i, numbers); break;
    case Operation::function: apply_function(block, i, numbers); break;
    case Operation::shape:
      visit(calls[i.number].object, EvaluateShape{block, block[i.a], numbers + calls[i.number].values, block[i.to]},
            Classes());
      break;
    case Operation::product:
      if (i.adds) {
        multiply<true, false>(block, i, numbers);
      } else {
        multiply<false, false>(block, i, numbers);
      }
      break;
    case Operation::real_part:
      if (i.adds) {
        multiply<true, true>(block, i, numbers);
      } else {
        multiply<false, true>(block, i, numbers);
      }
      break;
    case Operation::logarithm: take_logarithm(block, block[i.a], block[i.to]); break;
  }
}

/// Adds the events first, first + stride, ... to the tile's sums, which lie `stride` apart.
template <int Height>
KOKKOS_FORCEINLINE_FUNCTION void add_products(EventBlock const& block, Tile const& tile, int first, int stride,
                                              double* totals) {
  double const* rows[Height];
  double const* columns[tile_side];
  V sums[Height][tile_side] = {};
  GRANARY_UNROLL
  for (int i = 0; i < Height; ++i) rows[i] = block[tile.rows[i]];
  GRANARY_UNROLL
  for (int j = 0; j < tile_side; ++j) columns[j] = block[tile.columns[j]];
  for (int e = first; e < block_events; e += stride) {
    V const weight = load(block[weight_column] + e);
    GRANARY_UNROLL
    for (int i = 0; i < Height; ++i) {
      V const weighted = weight * load(rows[i] + e);
      GRANARY_UNROLL
      for (int j = 0; j < tile_side; ++j) sums[i][j] += weighted * load(columns[j] + e);
    }
  }
  GRANARY_UNROLL
  for (int k = 0; k < Height * tile_side; ++k)
    store(totals + k * stride, load(totals + k * stride) + sums[k / tile_side][k % tile_side]);
}

}  // namespace granary::amplitude::detail
