// The limits of a device, against which a sweep holds each kernel.
#pragma once

#include "core/runtime/host/context.hpp"

namespace granary::ceilings {

/// ceiling.memory: the best of STREAM's operations, on arrays that leave the cache behind. If one of them fails
/// verification, it is returned instead.
Measurement memory(runtime::Context context);

/// Copies to and from the device, with pageable and with pinned memory.
std::vector<Measurement> host_and_device(runtime::Context const& context);

/// ceiling.arithmetic: fused multiply-adds on registers.
Measurement arithmetic(runtime::Context const& context, runtime::Precision precision);

/// Large enough to keep the device busy, and a multiple of 256.
Index product_order();

/// ceiling.product: the vendor's product of square matrices of that order.
Measurement product(runtime::Context const& context, runtime::Precision precision);

/// ceiling.launch: the time to launch an empty kernel and wait for it.
Measurement launch(runtime::Context const& context);

/// By the kind of the host's memory.
struct TransferSeconds {
  double pageable = 0;
  double pinned = 0;
};

/// The median times to copy so many bytes from the host to the device, and then so many back. Collective.
TransferSeconds transfer_seconds(runtime::Context const& context, double input_bytes, double output_bytes);

}  // namespace granary::ceilings
