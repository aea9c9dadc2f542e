#pragma once

#include <array>

#include "core/runtime/host/context.hpp"

namespace granary::fft {

struct Settings {
  std::array<Index, 3> extents{};  ///< x, y, z
  bool inverse = false;
  runtime::Precision precision = runtime::Precision::f64;
  bool wants_field = false;
};

struct Run {
  Measurement rate;
  std::vector<double> data;  ///< this rank's planes, if wanted
};

/// Throws ResourceError if this rank's part does not fit. `host_fields` counts the copies of its planes on the host.
void require_memory(runtime::Context const& context, Settings const& settings, int host_fields);

/// Collective. `input` has the real and imaginary parts of this rank's planes; without it, they are seeded noise.
Run transform(runtime::Context const& context, std::optional<std::vector<double>> input, Settings const& settings);

}  // namespace granary::fft
