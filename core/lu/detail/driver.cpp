#include "core/lu/detail/driver.hpp"

#include "core/lu/detail/factorizer.hpp"
#include "core/lu/detail/source.hpp"
#include "core/runtime/detail/timing.hpp"

namespace granary::lu {
namespace {

using namespace runtime;
using detail::Shape;

/// Columns start on cache lines, and never a large power of two apart, where they would evict each other.
Index padded_rows(Index n) {
  Index const rows = round_up(n, 32);
  return rows % 512 == 0 ? rows + 32 : rows;
}

template <class T>
Matrix<T> allocate_square(Index n) {
  return Kokkos::subview(allocate<Matrix<T>>("granary::lu::a", padded_rows(n), n), Kokkos::pair<Index, Index>(0, n),
                         Kokkos::ALL);
}

/// Times the shapes on a generated matrix in the corner of `a`, so small that a trial stays short. Also warms up.
template <class T>
Shape tuned_shape(Exec const& exec, Context const& context, detail::Factorizer<T>& factorizer,
                  Factors<T> const& factors) {
  Block<T> const a = block_of(factors.lu);
  auto const trial = [&](Index order, Shape shape) {
    Block<T> const corner = a.part(0, 0, order, order);
    detail::Generated(exec, order, std::nullopt).fill(exec, corner);
    return seconds_for(exec, context.ranks, [&] { factorizer.factor(corner, factors.rows.data(), shape); });
  };
  Index order = smaller<Index>(a.rows, 1500);
  trial(order, {});
  if (a.rows < 1000) return {};
  auto const shapes = detail::shapes();
  bool sized = false;
  return shapes[context.choose({"lu", name_of(precision_of<T>), std::pow(static_cast<double>(a.rows), 2)},
                               names_of(shapes), [&](std::size_t shape) {
                                 while (!sized && order < a.rows && trial(order, {}) < 0.08)
                                   order = smaller(order * 3 / 2, a.rows);
                                 sized = true;
                                 return trial(order, shapes[shape]);
                               })];
}

template <class T>
Run solve_in(Context const& context, detail::Source const& source, Index n) {
  Exec const exec;
  Factors<T> const factors{allocate_square<T>(n), allocate<Vector<int>>("granary::lu::rows", n)};
  detail::Factorizer<T> factorizer(exec, n);
  Shape const shape = tuned_shape(exec, context, factorizer, factors);

  auto rate = begin_measurement("lu.factor", "GFLOP/s", std::to_string(n), precision_of<T>);
  rate.shape = "panel" + std::to_string(shape.panel_width(n));
  std::vector<double> seconds(context.repeat.value_or(default_samples));
  for (std::size_t sample = 0; sample < seconds.size(); ++sample) {
    source.load_matrix(block_of(factors.lu));
    seconds[sample] = seconds_for(exec, context.ranks, [&] {
      factorizer.factor(block_of(factors.lu), factors.rows.data(), shape, [&](double done) {
        context.progress("lu", (static_cast<double>(sample) + done) / static_cast<double>(seconds.size()));
      });
    });
  }

  auto const solved = [&](Matrix<T> const& b) {
    auto const x = to_host(exec, solve<T>(exec, factors, b));
    return std::vector<double>(x.begin(), x.end());
  };
  Run run;
  auto const [sign, log10_abs] = determinant(exec, factors);
  run.singular = sign == 0 || source.is_singular([&](std::vector<double>& v) {
    auto const b = allocate<Matrix<T>>("granary::lu::probe", n, 1);
    upload<T>(exec, std::vector<T>(v.begin(), v.end()), b.data());
    v = solved(b);
  });
  if (run.singular) {
    run.log10_abs_det = -infinity;
    run.scaled_residual = infinity;
  } else {
    auto const b = allocate<Matrix<T>>("granary::lu::b", n, source.right_hand_sides());
    source.load_right_hand_sides(block_of(b));
    run.sign = sign;
    run.log10_abs_det = log10_abs;
    run.x = solved(b);
    source.conclude(run, n, precision_of<T>);
  }
  auto const order = static_cast<double>(n);
  double const flops = 2 * order * order * order / 3;
  finish_measurement(rate, std::move(seconds), {flops / 1e9, 2 * order * order * sizeof(T), flops},
                     {run.scaled_residual, residual_limit});
  run.rates.push_back(std::move(rate));
  return run;
}

}  // namespace

void require_memory(Context const& context, Settings const& settings, Index right_hand_sides) {
  auto const n = static_cast<double>(settings.n);
  auto const sides = static_cast<double>(right_hand_sides);
  double const on_device = (n + 64) * (n + 2 * sides + 32) * bytes_of(settings.precision);
  double const on_host = right_hand_sides == 0 ? 0 : n * (n + 4 * sides) * sizeof(double);
  context.budget.require("lu of order " + std::to_string(settings.n), {.device = on_device, .host = on_host});
}

Run factor_and_solve(Context const& context, std::optional<System> const& system, Settings const& settings) {
  Region const region("granary::lu");
  detail::Source const source(Exec(), system, settings);
  return settings.precision == Precision::f32 ? solve_in<float>(context, source, settings.n)
                                              : solve_in<double>(context, source, settings.n);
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
    generated.fill(exec, Block<double>{slab.data(), rows, settings.n + 1, rows}, first);
    values.resize(rows * (settings.n + 1));
    download<double>(exec, slab.data(), values);
    take(first, rows, values);
  }
}

}  // namespace granary::lu
