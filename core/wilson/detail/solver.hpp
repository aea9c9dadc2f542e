// Solves M x = b for several right-hand sides at once, through the Schur complement on the odd sites.
#pragma once

#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"

namespace granary::wilson {

/// Where a solve stands after an iteration, going by the right-hand sides that are furthest behind.
struct Standing {
  Index iteration = 0;
  double residual = 0;  ///< as the iteration has it, relative to the first
  double done = 0;      ///< from 0 to 1, by the iterations that seem to be left
};

class Solver {
 public:
  virtual ~Solver() = default;

  /// Takes a right-hand side from a plain spinor.
  virtual void load(int rhs, Complex const* b) = 0;
  /// Collective. Solves for the first `rhs_count`, each as if it were alone. `residual` and `converged` are left to a
  /// Verifier. `report` may throw, if it does so on all ranks.
  virtual std::vector<Solved> solve(int rhs_count, Index max_iterations,
                                    std::function<void(Standing const&)> const& report) = 0;
  virtual void store(int rhs, Complex* x) = 0;

  /// Of the hopping term in the iteration.
  [[nodiscard]] virtual std::string shape_name() const = 0;
};

/// Collective, since it tunes. Throws InputError on settings that make no sense.
std::unique_ptr<Solver> make_solver(runtime::Context const& context, Gauge const& gauge, Hops const& hops,
                                    Inverter const& inverter, int rhs_count);

/// Device memory, with the halo's.
double solver_bytes(Sites const& sites, Inverter const& inverter, int rhs_count);

/// The most right-hand sides that divide twelve, and whose `bytes` leave half of the `free` ones; at least one.
int rhs_count_within(double free, std::function<double(int)> const& bytes);

}  // namespace granary::wilson
