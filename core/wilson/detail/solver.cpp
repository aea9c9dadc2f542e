#include "core/wilson/detail/solver.hpp"

#include "core/wilson/detail/algebra.hpp"
#include "core/wilson/detail/convergence.hpp"
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/repack.hpp"

namespace granary::wilson {
namespace {

using namespace runtime;

/// The solution in f64, and its true residual.
class Exact {
 public:
  using Term = Algebra<double>::Term;

  Exact(Gauge const& gauge, Hops const& hops, int rhs_count, bool compress)
      : dslash(gauge, hops, rhs_count, compress),
        clover(gauge, hops, true),
        b{{gauge.domain(), "b", rhs_count}, {gauge.domain(), "b", rhs_count}},
        x{{gauge.domain(), "x", rhs_count}, {gauge.domain(), "x", rhs_count}},
        residual(gauge.domain(), "residual", rhs_count),
        algebra(gauge.domain(), rhs_count),
        diagonal_(hops.diagonal) {}

  /// Makes the even sites of x solve their equations. What is left of the odd ones is the residual of M x = b and of
  /// the Schur system alike.
  Algebra<double>::Sums complete(RhsSet const& batch) {
    dslash.apply(batch, {x[even], even, x[odd], 0.5 / diagonal_, b[even], 1 / diagonal_, false, clover.blocks(), true});
    dslash.apply(batch, {residual, odd, x[even], 0.5, x[odd], -diagonal_, false, clover.blocks()});
    algebra.combine(batch, residual, Term{same(1), residual}, Term{same(1), b[odd]});
    return algebra.products(batch, residual, residual);
  }

  Dslash<double> dslash;
  Clover<double> clover;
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
  bool singular = false;
  bool done = false;
  Convergence convergence;
  Number rho;  ///< shadow . r in BiCGStab, and |A^+ r|^2 in CG
};

/// The most that the Schur operator lengthens a spinor by, for unitary links and a modest clover term.
double schur_norm_bound(Hops const& hops) {
  double const weights = hops.weight[0] + hops.weight[1] + hops.weight[2] + hops.weight[3];
  return std::abs(hops.diagonal) + weights * weights / std::abs(hops.diagonal);
}

/// Iterates in T on a correction to the exact solution.
template <class T>
class Krylov final : public Solver {
 public:
  Krylov(Context const& context, Gauge const& gauge, Hops const& hops, Inverter const& inverter, int rhs_count)
      : domain_(gauge.domain()),
        inverter_(inverter),
        norm_bound_(schur_norm_bound(hops)),
        exact_(gauge, hops, rhs_count, inverter.compress),
        algebra_(domain_, rhs_count),
        x_(domain_, "correction", rhs_count),
        r_(domain_, "r", rhs_count),
        shadow_(domain_, "shadow", rhs_count),
        p_(domain_, "p", rhs_count),
        v_(domain_, "v", rhs_count),
        t_(domain_, "t", rhs_count),
        between_(domain_, "between", rhs_count) {
    if constexpr (mixed) {
      schur_ = {&own_dslash_.emplace(gauge, hops, rhs_count, inverter.compress),
                own_clover_.emplace(gauge, hops, true).blocks(), hops.diagonal, between_};
    } else {
      schur_ = {&exact_.dslash, exact_.clover.blocks(), hops.diagonal, between_};
    }
    schur_.dslash->tune(context, RhsSet::first(rhs_count), {between_, even, p_, 1, {}, 0, false, schur_.blocks, true});
  }

  void load(int rhs, Complex const* b) override {
    for (int const parity : {even, odd}) pack_spinor<double>(domain_, exact_.b[parity], rhs, b, parity);
  }

  void store(int rhs, Complex* x) override {
    for (int const parity : {even, odd}) unpack_spinor<double>(domain_, x, parity, exact_.x[parity], rhs);
  }

  std::vector<Solved> solve(int rhs_count, Index max_iterations,
                            std::function<void(Standing const&)> const& report) override {
    max_iterations_ = max_iterations;
    RhsSet active = RhsSet::first(rhs_count);
    begin(active);
    for (active = unfinished(active); active.count > 0; active = unfinished(active)) {
      if (inverter_.method == Method::cg) {
        cg_step(active);
      } else {
        bicgstab_step(active);
      }
      report(standing(active));
    }
    std::vector<Solved> solved(rhs_count);
    for (int rhs = 0; rhs < rhs_count; ++rhs) solved[rhs] = state_[rhs].solved;
    return solved;
  }

  [[nodiscard]] std::string shape_name() const override { return schur_.dslash->shape_name(); }

 private:
  using Term = typename Algebra<T>::Term;
  using Sums = typename Algebra<T>::Sums;
  static constexpr bool mixed = std::is_same_v<T, float>;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();
  static constexpr int most_stalls = 5;

