// Sources, correlators and the check of a solution, on plain fields.
#pragma once

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// A colour matrix for each site, since these sources have no spin structure. Collective.
Vector<Complex> make_source(Gauge const& gauge, Source const& source);

/// Column 3 x spin + colour of a source, as a spinor.
void source_column(Domain const& domain, Complex* spinor, Complex const* source, int column);

/// Random numbers on the odd sites, and zeros on the even ones.
void draw_odd_spinor(Domain const& domain, Complex* spinor, std::uint32_t seed);

/// Sums |field|^2 over each time slice.
class Correlator {
 public:
  explicit Correlator(Domain const& domain);

  void add(Complex const* field, int width);
  /// Collective.
  [[nodiscard]] std::vector<double> slices() const;

 private:
  Domain domain_;
  Vector<double> density_;
};

/// Applies the operator as it is defined, with whole links, whole gamma matrices and its own halos, and so shares
/// nothing with the fast kernel that it checks.
class Verifier {
 public:
  Verifier(Gauge const& gauge, Hops const& hops);

  /// Sets `residual` and `converged`. Collective.
  runtime::Check judge(Solved& solved, double tolerance, Complex const* x, Complex const* b) {
    runtime::Check check = compare(hops_.diagonal, -0.5, x, b);
    // The two implementations round differently, but a solution that has blown up must not widen its own tolerance.
    check.tolerance = tolerance + std::fmin(check.tolerance, tolerance);
    solved.residual = check.error;
    solved.converged = check.passed();
    return check;
  }
  /// |out - D in| / |out|. Collective.
  double hopping_error(Complex const* out, Complex const* in) { return compare(0, 1, in, out).error; }

  /// |b - (diagonal + factor D) x| / |b|, with what rounding in f64 explains.
  runtime::Check compare(double diagonal, double factor, Complex const* x, Complex const* b);

 private:
  Gauge const& gauge_;
  Hops hops_;
  Padder padder_;
};

}  // namespace granary::wilson
