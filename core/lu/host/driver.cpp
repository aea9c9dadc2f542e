#include "core/lu/host/driver.hpp"

#include "core/lu/detail/grid/timed_solves.hpp"
#include "core/lu/detail/mixed.hpp"
#include "core/lu/detail/rates.hpp"
#include "core/lu/detail/scaled_tiles.hpp"
#include "core/runtime/device/timing.hpp"

namespace granary::lu {
namespace {

using namespace runtime;
using detail::LaunchShape;
using detail::progress_in;
using detail::reporting;
using detail::work_for;

/// Times the shapes on a generated matrix in the corner of `a`, so small that a trial stays short. Also warms up for a
/// benchmark.
template <class T>
LaunchShape tuned_shape(Exec const& exec, Context const& context, detail::Factorizer<T>& factorizer,
                        Factors<T> const& factors, std::string const& kernel) {
  MatrixBlock<T> const a = block_of(factors.lu);
  auto const trial = [&](Index order, LaunchShape shape) {
    MatrixBlock<T> const corner = a.part(0, 0, order, order);
    detail::Generated(exec, order, std::nullopt).fill(exec, corner);
    return seconds_for(exec, context.ranks, [&] { factorizer.factor(corner, factors.rows.data(), shape); });
  };
  Index const first_order = smaller<Index>(a.rows, 1500);
  bool const warms_up = !context.times_only_the_solve();
  if (warms_up) trial(first_order, {});
  // A trial of a smaller matrix says little of the largest, whose products are the same in any shape.
  if (a.rows < 1000 || (on_gpu && a.rows > 24000)) return {};

  // Found only if there is something to tune: an order that takes long enough to tell the shapes apart.
  std::optional<Index> trial_order;
  auto const find_trial_order = [&] {
    Index order = first_order;
    if (!warms_up) trial(order, {});
    while (order < a.rows && trial(order, {}) < 0.08) order = smaller(order * 3 / 2, a.rows);
    return order;
  };
  auto const shapes = detail::shapes();
  TuningKey const key{kernel, name_of(precision_of<T>), std::pow(static_cast<double>(a.rows), 2)};
  return shapes[context.choose(key, names_of(shapes), [&](std::size_t shape) {
    if (!trial_order) trial_order = find_trial_order();
    return trial(*trial_order, shapes[shape]);
  })];
}

/// Judging a user's solution takes about ten solves. A CPU's substitution is as fast as its memory already.
bool takes_quick_inverse(Index n) {
  return on_gpu && n > 4 * detail::BlockInverses<double>::block;
}

/// For Run::solve_again.
struct KeptFactors {
  detail::Source source;
  Determinant determinant;
  detail::Inverse inverse;
  Precision precision;
  std::shared_ptr<detail::MixedSolver> mixed = {};
  detail::Operators operators = {};  ///< of `mixed`

