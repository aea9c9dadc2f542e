// Follows each body's acceleration from step to step, at a cost in proportion to the number of bodies.
#pragma once

#include "core/nbody/host/track.hpp"
#include "core/runtime/device/backend.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::nbody::detail {

struct Tracker {
  Track* tracks = nullptr;
  double drift[3] = {};  ///< the velocity of the centre of mass
  double softening = 0;

  /// Takes the acceleration and the velocity at the end of a step, or else at the start of some steps.
  KOKKOS_FORCEINLINE_FUNCTION void note(Index body, double const (&pull)[3], double const (&velocity)[3], double dt,
                                        bool ends_step) const {
    Track& track = tracks[body];
    if (!ends_step && track.evaluations > 0) return;  // the last step's end was this start
    double own[3];
    double bend[3];
    GRANARY_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      own[axis] = velocity[axis] - drift[axis];
      bend[axis] = pull[axis] - 2 * track.last_pull[axis] + track.earlier_pull[axis];
    }
    if (track.evaluations == 1) note_start(track, pull, own, dt);
    if (track.evaluations > 1 && square(bend) > rough2 * square(track.last_pull))
      note_bend(track, square(bend), square(pull), square(own), dt);
    GRANARY_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      track.earlier_pull[axis] = track.last_pull[axis];
      track.last_pull[axis] = pull[axis];
      track.speed2[axis] += own[axis] * own[axis];
      track.pull2[axis] += pull[axis] * pull[axis];
    }
    track.evaluations += 1;
  }

 private:
  /// The acceleration's second difference, over its size, is (dt / the body's time scale)^2. A step is rough if that
  /// is above 0.05, as on a circle of fewer than 28 steps.
  static constexpr double rough2 = 0.05 * 0.05;

  static KOKKOS_FORCEINLINE_FUNCTION double square(double const (&v)[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
  }

  /// -dt^2 (v . da/dt / 12 + a^2 / 24), in the middle of the first step.
  static KOKKOS_FORCEINLINE_FUNCTION void note_start(Track& track, double const (&pull)[3], double const (&velocity)[3],
                                                     double dt) {
    for (int axis = 0; axis < 3; ++axis) {
      double const kick = pull[axis] * dt;
      double const first_kick = track.last_pull[axis] * dt;
      track.start_offset -= (velocity[axis] - kick / 2) * (kick - first_kick) / 12 + kick * first_kick / 24;
    }
  }

  /// Softening smooths every encounter over its own length, so shorter strides follow it better than the bend suggests.
  /// The result is 0 for very short strides, and 1 from three such lengths on.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double sharpness(double pull2, double speed2, double dt) const {
    // Two bodies may meet head on, or swing through each other; 2.6 a is then their greatest pull without softening.
    double const stride2 = dt * dt * (2 * speed2 + 2.6 * ::sqrt(pull2) * softening);
    double const sharp2 = 9 * softening * softening;
    return stride2 < sharp2 ? stride2 / sharp2 : 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_bend(Track& track, double bend2, double pull2, double speed2, double dt) const {
    using runtime::larger;
    double const most_pull2 = larger(pull2, larger(square(track.last_pull), square(track.earlier_pull)));
    double const roughness2 = bend2 / most_pull2;
    if (!(roughness2 > rough2)) return;
    double const sharp = sharpness(most_pull2, speed2, dt);
    double error2 = dt * dt * bend2 * runtime::smaller(roughness2, 1.0) * sharp * sharp * sharp;
    // A step that jumps over an encounter sees only its fringes, unless softening has left nothing more to see.
    if (roughness2 > 0.25 && speed2 * dt * dt > 16 * softening * softening) error2 *= 100;
    track.rough_steps += 1;
    track.kick_error2 += error2;
    if (error2 <= track.worst_error2) return;
    track.worst_error2 = error2;
    track.worst_step = track.evaluations - 1;
  }
};

}  // namespace granary::nbody::detail
