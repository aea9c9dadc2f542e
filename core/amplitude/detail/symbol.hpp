// Complex arithmetic that writes its real operations into a graph.
#pragma once

#include "core/amplitude/detail/graph.hpp"
#include "core/fit/host/function.hpp"

namespace granary::amplitude::detail {

struct Symbol {
  Graph* graph;
  int re, im;  ///< nodes

  /// Real symbols of the same graph.
  [[nodiscard]] Symbol of_node(int node) const { return {graph, node, graph->number(0)}; }
  [[nodiscard]] Symbol constant(double value) const { return of_node(graph->number(value)); }
  [[nodiscard]] Symbol real() const { return of_node(re); }
  [[nodiscard]] Symbol imag() const { return of_node(im); }
  /// Of the real part.
  [[nodiscard]] Symbol through(Function function) const { return of_node(graph->call(function, re)); }

  [[nodiscard]] bool is_real() const { return graph->is(im, 0); }
  [[nodiscard]] bool is_number() const { return is_real() && (*graph)[re].kind == Graph::Kind::number; }
  [[nodiscard]] double number() const { return (*graph)[re].number; }
};

Symbol operator+(Symbol a, Symbol b);
Symbol operator-(Symbol a, Symbol b);
Symbol operator*(Symbol a, Symbol b);
Symbol operator/(Symbol a, Symbol b);
Symbol operator*(double a, Symbol b);
Symbol operator+(double a, Symbol b);

Symbol times_i(Symbol z);
Symbol conjugate(Symbol z);
Symbol modulus_squared(Symbol z);
/// From -pi to pi.
Symbol argument_of(Symbol z);
/// The root with a real part of at least 0. That of a negative number lies on the positive imaginary axis.
Symbol complex_root(Symbol z);
Symbol exponential(Symbol z);
Symbol whole_power(Symbol base, int exponent);

/// One of the functions of fit's formulas. Of real arguments it is the real function, and undefined where that is.
/// Throws InputError on one that amplitudes lack, or that takes no complex argument.
Symbol apply(fit::Function function, Symbol a, Symbol b);

}  // namespace granary::amplitude::detail
