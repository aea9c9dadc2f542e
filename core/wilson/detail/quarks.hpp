// Sources, correlators and the check of a solution, on plain fields.
#pragma once

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// Collective. While a user's problem is solved, throws Interrupted on all ranks once a signal has reached any.
void stop_if_signalled(runtime::Context const& context);

/// A colour matrix for each site, since these sources have no spin structure. Collective.
Vector<Complex> make_source(runtime::Context const& context, Gauge const& gauge, Source const& source);

/// The sum of |source|^2 over each time slice, all spins included. Collective.
std::vector<double> source_correlator(Domain const& domain, Complex const* source);

/// With room for all columns. Throws TooLarge on all ranks if any lacks it.
std::shared_ptr<QuarkField> make_quark_field(Domain const& domain);
void upload_column(Domain const& domain, QuarkField const& field, int column, Complex* spinor);
void download_column(Domain const& domain, Complex const* spinor, QuarkField& field, int column);

/// Smears each column at the sink. Collective.
std::shared_ptr<QuarkField const> smear_sink(runtime::Context const& context, Gauge const& gauge,
                                             QuarkField const& field, Smearing const& smearing, int decay);

/// Column 3 x spin + colour of a source, as a spinor.
void source_column(Domain const& domain, Complex* spinor, Complex const* source, int column);

/// Random numbers on the odd sites, and zeros on the even ones.
void draw_odd_spinor(Domain const& domain, Complex* spinor, std::uint32_t seed);

/// Sums |field|^2 over each slice.
class Correlator {
 public:
  explicit Correlator(Domain const& domain);

  void add(Complex const* field, int width);
  /// By site, on the device, for kernels that add to it themselves.
  [[nodiscard]] double* density() const { return density_.data(); }
  /// Collective.
  [[nodiscard]] std::vector<double> slices(int direction = 3) const;

 private:
  Domain domain_;
  Vector<double> density_;
};

/// Applies the operator as it is defined, with whole links, whole gamma matrices and its own halos, and so shares
/// nothing with the fast kernel that it checks.
class Verifier {
 public:
  Verifier(Gauge const& gauge, Hops const& hops);

  /// Sets `residual` and `converged`, and makes `ending` agree with them. Adds each site's |b - M x|^2 to `density`, if
  /// there is one. Collective.
  runtime::Check judge(Solved& solved, double tolerance, Complex const* x, Complex const* b,
                       double* density = nullptr) {
    runtime::Check check = compare(hops_.diagonal, -0.5, x, b, density);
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

  /// |b - (diagonal + factor D) x| / |b|, with what rounding in f64 explains.
  runtime::Check compare(double diagonal, double factor, Complex const* x, Complex const* b, double* density = nullptr);

 private:
  Gauge const& gauge_;
  Hops hops_;
  Padder padder_;
};

}  // namespace granary::wilson
