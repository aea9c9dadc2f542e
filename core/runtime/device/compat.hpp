// What Kokkos 3.4 lacks, or spells differently from 4 and 5. No other file tests the version.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>

namespace granary::runtime {

#if KOKKOS_VERSION >= 30700
inline constexpr char const* threads_flag = "--kokkos-num-threads";
inline constexpr char const* tools_flag = "--kokkos-tools-libs";
#else
#define GRANARY_VOLATILE_JOIN  // reductions join their values through volatile references
inline constexpr char const* threads_flag = "--kokkos-threads";
inline constexpr char const* tools_flag = "--kokkos-tools-library";
#endif

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + '.' + std::to_string(KOKKOS_VERSION / 100 % 100) + '.' +
         std::to_string(KOKKOS_VERSION % 100);
}

/// Names a phase for profiling tools until the end of the scope.
class Region {
 public:
  explicit Region(std::string const& label) { Kokkos::Profiling::pushRegion(label); }
  ~Region() { Kokkos::Profiling::popRegion(); }
  Region(Region const&) = delete;
  Region& operator=(Region const&) = delete;
};

}  // namespace granary::runtime
