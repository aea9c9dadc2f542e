#pragma once

#include "core/lu/host/system.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::lu {

struct Settings {
  Index n = 0;
  runtime::Precision precision = runtime::Precision::f64;
  std::optional<double> condition;  ///< of a generated matrix
  bool mixed = false;               ///< factor in low precision, and refine
  bool estimates_condition = true;  ///< of a generated matrix; that of a user's is always estimated
  /// With a part, the context's ranks share one matrix, and the rate lu.hpl is measured too.
  std::optional<BlockCyclic> part = {};
  bool keeps_factors = false;  ///< of a user's undivided matrix, in `Run::solve_again`
};

/// Why there is no solution.
enum class Fault {
  none,
  singular,      ///< no digit would be certain
  overflow,      ///< so nearly singular that even the scaled solution overflows
  out_of_range,  ///< the matrix is sound, but f64 cannot hold the solution in the user's units
  pivot_growth,  ///< in every order of the columns that was tried
};

struct Run {
  std::vector<Measurement> rates;
  bool singular = false;
  int sign = 0;
  double log10_abs_det = 0;
  double scaled_residual = 0;
  std::optional<int> refinement_iterations;  ///< if low-precision factors gave the solution, and the determinant
  std::vector<double> x;                     ///< column-major; empty after a fault
  Fault fault = Fault::none;
  std::optional<double> condition_estimate;  ///< in the 1-norm
  // The rest is for a user's system.
  std::optional<double> error_bound;   ///< of any unknown, relative to the largest of its right-hand side
  std::optional<double> pivot_growth;  ///< the largest entry of U, over that of the scaled matrix
  bool refined_fully = false;          ///< whether the residual came down to rounding
  bool reordered = false;              ///< whether the columns were, because of that growth
  /// Solves for the right-hand sides that the system has by then, with the same factors. Nothing if they do not serve
  /// those well, so that the system should be solved anew. It must be dropped before the system is, and Kokkos ends.
  std::function<std::optional<Run>(runtime::Context const&)> solve_again = {};
};

/// Throws ResourceError if the run does not fit. `right_hand_sides` is 0 for a generated system.
void require_memory(runtime::Context const& context, Settings const& settings, Index right_hand_sides,
                    runtime::Place of_matrix = runtime::Place::host);
/// The same for the right-hand sides alone.
void require_memory_to_solve_again(runtime::Context const& context, Index n, Index right_hand_sides);

/// As row_sums, for a matrix that is to stay on the device.
std::vector<double> row_sums_on_device(System const& system);

/// Collective. The order of a generated matrix that takes this share of the memory that the ranks may use.
Index order_for_share(runtime::Context const& context, Settings const& settings, Division const& division,
                      double share);

/// Without a system, solves the generated one.
Run factor_and_solve(runtime::Context const& context, std::optional<System> const& system, Settings const& settings);

/// Hands the generated system to `take` in column-major slabs of whole rows. The last column is the right-hand side.
void generate_by_rows(Settings const& settings,
                      std::function<void(Index first, Index rows, std::span<double const> values)> const& take);

}  // namespace granary::lu
