// Whether a field and its transform fit into the precision.
#pragma once

#include "core/runtime/host/context.hpp"

namespace granary::fft {

/// Collective. Takes this rank's real and imaginary parts in turn, and returns the largest size of any. Throws
/// InputError if all are too small for the precision, and warns if it hides their differences.
double check_input_range(runtime::Context const& context, std::span<double const> values, runtime::Precision precision);

/// Throws InputError if a transform of so many points has overflowed or underflowed. `output` is infinite if a value
/// is not finite.
void require_output_range(double input, double output, double points, runtime::Precision precision);

}  // namespace granary::fft
