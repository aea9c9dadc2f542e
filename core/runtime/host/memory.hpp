// Refusing a problem before it is allocated. Byte counts are doubles, which no product of extents overflows.
#pragma once

#include <granary/error.hpp>
#include <string>

namespace granary::runtime {

/// A problem was refused before anything was allocated for it.
struct TooLarge : ResourceError {
  using ResourceError::ResourceError;
};

/// What a problem needs on one rank. In a CPU build both come out of the same memory.
struct Footprint {
  double device = 0;
  double host = 0;
};

/// What this rank may take: the free memory, divided among the ranks that share it.
struct MemoryBudget {
  double device = 0;
  double host = 0;
  bool shared = true;  ///< whether device memory is host memory

  /// Throws TooLarge, with the bytes needed and free, if `need` does not fit.
  void require(std::string const& what, Footprint need) const;
};

/// The least of the kernel's estimate, the control groups' limits and the address-space limit.
double free_host_bytes();

/// As in "16.2 GB".
std::string bytes_text(double bytes);

}  // namespace granary::runtime
