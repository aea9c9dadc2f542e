// Calls any of the classes in the same way, whichever of the optional parts it has.
#pragma once

#include "core/amplitude/detail/classes.hpp"

namespace granary::amplitude::detail {

template <class Class>
concept HasParameters = requires {
  Class::parameters;
};

template <class Class>
concept HasKinematics = requires {
  typename Class::Kinematics;
};

/// Such a class has a set of parameters for each bin. `bin` is the first member of its kinematics.
template <class Class>
concept HasBins = requires(typename Class::Kinematics k) {
  k.bin;
};

template <class Class>
constexpr int count_kept() {
  if constexpr (HasKinematics<Class>) return sizeof(typename Class::Kinematics) / sizeof(V);
  return HasParameters<Class> ? 0 : 2;
}

/// What a class keeps of an event: its kinematics or, if it has no parameters, its value.
template <class Class>
struct Kept {
  static constexpr int columns = count_kept<Class>();
  V column[columns > 0 ? columns : 1];
};

template <class Class>
KOKKOS_FORCEINLINE_FUNCTION Kept<Class> keep(Class const& object, Event const& event) {
  if constexpr (HasKinematics<Class>) {
    return runtime::bit_cast<Kept<Class>>(object.kinematics(event));
  } else if constexpr (HasParameters<Class>) {
    return {};
  } else {
    return runtime::bit_cast<Kept<Class>>(object(event));
  }
}

KOKKOS_FORCEINLINE_FUNCTION V in_bins(double const* values, int stride, V bins) {
  return runtime::each_lane(bins, [=](double bin) { return values[static_cast<int>(bin) * stride]; });
}

template <HasParameters Class>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real<Class::parameters>> evaluate(Class const& object, Kept<Class> const& kept,
                                                                      double const* values) {
  constexpr int count = Class::parameters;
  Real<count> p[count];
  GRANARY_UNROLL
  for (int i = 0; i < count; ++i) {
    V const value = HasBins<Class> ? in_bins(values + i, count, kept.column[0]) : runtime::splat(values[i]);
    p[i] = Real<count>::variable(value, i);
  }
  if constexpr (HasKinematics<Class>) {
    return object(runtime::bit_cast<typename Class::Kinematics>(kept), p);
  } else {
    return object(p);
  }
}

/// Calls visitor(object) with the object's own type.
template <class Visitor, class First, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION void visit(Object const& object, Visitor const& visitor, List<First, Rest...> /*classes*/,
                                       int kind = 0) {
  if (object.kind == kind) {
    First const copy = *reinterpret_cast<First const*>(object.bytes);
    visitor(copy);
  } else if constexpr (sizeof...(Rest) > 0) {
    visit(object, visitor, List<Rest...>(), kind + 1);
  }
}

}  // namespace granary::amplitude::detail
