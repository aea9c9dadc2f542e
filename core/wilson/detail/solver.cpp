#include "core/wilson/detail/solver.hpp"

#include "core/wilson/detail/algebra.hpp"
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/repack.hpp"

namespace granary::wilson {
namespace {

using namespace runtime;

/// The solution in f64, and its true residual.
class Exact {
 public:
  using Term = Algebra<double>::Term;

  Exact(Gauge const& gauge, Hops const& hops, int sides, bool compress)
      : dslash(gauge, hops, sides, compress),
        b{{gauge.domain(), "b", sides}, {gauge.domain(), "b", sides}},
        x{{gauge.domain(), "x", sides}, {gauge.domain(), "x", sides}},
        residual(gauge.domain(), "residual", sides),
        algebra(gauge.domain(), sides),
        diagonal_(hops.diagonal) {}

  /// Makes the even sites of x solve their equations. What is left of the odd ones is the residual of M x = b and of
  /// the Schur system alike.
  Algebra<double>::Sums complete(Sides const& sides) {
    dslash.apply(sides, {x[even], even, x[odd], 0.5 / diagonal_, b[even], 1 / diagonal_});
    dslash.apply(sides, {residual, odd, x[even], 0.5, b[odd], 1});
    algebra.combine(sides, residual, Term{same(1), residual}, Term{same(-diagonal_), x[odd]});
    return algebra.products(sides, residual, residual);
  }

  Dslash<double> dslash;
  Field<double> b[2], x[2];  ///< by parity
  Field<double> residual;
  Algebra<double> algebra;

 private:
  double diagonal_;
};

/// One right-hand side's iteration. Its residuals are in units of the first, which keeps them in the range of f32.
struct State {
  Solved solved;
  double unit = 1;
  double target = 0;
  double residual = 1;
  double peak = 1;  ///< since the last update
  double best = 1;  ///< of the true residuals
  int stalls = 0;
  bool astray = false;  ///< the search direction is of no more use
  bool done = false;
  Number rho;  ///< shadow . r in BiCGStab, and |A^+ r|^2 in CG
};

/// Iterates in T on a correction to the exact solution.
template <class T>
class Krylov final : public Solver {
 public:
  Krylov(Context const& context, Gauge const& gauge, Hops const& hops, Inverter const& inverter, int sides)
      : domain_(gauge.domain()),
        inverter_(inverter),
        diagonal_(hops.diagonal),
        exact_(gauge, hops, sides, inverter.compress),
        algebra_(domain_, sides),
        x_(domain_, "correction", sides),
        r_(domain_, "r", sides),
        shadow_(domain_, "shadow", sides),
        p_(domain_, "p", sides),
        v_(domain_, "v", sides),
        t_(domain_, "t", sides),
        between_(domain_, "between", sides) {
    if constexpr (mixed) {
      dslash_ = &own_dslash_.emplace(gauge, hops, sides, inverter.compress);
    } else {
      dslash_ = &exact_.dslash;
    }
    dslash_->tune(context, Sides::first(sides), {between_, even, p_});
  }

  void load(int side, Complex const* b) override {
    for (int const parity : {even, odd}) pack_spinor<double>(domain_, exact_.b[parity], side, b, parity);
  }

  void store(int side, Complex* x) override {
    for (int const parity : {even, odd}) unpack_spinor<double>(domain_, x, parity, exact_.x[parity], side);
  }

  std::vector<Solved> solve(int sides, Index max_iterations, Progress const& progress) override {
    max_iterations_ = max_iterations;
    Sides active = Sides::first(sides);
    begin(active);
    for (active = unfinished(active); active.count > 0; active = unfinished(active)) {
      inverter_.method == Method::cg ? cg_step(active) : bicgstab_step(active);
      progress(std::clamp(std::log(state_[active[0]].residual) / std::log(state_[active[0]].target), 0.0, 1.0));
    }
    std::vector<Solved> solved(sides);
    for (int side = 0; side < sides; ++side) solved[side] = state_[side].solved;
    return solved;
  }

  [[nodiscard]] std::string shape_name() const override { return dslash_->shape_name(); }

 private:
  using Term = typename Algebra<T>::Term;
  using Sums = typename Algebra<T>::Sums;
  static constexpr bool mixed = std::is_same_v<T, float>;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();
  static constexpr int most_stalls = 5;

