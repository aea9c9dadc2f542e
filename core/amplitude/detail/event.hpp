// What an amplitude sees of the events.
#pragma once

#include "core/amplitude/detail/algebra.hpp"
#include "core/amplitude/detail/bound_factor.hpp"

namespace granary::amplitude::detail {

/// One event in each lane, with its particles in some order. Lanes past the last event repeat that one.
struct Event {
  double const* p4;
  int particles;
  Index first;
  Index last;
  Ordering ordering = natural_ordering;
  double const* table = nullptr;  ///< the factor's histogram, or its other constants

  KOKKOS_FORCEINLINE_FUNCTION FourVector operator[](int slot) const {
    return {part(slot, 0), {part(slot, 1), part(slot, 2), part(slot, 3)}};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int particle_in(int slot) const {
    return static_cast<int>(ordering >> 4 * slot & 15);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FourVector sum(Particles which) const {
    FourVector total{};
    for (int slot = 0; slot < particles; ++slot)
      if ((which >> slot & 1) != 0) total = total + (*this)[slot];
    return total;
  }

  /// The content of the bin that holds x; 0 outside.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION V look_up(Histogram histogram, V x) const {
    double const* const edges = table;
    return runtime::each_lane(x, [=](double value) {
      if (!(value >= edges[0] && value < edges[histogram.bins])) return 0.0;
      int low = 0;
      for (int high = histogram.bins; high - low > 1;) {
        int const middle = (low + high) / 2;
        (value < edges[middle] ? high : low) = middle;
      }
      return edges[histogram.bins + 1 + low];
    });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V part(int slot, int which) const {
    double const* const start = p4 + 4 * particle_in(slot) + which;
    Index const from = first;
    Index const to = last;
    Index const stride = 4 * particles;
    return runtime::generate<double>([=](int l) { return start[runtime::smaller(from + l, to) * stride]; });
  }
};

}  // namespace granary::amplitude::detail
