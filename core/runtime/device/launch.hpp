// The policies, allocations and copies that all kernels share.
#pragma once

#include <granary/error.hpp>
#include <granary/views.hpp>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/runtime/device/backend.hpp"
#include "core/runtime/device/compat.hpp"
#include "core/runtime/host/device_info.hpp"

namespace granary::runtime {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Team = Teams::member_type;

/// Teams whose kernel is compiled to leave registers for `Threads` threads.
template <unsigned Threads>
using BoundedTeams = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<Threads, 1>>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A policy that passes the functor as a kernel argument. Otherwise Kokkos sends one of over 512 bytes through
/// constant memory, and waits for the previous launch to do so.
template <class Policy>
auto as_kernel_argument(Policy const& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Bytes of team scratch, aligned for any Simd load; `scratch_bytes` is what to ask the policy for.
inline constexpr int scratch_alignment = 64;

template <class T>
constexpr Index scratch_bytes(Index count) {
  return count * Index{sizeof(T)} + scratch_alignment;
}

template <class T, class Member>
KOKKOS_FORCEINLINE_FUNCTION T* scratch(Member const& team, Index count, int level = fast_scratch) {
  auto* const raw = static_cast<char*>(team.team_scratch(level).get_shmem(count * sizeof(T) + scratch_alignment));
  return reinterpret_cast<T*>(raw + (-reinterpret_cast<std::uintptr_t>(raw) & (scratch_alignment - 1)));
}

/// Calls function(i) for i below count, spread over the team's threads.
template <class Member, class I, class Function>
KOKKOS_FORCEINLINE_FUNCTION void for_items(Member const& team, I count, Function const& function) {
  for (I i = team.team_rank(); i < count; i += team.team_size()) function(i);
}

/// A team barrier. A CPU team here is one thread, for which Kokkos's barrier is still a call and a memory fence.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void synchronize(Member const& team) {
  if constexpr (on_gpu) team.team_barrier();
}

/// Runs `body` on a single team, for problems so small that a launch would cost more than a step. The body loops over
/// the steps itself, with a team barrier where a larger problem has a new launch.
template <class Body>
void run_resident(std::string const& label, Exec const& exec, Index items, Body const& body) {
  constexpr int most = on_gpu ? 512 : 1;
  auto const threads = static_cast<int>(smaller<Index>(round_up(items, 64), smaller(most, limits().team_size)));
  Kokkos::parallel_for(label, as_kernel_argument(BoundedTeams<most>(exec, 1, threads)), body);
}

/// A View that the caller will write before reading. Throws ResourceError if there is no room.
template <class View, class... Extents>
View allocate(std::string const& label, Extents... extents) {
  try {
    return View(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), static_cast<std::size_t>(extents)...);
  } catch (std::exception const& error) {
    throw ResourceError("out of memory for " + label + ": " + error.what());
  }
}

template <class T>
Vector<T> zeros(Exec const& exec, std::string const& label, Index count) {
  auto view = allocate<Vector<T>>(label, count);
  Kokkos::deep_copy(exec, view, T{});
  return view;
}

template <class T>
using HostSpan = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

template <class T>
using DeviceSpan = Kokkos::View<T*, Exec, Kokkos::MemoryUnmanaged>;

/// Copies to contiguous device memory, and waits.
template <class T>
void upload(Exec const& exec, std::span<T const> from, T* to) {
  Kokkos::deep_copy(exec, DeviceSpan<T>(to, from.size()), HostSpan<T const>(from.data(), from.size()));
  exec.fence();
}

template <class T>
Vector<T> to_device(Exec const& exec, std::string const& label, std::span<T const> values) {
  auto view = allocate<Vector<T>>(label, values.size());
  upload<T>(exec, values, view.data());
  return view;
}

template <class T>
Vector<T> to_device(Exec const& exec, std::string const& label, std::vector<T> const& values) {
  return to_device(exec, label, std::span(values));
}

/// Copies from contiguous device memory, and waits.
template <class T>
void download(Exec const& exec, T const* from, std::span<T> to) {
  Kokkos::deep_copy(exec, HostSpan<T>(to.data(), to.size()), DeviceSpan<T const>(from, to.size()));
  exec.fence();
}

/// The elements of a contiguous View, in the order of its memory.
template <class View>
auto to_host(Exec const& exec, View const& view) {
  std::vector<typename View::non_const_value_type> values(view.size());
  download<typename View::non_const_value_type>(exec, view.data(), values);
  return values;
}

/// Without a copy where the type is the same.
template <class To, class From>
std::vector<To> converted(std::vector<From> values) {
  if constexpr (std::is_same_v<To, From>) {
    return values;
  } else {
    return std::vector<To>(values.begin(), values.end());
  }
}

/// A few sums at once, as the value of a parallel_reduce.
template <int Count>
struct Sums {
  double term[Count] = {};

  KOKKOS_INLINE_FUNCTION Sums& operator+=(Sums const& other) {
    for (int i = 0; i < Count; ++i) term[i] += other.term[i];
    return *this;
  }
#ifdef GRANARY_VOLATILE_JOIN
  KOKKOS_INLINE_FUNCTION void operator+=(Sums const volatile& other) volatile {
    for (int i = 0; i < Count; ++i) term[i] = term[i] + other.term[i];
  }
#endif
};

/// Raises `worst` to |error|. A NaN counts as infinite, so that a maximum cannot lose it.
KOKKOS_FORCEINLINE_FUNCTION void note_error(double& worst, double error) {
  double const size = ::fabs(error);
  worst = larger(worst, size >= 0 ? size : double{infinity});
}

}  // namespace granary::runtime
