#pragma once

#include <granary/views.hpp>

#include "core/runtime/host/shared_array.hpp"

namespace granary::runtime {

/// Of an array on the device, which the View does not keep alive.
inline Vector<double> view_of(SharedArray const& values) {
  return Vector<double>(values.data(), values.size());
}

}  // namespace granary::runtime