  std::optional<Run> operator()(Context const& context) {
    auto const b = source.right_hand_sides();
    std::optional<detail::Refined> first = detail::Refined{b};
    Index const n = source.order();
    auto rate = begin_measurement("lu.substitute", "GFLOP/s", std::to_string(n), precision);
    double const seconds = seconds_for(Exec(), context.ranks, [&] {
      if (mixed) {
        first = detail::refine_columns(operators, b, n);
      } else {
        inverse.apply(first->x);
      }
    });
    if (!first) return std::nullopt;
    Run run = source.conclude_again(determinant, reporting(context, inverse), std::move(first->x), precision);
    if (detail::may_have_poor_pivots(run) || !(run.scaled_residual <= residual_limit)) return std::nullopt;
    if (mixed) run.refinement_iterations = first->iterations;
    double const flops = 2 * static_cast<double>(n) * static_cast<double>(b.size());
    finish_measurement(rate, std::vector{seconds}, {flops / 1e9, std::pow(n, 2) * bytes_of(precision), flops},
                       {run.scaled_residual, residual_limit});
    run.rates = {rate};
    return run;
  }
};

template <class T>
Run solve_in(Context const& context, detail::Source& source, Settings const& settings) {
  Index const n = settings.n;
  Exec const exec;
  Factors<T> const factors{detail::allocate_square<T>(n), allocate<Vector<int>>("granary::lu::rows", n)};
  detail::Factorizer<T> factorizer(exec, n);
  LaunchShape const shape = tuned_shape(exec, context, factorizer, factors, "lu");

  auto rate = begin_measurement("lu.factor", "GFLOP/s", std::to_string(n), precision_of<T>);
  rate.shape = "panel" + std::to_string(shape.panel_width(n));
  std::vector<double> seconds(context.samples(default_samples));
  std::optional<EnergyMeter> meter;
  auto const load_and_factor = [&](Progress const& progress) {
    source.load_matrix(block_of(factors.lu));
    if (!meter) meter.emplace(context);  // a user's matrix can take longer to load than to factor
    return seconds_for(exec, context.ranks,
                       [&] { factorizer.factor(block_of(factors.lu), factors.rows.data(), shape, progress); });
  };
  for (std::size_t sample = 0; sample < seconds.size(); ++sample) {
    do {
      seconds[sample] = load_and_factor(progress_in(context, sample, seconds.size()));
    } while (sample == 0 && source.reorders_after(block_of(factors.lu)));
  }
  double const watts = watts_of_ranks(context, meter->watts(), [&] { load_and_factor({}); });

  Determinant const found = determinant(exec, factors);
  auto const solve_with = [&](detail::Inverse const& unreported) {
    std::vector<double> x = source.right_hand_sides();
    unreported.apply(x);
    return source.conclude(found, reporting(context, unreported), std::move(x), precision_of<T>);
  };
  bool const is_quick = !source.is_generated() && takes_quick_inverse(n);
  auto inverse = is_quick ? detail::quick_inverse_of(exec, factors) : detail::inverse_of(exec, factors);
  Run run = solve_with(inverse);
  if (is_quick && (!run.refined_fully || run.fault != Fault::none)) {
    inverse = detail::inverse_of(exec, factors);
    run = solve_with(inverse);
  }
  if (settings.keeps_factors) run.solve_again = KeptFactors{source, found, inverse, precision_of<T>};
  if (source.is_generated() && settings.estimates_condition && std::isfinite(run.scaled_residual))
    run.condition_estimate = source.generated_condition(reporting(context, inverse), block_of(factors.lu));
  finish_measurement(rate, TimedSamples{std::move(seconds), watts}, work_for<T>(n),
                     {run.scaled_residual, residual_limit});
  // Each panel reads and writes what is left of the matrix.
  rate.cost.real_bytes = rate.bytes + rate.flops * sizeof(T) / static_cast<double>(shape.panel_width(n));
  rate.cost.real_flops = rate.flops;
  rate.cost.matrix_product = true;
  run.rates.push_back(std::move(rate));
  return run;
}

/// A sample is all that stands between the f64 matrix and the f64 solution. Nothing if f32 factors do not get there.
std::optional<Run> solve_mixed(Context const& context, detail::Source& source, Settings const& settings) {
  Index const n = settings.n;
  Exec const exec;
  auto const shared_solver = std::make_shared<detail::MixedSolver>(exec, n);
  detail::MixedSolver& solver = *shared_solver;
  LaunchShape const shape = tuned_shape(exec, context, solver.factorizer(), solver.factors(), "lu-mixed");
  source.load_matrix(solver.matrix());
  auto const b = source.right_hand_sides();

  auto whole = begin_measurement("lu.solve", "GFLOP/s", std::to_string(n), Precision::f64);
  auto factoring = begin_measurement("lu.factor", "GFLOP/s", std::to_string(n), Precision::f32);
  whole.precision = factoring.precision = "mixed";
  whole.shape = factoring.shape = "panel" + std::to_string(shape.panel_width(n, detail::Products::on_tensor_cores));
  std::vector<double> factor_seconds(context.samples(default_samples));
  auto whole_seconds = factor_seconds;
  detail::Operators operators;
  std::optional<detail::Refined> refined;
  auto const refine = [&] {
    operators = solver.operators();
    refined = detail::refine_columns(operators, b, n);
  };
  EnergyMeter const meter(context);
  double first_factor_watts = 0;
  for (std::size_t sample = 0; sample < factor_seconds.size(); ++sample) {
    auto const factor = [&] { solver.factor(shape, progress_in(context, sample, factor_seconds.size())); };
    factor_seconds[sample] = seconds_for(exec, context.ranks, factor);
    while (sample == 0 && source.reorders_after(block_of(solver.factors().lu))) {
      source.load_matrix(solver.matrix());
      factor_seconds[sample] = seconds_for(exec, context.ranks, factor);
    }
    if (sample == 0) first_factor_watts = meter.watts();
    double const refining_seconds = seconds_for(exec, context.ranks, refine);
    if (!refined) return std::nullopt;
    whole_seconds[sample] = factor_seconds[sample] + refining_seconds;
  }
  // The factors come out the same each time.
  auto const factor_again = [&] {
    solver.factor(shape, {});
    exec.fence();
  };
  double const whole_watts = watts_of_ranks(context, meter.watts(), [&] {
    factor_again();
    refine();
  });
  double const factor_watts = watts_of_ranks(context, first_factor_watts, factor_again);
  if (!refined) return std::nullopt;

  auto inverse = reporting(context, detail::inverse_of(exec, solver.factors()));
  Determinant const found = determinant(exec, solver.factors());
  Run run = source.conclude(found, inverse, std::move(refined->x), Precision::f64);
  if (settings.keeps_factors)
    run.solve_again = KeptFactors{source,         found,         detail::inverse_of(exec, solver.factors()),
                                  Precision::f64, shared_solver, operators};
  run.refinement_iterations = refined->iterations;
  if (source.is_generated() && settings.estimates_condition && std::isfinite(run.scaled_residual)) {
    inverse.apply = detail::refining_solve(operators);
    run.condition_estimate = source.generated_condition(inverse, solver.matrix());
  }
  Check const check{run.scaled_residual, residual_limit};
  if (!check.passed()) return std::nullopt;
  finish_measurement(whole, TimedSamples{std::move(whole_seconds), whole_watts}, work_for<double>(n), check);
  finish_measurement(factoring, TimedSamples{std::move(factor_seconds), factor_watts}, work_for<float>(n), check);
  run.rates = {whole, factoring};
  return run;
}

double bytes_per_entry(Settings const& settings) {
  return settings.mixed ? 12 : bytes_of(settings.precision);
}

/// Of the whole matrix: its moves, the strips' work space, and a few vectors.
constexpr double bytes_for_each_row = 400;

/// Refining a user's solution takes a tile of the matrix, a scaled slab of it, and several copies of the right-hand
/// sides.
Footprint footprint_of_refining(double n, double right_hand_sides) {
  if (right_hand_sides == 0) return {};
  double const tile = smaller<double>(n * n, tile_entries + 8 * n);
  double const slab = smaller<double>(n * n, (on_gpu ? 16 : 1) * tile_entries + smaller(right_hand_sides, 256.0) * n);
  return {.device = (tile + slab + 4 * n * right_hand_sides) * sizeof(double),
          .host = (tile + 10 * n * right_hand_sides) * sizeof(double)};
}

}  // namespace

void require_memory_to_solve_again(Context const& context, Index n, Index right_hand_sides) {
  context.budget.require("solving for " + std::to_string(right_hand_sides) + " right-hand sides",
                         footprint_of_refining(static_cast<double>(n), static_cast<double>(right_hand_sides)));
}

void require_memory(Context const& context, Settings const& settings, Index right_hand_sides, Place of_matrix) {
  auto const n = static_cast<double>(settings.n);
  Footprint need = footprint_of_refining(n, static_cast<double>(right_hand_sides));
  if (auto const& part = settings.part) {
    double const own = static_cast<double>(part->rows.count() + 64) * static_cast<double>(part->columns.count());
    double const buffers = buffer_entries(*part) * bytes_of(settings.precision);
    need.device +=
        own * bytes_per_entry(settings) + buffers * (settings.mixed && on_gpu ? 2 : 1) + bytes_for_each_row * n;
    need.host += context.direct_mpi || context.ranks.size() == 1 ? 0 : buffers;
  } else {
    need.device +=
        (n + 64) * (n + 64) * bytes_per_entry(settings) + (settings.mixed ? detail::MixedSolver::work_bytes(n) : 0);
    if (right_hand_sides > 0 && takes_quick_inverse(settings.n)) need.device += detail::BlockInverses<double>::bytes(n);
    (of_matrix == Place::host ? need.host : need.device) += right_hand_sides == 0 ? 0 : n * n * sizeof(double);
  }
  context.budget.require("lu of order " + std::to_string(settings.n), need);
}

std::vector<double> row_sums_on_device(System const& system) {
  std::vector<int> const unscaled(system.n, 0);
  std::vector<double> const zeros(system.n, 0);
  return detail::residual_of(Exec(), system, {unscaled, unscaled}, zeros, std::vector<double>(system.n, -1)).values;
}

Index order_for_share(Context const& context, Settings const& settings, Division const& division, double share) {
  double const own = context.budget.shared ? context.budget.host : context.budget.device;
  double const least = -context.ranks.max(-own);
  return smaller(largest_order_within(context.ranks.comm(), share * least / bytes_per_entry(settings), division),
                 Index{detail::largest_order});
}

Run factor_and_solve(Context const& context, std::optional<System> const& system, Settings const& settings) {
  Region const region("granary::lu");
  detail::Source source(Exec(), settings.part ? context.ranks : Ranks(), system, settings);
  if (settings.mixed) {
    auto const solve = settings.part ? detail::solve_mixed_on_grid : solve_mixed;
    if (auto run = solve(context, source, settings)) return std::move(*run);
    context.warn(
        "refinement stalls: the matrix is too ill-conditioned for low-precision factors, so it is solved in f64");
  }
  auto solve = settings.precision == Precision::f32 ? solve_in<float> : solve_in<double>;
  if (settings.part) solve = detail::solve_on_grid;
  Run first = solve(context, source, settings);
  if (!source.rescales_after(first)) return first;
  Run second = solve(context, source, settings);
  bool const is_better = second.error_bound < first.error_bound || (first.singular && !second.singular);
  return std::move(is_better ? second : first);
}

void generate_by_rows(Settings const& settings,
                      std::function<void(Index, Index, std::span<double const>)> const& take) {
  constexpr Index height = 128;
  Exec const exec;
  detail::Generated const generated(exec, settings.n, settings.condition);
  auto const slab = allocate<Vector<double>>("granary::lu::slab", height * (settings.n + 1));
  std::vector<double> values;
  for (Index first = 0; first < settings.n; first += height) {
    Index const rows = smaller(height, settings.n - first);
    generated.fill(exec, MatrixBlock<double>{slab.data(), rows, settings.n + 1, rows}, first);
    values.resize(rows * (settings.n + 1));
    download<double>(exec, slab.data(), values);
    take(first, rows, values);
  }
}

}  // namespace granary::lu
