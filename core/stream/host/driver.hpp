#pragma once

#include "core/runtime/host/context.hpp"

namespace granary::stream {

/// Times and verifies copy, scale, add, triad and dot on arrays of `length` elements; or the one that is named.
std::vector<Measurement> benchmark(runtime::Context const& context, Index length, runtime::Precision precision,
                                   std::string_view only = "");

}  // namespace granary::stream
