// Contracts two propagators into mesons, baryons and currents.
#pragma once

#include "core/wilson/detail/quarks.hpp"
#include "core/wilson/host/spectrum.hpp"

namespace granary::wilson {

/// Each correlator is summed over each slice with the phase exp(i p . (x - source)). Collective.
Spectrum contract(runtime::Context const& context, Gauge const& gauge, QuarkField const& first,
                  QuarkField const& second, Source const& source, SpectrumRequest const& request);

}  // namespace granary::wilson
