// The two kernels of a step: the pair sums, and the kicks and drift that use them.
#pragma once

#include <granary/nbody.hpp>

#include "core/nbody/detail/tracker.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/simd_math.hpp"
#include "core/runtime/host/ranks.hpp"

namespace granary::nbody::detail {

using namespace runtime;

/// A source, packed for a single load.
template <class T>
struct alignas(16) Point {
  T x, y, z, mass;
};

/// The sources are cut into chunks, each summed by other threads. That fills a large device at any number of bodies,
/// shortens the sums, and needs no atomics, so the bits repeat. The sum of chunk c for body i along an axis is at
/// data[(3 c + axis) stride + i].
template <class T>
struct PartialSums {
  T* data;
  Index stride;
  Index chunks;
  Index chunk_length;
  Share sources;  ///< this rank's, which the chunks cover

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* row(Index chunk, int axis) const {
    return data + (3 * chunk + axis) * stride;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T total(Index body, int axis) const {
    T sum = 0;
    for (Index chunk = 0; chunk < chunks; ++chunk) sum += row(chunk, axis)[body];
    return sum;
  }
};

enum class Sum {
  softened_force,  ///< a body's pull on itself is 0 times a finite number, and needs no test
  force,
  potential,  ///< the sum of m / r, in the place of the x component
};

/// An item sums one chunk of sources for `Group` Simd vectors of targets, which stay in registers. All threads read the
/// same source at once, so the cache broadcasts it and no scratch memory or barrier is needed.
template <class T, int Group, Sum What>
struct PairSums {
  using V = Simd<T>;
  static constexpr int unroll = on_gpu ? 8 : 1;
  Point<T> const* points;
  Index count;
  T softening2;
  PartialSums<T> sums;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index groups() const { return divide_up(count, Group * lanes<T>); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index items() const { return groups() * sums.chunks; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Index const chunk = item / groups();
    Index const group = item - chunk * groups();
    auto const first_target = [&](int g) { return (g * groups() + group) * lanes<T>; };
    V x[Group];
    V y[Group];
    V z[Group];
    V ax[Group] = {};
    V ay[Group] = {};
    V az[Group] = {};
    GRANARY_UNROLL
    for (int g = 0; g < Group; ++g) {
      auto const target = [&](int l) { return points[smaller(first_target(g) + l, count - 1)]; };
      x[g] = generate<T>([&](int l) { return target(l).x; });
      y[g] = generate<T>([&](int l) { return target(l).y; });
      z[g] = generate<T>([&](int l) { return target(l).z; });
    }

    auto const add = [&](Index index) {
      Point<T> const source = points[index];
      V dx[Group];
      V dy[Group];
      V dz[Group];
      V r2[Group];
      V term[Group];
      GRANARY_UNROLL
      for (int g = 0; g < Group; ++g) {
        dx[g] = source.x - x[g];
        dy[g] = source.y - y[g];
        dz[g] = source.z - z[g];
        r2[g] = dx[g] * dx[g] + (dy[g] * dy[g] + (dz[g] * dz[g] + softening2));
        term[g] = inverse_root<(What == Sum::potential ? 1 : 3), T>(r2[g], g % 2 == 0).times(splat(source.mass));
      }
      GRANARY_UNROLL
      for (int g = 0; g < Group; ++g) {
        if constexpr (What == Sum::potential) {
          auto const self = static_cast<T>(smaller<Index>(index - first_target(g), lanes<T>));
          ax[g] += lane_numbers<T>() != self ? (r2[g] > V{} ? term[g] : V{}) : V{};
        } else {
          if constexpr (What == Sum::force) term[g] = r2[g] > softening2 ? term[g] : V{};
          ax[g] += term[g] * dx[g];
          ay[g] += term[g] * dy[g];
          az[g] += term[g] * dz[g];
        }
      }
    };
    Index index = sums.sources.first + chunk * sums.chunk_length;
    Index const end = smaller(index + sums.chunk_length, sums.sources.first + sums.sources.count);
    for (; index + unroll <= end; index += unroll) {
      GRANARY_UNROLL
      for (int k = 0; k < unroll; ++k) add(index + k);
    }
    for (; index < end; ++index) add(index);

    GRANARY_UNROLL
    for (int g = 0; g < Group; ++g) {
      store(sums.row(chunk, 0) + first_target(g), ax[g]);
      store(sums.row(chunk, 1) + first_target(g), ay[g]);
      store(sums.row(chunk, 2) + first_target(g), az[g]);
    }
  }
};

/// What follows a force evaluation: the kick that ends a step, then the kick and drift that begin the next. The two
/// kicks stay apart, so that a run gives the same bits whether or not it stopped between them.
template <class T>
struct KickDrift {
  Point<T>* points;
  T* position;
  T* velocity;
  PartialSums<T> sums;
  T dt;
  bool ends_step;
  bool begins_step;
  Tracker tracker = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index body) const {
    T x[3];
    double pull[3];
    double speed[3];
    GRANARY_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      T const a = sums.total(body, axis);
      T v = velocity[3 * body + axis];
      x[axis] = position[3 * body + axis];
      if (ends_step) v = std::fma(a, dt / 2, v);
      pull[axis] = a;
      speed[axis] = v;
      if (begins_step) {
        v = std::fma(a, dt / 2, v);
        x[axis] += v * dt;
      }
      velocity[3 * body + axis] = v;
      position[3 * body + axis] = x[axis];
    }
    points[body] = {x[0], x[1], x[2], points[body].mass};
    if (tracker.tracks != nullptr) tracker.note(body, pull, speed, dt, ends_step);
  }
};

/// Force evaluations `first` to `last` of a run of `steps` steps, in one launch.
template <class T>
struct ResidentSteps {
  PairSums<T, 1, Sum::force> forces;
  KickDrift<T> move;
  Index first;
  Index last;
  Index steps;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    KickDrift<T> now = move;
    for (Index step = first; step <= last; ++step) {
      for_items(team, forces.items(), forces);
      synchronize(team);
      now.ends_step = step > 0;
      now.begins_step = step < steps;
      for_items(team, forces.count, now);
      synchronize(team);
    }
  }
};

}  // namespace granary::nbody::detail
