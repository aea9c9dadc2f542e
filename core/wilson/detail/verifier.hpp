// The check of a solution.
#pragma once

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"

namespace granary::wilson {

/// Applies the operator as it is defined, with whole links, whole gamma matrices, and its own halos and field strength,
/// and so shares nothing with the fast kernel that it checks.
class Verifier {
 public:
  /// Collective.
  Verifier(Gauge const& gauge, Hops const& hops);

  /// Sets `residual` and `converged`, and makes `ending` agree with them. Adds each site's |b - M x|^2 to `density`, if
  /// there is one. Collective.
  runtime::Check judge(Solved& solved, double tolerance, Complex const* x, Complex const* b,
                       double* density = nullptr) {
    runtime::Check check = compare(1, -0.5, x, b, density);
    // The two implementations round differently, but a solution that has blown up must not widen its own tolerance.
    check.tolerance = tolerance + std::fmin(check.tolerance, tolerance);
    solved.residual = check.error;
    solved.converged = check.passed();
    if (solved.converged) {
      solved.ending = Ending::reached;
    } else if (solved.ending == Ending::reached) {
      solved.ending = std::isfinite(solved.residual) ? Ending::rounding : Ending::diverged;
    }
    return check;
  }
  /// |out - D in| / |out|. Collective.
  double hopping_error(Complex const* out, Complex const* in) { return compare(0, 1, in, out).error; }

  /// |b - (on_site A + factor D) x| / |b|, with what rounding in f64 explains. A is the diagonal and the clover term.
  runtime::Check compare(double on_site, double factor, Complex const* x, Complex const* b, double* density = nullptr);

 private:
  Gauge const& gauge_;
  Hops hops_;
  Padder padder_;
  Vector<Complex> strength_;  ///< F by site and plane, if there is a clover term
};

}  // namespace granary::wilson
