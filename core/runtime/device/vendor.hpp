// CUDA and HIP have the same calls under two prefixes. Only core/runtime makes them.
#pragma once

#include "core/runtime/device/backend.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#define GRANARY_VENDOR(name) cuda##name
#elif defined(KOKKOS_ENABLE_HIP)
#define GRANARY_VENDOR(name) hip##name
#endif

#if GRANARY_GPU

namespace granary::runtime {

/// Clears the error, which Kokkos would otherwise take for that of its next launch.
inline bool failed(GRANARY_VENDOR(Error_t) status) {
  if (status == GRANARY_VENDOR(Success)) return false;
  static_cast<void>(GRANARY_VENDOR(GetLastError)());
  return true;
}

}  // namespace granary::runtime

#endif