  /// Whether the inner product is so small beside the lengths that it is rounding alone.
  static bool vanishes(Products const& of) { return !(std::abs(of.inner) > 10 * epsilon * of.a * of.b); }

  [[nodiscard]] Sides unfinished(Sides const& sides) const {
    return sides.where([&](int side) { return !state_[side].done; });
  }

  /// out = A in, with A = a - D_oe D_eo / (4a).
  void schur(Sides const& sides, Spinors<T> const& out, Spinors<T> const& in, bool adjoint = false) {
    dslash_->apply(sides, {between_, even, in, 1, {}, 0, adjoint});
    dslash_->apply(sides, {out, odd, between_, -0.25 / diagonal_, in, diagonal_, adjoint});
  }

  void begin(Sides const& sides) {
    exact_.algebra.combine(sides, exact_.x[odd]);
    algebra_.combine(sides, x_);
    algebra_.combine(sides, r_);
    auto const source = exact_.algebra.products(sides, exact_.b[even], exact_.b[odd]);
    auto const first = exact_.complete(sides);
    sides.each([&](int side) {
      State& state = state_[side] = {};
      state.unit = first[side].a;
      state.done = !(state.unit > 0 && state.unit < infinity) || max_iterations_ == 0;
      if (state.done) return;
      // Chroma measures against the Schur system's right-hand side. The answer must hold against b as well.
      state.target = inverter_.tolerance * smaller(1.0, std::hypot(source[side].a, source[side].b) / state.unit);
      state.rho = 1;
      state.astray = true;
      convert<T, double>(domain_, r_, exact_.residual, side, 1 / state.unit, false);
    });
    Sides const started = unfinished(sides);
    algebra_.combine(started, p_, Term{same(1), r_});
    algebra_.combine(started, shadow_, Term{same(1), r_});
  }

  void bicgstab_step(Sides const& sides) {
    Numbers alpha{}, omega{};
    schur(sides, v_, p_);
    Sums const sv = algebra_.products(sides, shadow_, v_);
    sides.each([&](int side) {
      State& state = state_[side];
      // A step so much longer than r would leave nothing of it but rounding.
      state.astray = !(100 * epsilon * std::abs(state.rho) * sv[side].b < std::abs(sv[side].inner) * state.residual);
      if (!state.astray) alpha[side] = state.rho / sv[side].inner;
    });
    algebra_.combine(sides, r_, Term{same(1), r_}, Term{negated(alpha), v_});
    schur(sides, t_, r_);
    Sums const ts = algebra_.products(sides, t_, r_);
    sides.each([&](int side) { omega[side] = smoothing(ts[side]); });
    Sums sr = algebra_.advance(sides, x_, {alpha, p_}, {omega, r_}, {negated(omega), t_}, shadow_);

    Sides const updated = update(sides, sr);
    Sums const renewed = algebra_.products(updated, shadow_, r_);
    updated.each([&](int side) { sr[side] = renewed[side]; });

    Numbers of_p{}, of_v{}, of_t{};
    Sides lost, kept;
    unfinished(sides).each([&](int side) {
      State& state = state_[side];
      if (state.astray || vanishes(sr[side]) || omega[side] == 0.0) {
        lost.add(side);
        ++state.solved.restarts;
        if (ts[side].a > 0) of_t[side] = state.residual / ts[side].a;
        return;
      }
      kept.add(side);
      of_p[side] = sr[side].inner / state.rho * alpha[side] / omega[side];
      of_v[side] = -of_p[side] * omega[side];
      state.rho = sr[side].inner;
    });
    algebra_.combine(kept, p_, Term{same(1), r_}, Term{of_p, p_}, Term{of_v, v_});
    // A new shadow of r alone would break down again where r is orthogonal to A r, so it leans towards t as well.
    algebra_.combine(lost, shadow_, Term{same(1), r_}, Term{of_t, t_});
    algebra_.combine(lost, p_, Term{same(1), r_});
    Sums const fresh = algebra_.products(lost, shadow_, r_);
    lost.each([&](int side) { state_[side].rho = fresh[side].inner; });
  }

  /// The omega that minimises |s - omega t|, but kept away from 0: the next step divides by it, and a small one costs
  /// the following inner products their digits.
  static Number smoothing(Products const& ts) {
    constexpr double least_cosine = 0.7;
    if (!(ts.a > 0 && ts.b > 0)) return 0;
    return std::polar(larger(std::abs(ts.inner) / (ts.a * ts.b), least_cosine) * ts.b / ts.a, std::arg(ts.inner));
  }