  /// Whether the inner product is so small beside the lengths that it is rounding alone.
  static bool vanishes(Products const& of) { return !(std::abs(of.inner) > 10 * epsilon * of.a * of.b); }

  [[nodiscard]] RhsSet unfinished(RhsSet const& batch) const {
    return batch.where([&](int rhs) { return !state_[rhs].done; });
  }

  [[nodiscard]] Standing standing(RhsSet const& batch) const {
    Standing standing{state_[batch[0]].solved.iterations};
    double left = 0;
    batch.each([&](int rhs) {
      standing.residual = larger(standing.residual, state_[rhs].residual);
      if (!state_[rhs].done) left = larger(left, state_[rhs].convergence.iterations_left());
    });
    standing.done = 1 / (1 + left / static_cast<double>(standing.iteration));
    return standing;
  }

  void begin(RhsSet const& batch) {
    exact_.algebra.combine(batch, exact_.x[odd]);
    algebra_.combine(batch, x_);
    algebra_.combine(batch, r_);
    auto const source = exact_.algebra.products(batch, exact_.b[even], exact_.b[odd]);
    auto const first = exact_.complete(batch);
    batch.each([&](int rhs) {
      State& state = state_[rhs];
      state = {};
      state.unit = first[rhs].a;
      state.done = !(state.unit > 0 && state.unit < infinity) || max_iterations_ == 0;
      if (state.done) return;
      // Chroma measures against the Schur system's right-hand side. The answer must hold against b as well.
      state.target = inverter_.tolerance * smaller(1.0, std::hypot(source[rhs].a, source[rhs].b) / state.unit);
      state.convergence = {inverter_, state.target, max_iterations_};
      state.rho = 1;
      state.astray = true;
      convert<T, double>(domain_, r_, exact_.residual, rhs, 1 / state.unit, false);
    });
    RhsSet const started = unfinished(batch);
    algebra_.combine(started, p_, Term{same(1), r_});
    algebra_.combine(started, shadow_, Term{same(1), r_});
  }

  void bicgstab_step(RhsSet const& batch) {
    Numbers alpha{};
    Numbers omega{};
    schur_.apply(batch, v_, p_);
    Sums const sv = algebra_.products(batch, shadow_, v_);
    batch.each([&](int rhs) {
      State& state = state_[rhs];
      // A step so much longer than r would leave nothing of it but rounding.
      state.astray = !(100 * epsilon * std::abs(state.rho) * sv[rhs].b < std::abs(sv[rhs].inner) * state.residual);
      if (!state.astray) alpha[rhs] = state.rho / sv[rhs].inner;
    });
    algebra_.combine(batch, r_, Term{same(1), r_}, Term{negated(alpha), v_});
    schur_.apply(batch, t_, r_);
    Sums const ts = algebra_.products(batch, t_, r_);
    batch.each([&](int rhs) { omega[rhs] = smoothing(ts[rhs]); });
    Sums sr = algebra_.advance(batch, x_, {alpha, p_}, {omega, r_}, {negated(omega), t_}, shadow_);

    RhsSet const updated = update(batch, sr);
    Sums const renewed = algebra_.products(updated, shadow_, r_);
    updated.each([&](int rhs) { sr[rhs] = renewed[rhs]; });

    Numbers of_p{};
    Numbers of_v{};
    Numbers of_t{};
    RhsSet lost;
    RhsSet kept;
    unfinished(batch).each([&](int rhs) {
      State& state = state_[rhs];
      if (state.astray || vanishes(sr[rhs]) || omega[rhs] == 0.0) {
        lost.add(rhs);
        ++state.solved.restarts;
        if (ts[rhs].a > 0) of_t[rhs] = state.residual / ts[rhs].a;
        return;
      }
      kept.add(rhs);
      of_p[rhs] = sr[rhs].inner / state.rho * alpha[rhs] / omega[rhs];
      of_v[rhs] = -of_p[rhs] * omega[rhs];
      state.rho = sr[rhs].inner;
    });
    algebra_.combine(kept, p_, Term{same(1), r_}, Term{of_p, p_}, Term{of_v, v_});
    // A new shadow of r alone would break down again where r is orthogonal to A r, so it leans towards t as well.
    algebra_.combine(lost, shadow_, Term{same(1), r_}, Term{of_t, t_});
    algebra_.combine(lost, p_, Term{same(1), r_});
    Sums const fresh = algebra_.products(lost, shadow_, r_);
    lost.each([&](int rhs) { state_[rhs].rho = fresh[rhs].inner; });
  }

  /// The omega that minimises |s - omega t|, but kept away from 0: the next step divides by it, and a small one costs
  /// the following inner products their digits.
  static Number smoothing(Products const& ts) {
    constexpr double least_cosine = 0.7;
    if (!(ts.a > 0 && ts.b > 0)) return 0;
    return std::polar(larger(std::abs(ts.inner) / (ts.a * ts.b), least_cosine) * ts.b / ts.a, std::arg(ts.inner));
  }

