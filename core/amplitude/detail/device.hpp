#pragma once

#include "core/amplitude/detail/events.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::amplitude::detail {

struct Device {
  Exec exec;
  Vector<double> work = {};
  Kokkos::View<double*, runtime::PinnedSpace> staging = {};
};

}  // namespace granary::amplitude::detail