  /// CG on the normal equations, arranged so that r stays the residual of A x = b.
  void cg_step(Sides const& sides) {
    Numbers beta{}, alpha{};
    schur(sides, t_, r_, true);
    Sums const tt = algebra_.products(sides, t_, t_);
    sides.each([&](int side) {
      State& state = state_[side];
      if (!state.astray) beta[side] = tt[side].inner / state.rho;
      if (state.astray && state.solved.iterations > 0) ++state.solved.restarts;
      state.astray = false;
      state.rho = tt[side].inner;
    });
    algebra_.combine(sides, p_, Term{same(1), t_}, Term{beta, p_});
    schur(sides, v_, p_);
    // This step is the best along p, also after an update has moved r.
    Sums const vr = algebra_.products(sides, v_, r_);
    sides.each([&](int side) { alpha[side] = vr[side].inner / (vr[side].a * vr[side].a); });
    update(sides, algebra_.advance(sides, x_, {alpha, p_}, {same(0), r_}, {negated(alpha), v_}, r_));
  }

  /// Ends an iteration. Where it is due, the correction goes into the solution and r becomes the true residual, while
  /// the search direction stays. Returns those of such sides that go on.
  Sides update(Sides const& sides, Sums const& latest) {
    Sides const due = sides.where([&](int side) {
      State& state = state_[side];
      state.residual = latest[side].b;
      state.peak = larger(state.peak, state.residual);
      state.done = ++state.solved.iterations >= max_iterations_ || !std::isfinite(state.residual);
      return state.done || state.residual <= state.target || (mixed && state.residual < inverter_.delta * state.peak);
    });
    if (due.count == 0) return due;
    due.each([&](int side) {
      if (std::isfinite(state_[side].residual))
        convert<double, T>(domain_, exact_.x[odd], x_, side, state_[side].unit, true);
    });
    auto const truth = exact_.complete(due);
    due.each([&](int side) {
      State& state = state_[side];
      double const residual = truth[side].a / state.unit;
      bool const drifted = residual > 2 * state.residual;
      state.stalls = residual < 0.9 * state.best ? 0 : state.stalls + (drifted ? 1 : 0);
      state.astray = state.astray || drifted;
      state.best = smaller(state.best, residual);
      state.peak = state.residual = residual;
      state.done = state.done || residual <= state.target || state.stalls >= most_stalls;
      if (!state.done) convert<T, double>(domain_, r_, exact_.residual, side, 1 / state.unit, false);
    });
    algebra_.combine(unfinished(due), x_);
    return unfinished(due);
  }

  static Numbers negated(Numbers numbers) {
    for (Number& number : numbers) number = -number;
    return numbers;
  }

  Domain domain_;
  Inverter inverter_;
  double diagonal_;
  Index max_iterations_ = 0;
  Exact exact_;
  std::optional<Dslash<T>> own_dslash_;
  Dslash<T>* dslash_ = nullptr;
  Algebra<T> algebra_;
  Field<T> x_, r_, shadow_, p_, v_, t_;
  Field<T> between_;  ///< on the even sites
  std::array<State, most_sides> state_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(Context const& context, Gauge const& gauge, Hops const& hops,
                                    Inverter const& inverter, int sides) {
  if (!(inverter.tolerance > 0 && inverter.tolerance < 1 && inverter.delta > 0 && inverter.delta <= 1) ||
      inverter.max_iterations < 1)
    throw InputError("a solver needs a tolerance and a delta between 0 and 1, and at least one iteration");
  if (inverter.mixed) return std::make_unique<Krylov<float>>(context, gauge, hops, inverter, sides);
  return std::make_unique<Krylov<double>>(context, gauge, hops, inverter, sides);
}

double solver_bytes(Sites const& sites, Inverter const& inverter, int sides) {
  if (!inverter.mixed) return dslash_bytes<double>(sites, sides, 12);
  return dslash_bytes<double>(sites, sides, 5) + dslash_bytes<float>(sites, sides, 7);
}

int sides_within(double free, std::function<double(int)> const& bytes) {
  int sides = most_sides;
  while (sides > 1 && (most_sides % sides != 0 || bytes(sides) > free / 2)) --sides;
  return sides;
}

}  // namespace granary::wilson