  /// CG on the normal equations, arranged so that r stays the residual of A x = b.
  void cg_step(RhsSet const& batch) {
    Numbers beta{};
    Numbers alpha{};
    schur_.apply(batch, t_, r_, true);
    Sums const tt = algebra_.products(batch, t_, t_);
    batch.each([&](int rhs) {
      State& state = state_[rhs];
      if (!state.astray) beta[rhs] = tt[rhs].inner / state.rho;
      if (state.astray && state.solved.iterations > 0) ++state.solved.restarts;
      state.astray = false;
      state.rho = tt[rhs].inner;
      // |A^+ r| / |r| is no less than A's least singular value.
      state.singular = tt[rhs].a <= (mixed ? 2 : 1000) * epsilon * norm_bound_ * state.residual;
    });
    algebra_.combine(batch, p_, Term{same(1), t_}, Term{beta, p_});
    schur_.apply(batch, v_, p_);
    // This step is the best along p, also after an update has moved r.
    Sums const vr = algebra_.products(batch, v_, r_);
    batch.each([&](int rhs) {
      if (!state_[rhs].singular) alpha[rhs] = vr[rhs].inner / (vr[rhs].a * vr[rhs].a);
    });
    update(batch, algebra_.advance(batch, x_, {alpha, p_}, {same(0), r_}, {negated(alpha), v_}, r_));
  }

  /// Ends an iteration. Where it is due, the correction goes into the solution and r becomes the true residual, while
  /// the search direction stays. Returns those of such right-hand sides that go on.
  RhsSet update(RhsSet const& batch, Sums const& latest) {
    RhsSet const due = batch.where([&](int rhs) {
      State& state = state_[rhs];
      state.residual = latest[rhs].b;
      state.peak = larger(state.peak, state.residual);
      ++state.solved.iterations;
      auto const ending = state.singular ? Ending::singular : state.convergence.note(state.residual);
      state.done = ending.has_value();
      if (ending) state.solved.ending = *ending;
      return state.done || state.residual <= state.target || (mixed && state.residual < inverter_.delta * state.peak);
    });
    if (due.count == 0) return due;
    due.each([&](int rhs) {
      if (std::isfinite(state_[rhs].residual))
        convert<double, T>(domain_, exact_.x[odd], x_, rhs, state_[rhs].unit, true);
    });
    auto const truth = exact_.complete(due);
    due.each([&](int rhs) {
      State& state = state_[rhs];
      double const residual = truth[rhs].a / state.unit;
      bool const drifted = residual > 2 * state.residual;
      if (residual < 0.9 * state.best) {
        state.stalls = 0;
      } else if (drifted) {
        ++state.stalls;
      }
      state.astray = state.astray || drifted;
      state.best = smaller(state.best, residual);
      state.residual = residual;
      state.peak = residual;
      if (drifted) state.convergence.correct(state.best);
      if (state.stalls >= most_stalls) state.solved.ending = Ending::rounding;
      state.done = state.done || residual <= state.target || state.stalls >= most_stalls;
      if (!state.done) convert<T, double>(domain_, r_, exact_.residual, rhs, 1 / state.unit, false);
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
  double norm_bound_;
  Index max_iterations_ = 0;
  Exact exact_;
  std::optional<Dslash<T>> own_dslash_;
  std::optional<Clover<T>> own_clover_;
  Schur<T> schur_{};  ///< A, in the comments here
  Algebra<T> algebra_;
  Field<T> x_, r_, shadow_, p_, v_, t_;
  Field<T> between_;  ///< on the even sites
  std::array<State, most_rhs> state_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(Context const& context, Gauge const& gauge, Hops const& hops,
                                    Inverter const& inverter, int rhs_count) {
  if (!(inverter.tolerance > 0 && inverter.tolerance < 1 && inverter.delta > 0 && inverter.delta <= 1) ||
      inverter.max_iterations < 1)
    throw InputError("a solver needs a tolerance and a delta between 0 and 1, and at least one iteration");
  if (inverter.mixed) return std::make_unique<Krylov<float>>(context, gauge, hops, inverter, rhs_count);
  return std::make_unique<Krylov<double>>(context, gauge, hops, inverter, rhs_count);
}

double solver_bytes(Sites const& sites, Inverter const& inverter, int rhs_count) {
  if (!inverter.mixed) return dslash_bytes<double>(sites, rhs_count, 12);
  return dslash_bytes<double>(sites, rhs_count, 5) + dslash_bytes<float>(sites, rhs_count, 7);
}

int rhs_count_within(double free, std::function<double(int)> const& bytes) {
  int count = most_rhs;
  while (count > 1 && (most_rhs % count != 0 || bytes(count) > free / 2)) --count;
  return count;
}

}  // namespace granary::wilson
