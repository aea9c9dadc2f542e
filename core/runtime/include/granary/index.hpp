#pragma once

#include <cstdint>

namespace granary {

/// The type of every size and flat index.
using Index = std::int64_t;

}  // namespace granary
