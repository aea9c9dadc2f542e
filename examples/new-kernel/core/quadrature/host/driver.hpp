// What the program sees of the kernel. It includes no Kokkos header.
#pragma once

#include "core/runtime/host/context.hpp"

namespace granary::quadrature {

struct Run {
  Measurement rate;
  double integral = 0;
};

/// Integrates 4 / (1 + x^2) from 0 to 1 by the midpoint rule, and times and verifies that.
Run integrate(runtime::Context const& context, Index points);

}  // namespace granary::quadrature
