// The limits of a device that no kernel's own benchmark shows.
#pragma once

#include "core/runtime/detail/context.hpp"

namespace granary::ceilings {

/// ceiling.arithmetic: fused multiply-adds on registers.
Measurement arithmetic(runtime::Context const& context, runtime::Precision precision);

/// ceiling.product: the vendor's product of square matrices, large enough to keep the device busy.
Measurement product(runtime::Context const& context, runtime::Precision precision);

/// ceiling.launch: starting the least of kernels and waiting for its end.
Measurement launch(runtime::Context const& context);

/// The median time to copy so many bytes from pageable host memory to the device, and then so many back. Collective.
double transfer_seconds(runtime::Context const& context, double input_bytes, double output_bytes);

}  // namespace granary::ceilings
