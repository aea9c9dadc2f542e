#pragma once

#include <cstdint>

#include "core/poisson/host/domain.hpp"
#include "core/runtime/host/context.hpp"
#include "core/runtime/host/shared_array.hpp"

namespace granary::poisson {

/// This rank's block of each field. Those that are absent are empty.
struct HostFields {
  std::vector<double> u = {}, f = {}, k = {};
  std::vector<std::uint8_t> fixed = {};
};

/// The same on the device, for one rank.
struct DeviceFields {
  runtime::SharedArray u = {}, f = {}, k = {}, fixed = {};
};

/// Which fields a problem has besides u.
struct Ingredients {
  bool f = false, varying_k = false, fixed = false;
};

struct Run {
  Measurement rate;
  Result result;
  double lowest = 0, highest = 0;  ///< of u
  std::vector<double> history;     ///< iterations and residuals in turn
};

/// Throws ResourceError if this rank's part of a solve does not fit, with the fields themselves.
void require_memory(runtime::Context const& context, Domain const& domain, Ingredients ingredients,
                    runtime::Place of_fields = runtime::Place::host);

/// Collective. Solves in place.
Run solve_given(runtime::Context const& context, Domain const& domain, HostFields& fields, Settings const& settings);
/// The same, and an empty u becomes 0. It throws ResourceError itself if the conductivity varies and there is no room
/// for that.
Run solve_given(runtime::Context const& context, Domain const& domain, DeviceFields& fields, Settings const& settings);

/// Collective. The sources are seeded noise that adds up to 0, and u is 0 at the fixed sides. If `fields` is not null,
/// it gets u and f.
Run solve_generated(runtime::Context const& context, Domain const& domain, HostFields* fields,
                    Settings const& settings);

/// The source of that problem at a point, counted with x fastest.
double generated_source(Index point, Index points);

}  // namespace granary::poisson
