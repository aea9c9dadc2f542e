#pragma once

namespace granary::nbody {

/// What every step notes of one body, so that no encounter can pass unseen. It starts as zeros. Velocities are relative
/// to the centre of mass.
struct Track {
  double evaluations;      ///< of the force
  double last_pull[3];     ///< the latest acceleration
  double earlier_pull[3];  ///< the one before
  double speed2[3];        ///< sums of squares along each axis
  double pull2[3];
  /// Steps in which the acceleration bent so much that a straight line from end to end cannot follow it.
  double rough_steps;
  double kick_error2;  ///< the sum of the squares of the velocity errors that those may have made
  double worst_error2;
  double worst_step;
  /// Leapfrog conserves an energy that differs from the true one by a term in dt^2. This is that term at the start,
  /// for a unit of mass. It stays in the orbit for good.
  double start_offset;
};

}  // namespace granary::nbody
