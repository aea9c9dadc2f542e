#include "core/poisson/host/driver.hpp"

#include "core/poisson/detail/solver.hpp"
#include "core/poisson/detail/system.hpp"
#include "core/runtime/device/huge_pages.hpp"
#include "core/runtime/device/random.hpp"
#include "core/runtime/device/shared_view.hpp"
#include "core/runtime/device/timing.hpp"

namespace granary::poisson {
namespace {

using namespace runtime;

// For a point in one iteration with a uniform conductivity, the coarse levels included.
constexpr double bytes_per_iteration = 144;
constexpr double flops_per_iteration = 170;

KOKKOS_INLINE_FUNCTION double seeded_source(Index point, Index points) {
  constexpr std::uint32_t seed = 1813;
  return uniform_pair(seed, point, 0).first - uniform_pair(seed, points - 1 - point, 0).first;
}

void fill_sources(Exec const& exec, halo::Box const& whole, halo::Box const& block, double* f) {
  auto const in_whole = halo::packed(whole);
  auto const in_block = halo::packed(block);
  halo::for_cells(
      "granary::poisson::generate", exec, block, KOKKOS_LAMBDA(Index x, Index y, Index z) {
        f[in_block(x, y, z)] = seeded_source(in_whole(x, y, z), in_whole.size);
      });
}

/// On a CPU it is the host's array itself.
template <class T>
Vector<T> for_kernels(Exec const& exec, std::string const& label, std::vector<T>& values) {
  return on_gpu ? to_device(exec, label, values) : Vector<T>(values.data(), values.size());
}

/// The largest of sign * u.
double extreme_of(Exec const& exec, Ranks const& ranks, Vector<double const> const& u, double sign) {
  double largest = 0;
  Kokkos::parallel_reduce(
      "granary::poisson::extreme", Range(exec, 0, static_cast<Index>(u.size())),
      KOKKOS_LAMBDA(Index point, double& own) { own = larger(own, sign * u(point)); }, Kokkos::Max<double>(largest));
  return ranks.max(largest);
}

Vector<std::uint8_t> marks_where_not_zero(Exec const& exec, Vector<double const> const& values) {
  auto marks = allocate<Vector<std::uint8_t>>("granary::poisson::fixed", values.size());
  Kokkos::parallel_for(
      "granary::poisson::marks", Range(exec, 0, values.size()),
      KOKKOS_LAMBDA(Index point) { marks(point) = values(point) != 0 ? 1 : 0; });
  return marks;
}

/// A solve starts from 0 whatever u holds, so it can simply be repeated.
Run solve_and_time(Exec const& exec, Context const& context, Domain const& domain, Fields const& fields,
                   Settings settings) {
  detail::Place const place{exec, context.ranks, context.direct_mpi};
  Run run{begin_measurement("poisson.points", "Mpoint/s", size_text(domain.as_block(domain.whole()).extents),
                            Precision::f64),
          {},
          0,
          0,
          {0, 1}};
  auto const seconds_of = [](Result const& result) { return result.setup_seconds + result.solve_seconds; };
  EnergyMeter const meter(context);
  run.result = detail::solve(place, domain, fields, settings, [&](Index iterations, double residual) {
    run.history.insert(run.history.end(), {static_cast<double>(iterations), residual});
    context.progress("poisson, iteration " + std::to_string(iterations) + ", residual " + number_text(residual),
                     std::nan(""));
  });
  TimedSamples samples;
  if (context.times_only_the_solve()) {
    samples = {{seconds_of(run.result)}, watts_of_ranks(context, meter.watts())};
  } else {
    settings.estimates_error = false;
    auto const sample = [&] { return seconds_of(detail::solve(place, domain, fields, settings)); };
    for (int done = 0, count = context.samples(default_samples); done < count; ++done) {
      context.progress("poisson", static_cast<double>(done) / count);
      samples.seconds.push_back(sample());
    }
    samples.watts = watts_of_ranks(context, meter.watts(), sample);
  }
  auto const points = static_cast<double>(domain.whole().cells());
  double const visits = points * static_cast<double>(run.result.iterations);
  finish_measurement(run.rate, samples, {points / 1e6, visits * bytes_per_iteration, visits * flops_per_iteration},
                     {run.result.residual,
                      run.result.converged ? larger(settings.tolerance, run.result.rounding) : settings.tolerance});
  run.rate.cost.real_bytes = run.rate.bytes;
  run.rate.cost.real_flops = run.rate.flops;
  run.lowest = -extreme_of(exec, context.ranks, fields.u, -1);
  run.highest = extreme_of(exec, context.ranks, fields.u, 1);
  return run;
}

}  // namespace

double generated_source(Index point, Index points) {
  return seeded_source(point, points);
}

void require_memory(Context const& context, Domain const& domain, Ingredients ingredients, Place of_fields) {
  double points = 1;
  double padded = 1;
  int long_axes = 0;
  bool is_in_f32 = true;
  for (int axis = 0; axis < domain.dimensions(); ++axis) {
    points *= static_cast<double>(domain.block(context.ranks.rank()).extent(axis));
    Index const inner = domain.inner(context.ranks.rank()).extent(axis);
    padded *= static_cast<double>(inner + 2);
    long_axes += inner >= 16 ? 1 : 0;
    is_in_f32 = is_in_f32 && domain.whole().extent(axis) <= detail::longest_axis_in_f32;
  }
  double const all_levels = long_axes > 1 ? 1.4 : 2;
  // Each geometric level has three or four arrays, and most of another for its transfers. The direction is one more.
  double const geometric = 8 + ((ingredients.fixed ? 4.75 : 3.75) * all_levels + 1) * (is_in_f32 ? 4 : 8);
  // A node has two edges of 12 bytes along each axis, and about 80 bytes of its own. Contrasts add coarse nodes.
  double const algebraic = 16 + (24 * domain.dimensions() + 80) * (all_levels + 0.2);
  double const given =
      points * (8 + (ingredients.f ? 8 : 0) + (ingredients.varying_k ? 8 : 0) + (ingredients.fixed ? 1 : 0));
  bool const has_host_copy = on_gpu && of_fields == Place::host;
  context.budget.require(
      "poisson on a " + size_text(domain.as_block(domain.whole()).extents) + " grid",
      {.device = padded * (ingredients.varying_k ? algebraic : geometric) + given, .host = has_host_copy ? given : 0});
}

Run solve_given(Context const& context, Domain const& domain, HostFields& fields, Settings const& settings) {
  Exec const exec;
  Fields views;
  context.ranks.together([&] {
    views = {for_kernels(exec, "granary::poisson::u", fields.u), for_kernels(exec, "granary::poisson::f", fields.f),
             for_kernels(exec, "granary::poisson::k", fields.k),
             for_kernels(exec, "granary::poisson::fixed", fields.fixed)};
  });
  Run run = solve_and_time(exec, context, domain, views, settings);
  if (on_gpu) download<double>(exec, views.u.data(), fields.u);
  return run;
}

Run solve_given(Context const& context, Domain const& domain, DeviceFields& fields, Settings const& settings) {
  Exec const exec;
  if (fields.u.empty()) {
    fields.u = SharedArray(domain.whole().cells(), Place::device);
    Kokkos::deep_copy(exec, view_of(fields.u), 0.0);
  }
  Fields const views{view_of(fields.u), view_of(fields.f), view_of(fields.k),
                     marks_where_not_zero(exec, view_of(fields.fixed))};
  if (!fields.k.empty() && extreme_of(exec, context.ranks, views.k, 1) > -extreme_of(exec, context.ranks, views.k, -1))
    require_memory(context, domain, {!fields.f.empty(), true, !fields.fixed.empty()}, Place::device);
  return solve_and_time(exec, context, domain, views, settings);
}

Run solve_generated(Context const& context, Domain const& domain, HostFields* fields, Settings const& settings) {
  Exec const exec;
  halo::Box const block = domain.block(context.ranks.rank());
  Vector<double> u;
  Vector<double> f;
  context.ranks.together([&] {
    u = allocate_huge<double>("granary::poisson::u", block.cells());
    f = allocate_huge<double>("granary::poisson::f", block.cells());
  });
  Kokkos::deep_copy(exec, u, 0.0);
  fill_sources(exec, domain.whole(), block, f.data());
  Run run = solve_and_time(exec, context, domain, {u, f}, settings);
  if (fields != nullptr) context.ranks.together([&] { *fields = {to_host(exec, u), to_host(exec, f)}; });
  return run;
}

}  // namespace granary::poisson
