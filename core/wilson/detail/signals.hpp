#pragma once

#include "core/runtime/host/context.hpp"
#include "core/runtime/host/pacer.hpp"

namespace granary::wilson {

/// Collective. While a user's problem is solved, throws Interrupted on all ranks once a signal has reached any.
inline void stop_if_signalled(runtime::Context const& context) {
  if (context.purpose != runtime::Purpose::solve) return;
  if (int const signal = context.stop_signal(); signal != 0) throw runtime::Interrupted(signal);
}

}  // namespace granary::wilson
