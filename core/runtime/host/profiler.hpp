// Times kernels and transfers through Kokkos's tool callbacks. Free of Kokkos headers.
#pragma once

#include <granary/index.hpp>
#include <string>
#include <vector>

namespace granary::runtime {

struct ProfileEntry {
  std::string kind;  ///< kernel, transfer, or library for a vendor's call
  std::string label;
  Index calls = 0;
  double seconds = 0;  ///< without the entries that ran inside it
  double bytes = 0;
};

/// Records from its construction to its end, within a Kokkos session. It waits for the device around every call, and
/// passes each event on to any tool that Kokkos has loaded. There can be one at a time.
class Profiler {
 public:
  Profiler();
  ~Profiler();
  Profiler(Profiler const&) = delete;
  Profiler& operator=(Profiler const&) = delete;

  /// The longest first.
  [[nodiscard]] static std::vector<ProfileEntry> entries();
};

}  // namespace granary::runtime
