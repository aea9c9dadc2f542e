// A Kubo-Toyabe function as a polynomial on each of some equal panels of time.
#pragma once

#include "core/fit/detail/kubo_toyabe/relaxation.hpp"
#include "core/fit/host/function.hpp"
#include "core/runtime/device/dual.hpp"

namespace granary::fit::detail {

/// With its slopes by the frequency, the width and the hop rate.
using Sloped = runtime::Dual<3>;

struct Table {
  static constexpr int degree = 12;

  KuboToyabe function;
  double step = 0;  ///< a panel's length
  int panels = 0;   ///< 0 if the function is undefined, or would need too many
  int memory = 0;   ///< the panels within which the static function reaches its limit, or the hops forget it
  /// For each panel the coefficients of powers of u, which runs from -1 to 1; then the value at the end, and the
  /// exponent of the pure decay that follows.
  Sloped* entries = nullptr;

  [[nodiscard]] KOKKOS_INLINE_FUNCTION Sloped* tail() const { return entries + panels * (degree + 1); }

  /// `what` is Function::kubo_toyabe or one of its derivatives.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double at(double time, Function what) const {
    int const which = static_cast<int>(what) - static_cast<int>(Function::kubo_toyabe_by_frequency);
    bool const by_time = what == Function::kubo_toyabe_by_time;
    auto const part = [&](Sloped const& entry) { return which >= 0 ? entry.slope[which] : entry.value; };
    if (time < 0) return what == Function::kubo_toyabe ? 1 : 0;
    if (panels == 0 || !(time >= 0)) return __builtin_nan("");
    double const place = time / step;
    if (place > panels) {
      double const later = time - panels * step;
      Sloped const* const end = tail();
      double const decay = ::exp(end[1].value * later);
      if (which >= 0) return decay * (part(end[0]) + end[0].value * later * part(end[1]));
      return decay * end[0].value * (by_time ? end[1].value : 1);
    }
    int const panel = runtime::smaller(static_cast<int>(place), panels - 1);
    double const u = 2 * (place - panel) - 1;
    double value = 0;
    double slope = 0;
    for (int power = degree; power >= 0; --power) {
      slope = slope * u + value;
      value = value * u + part(entries[panel * (degree + 1) + power]);
    }
    return by_time ? 2 * slope / step : value;
  }
};

}  // namespace granary::fit::detail
