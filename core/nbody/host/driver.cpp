#include "core/nbody/host/driver.hpp"

#include "core/nbody/detail/integrator.hpp"
#include "core/runtime/device/timing.hpp"
#include "core/runtime/host/history.hpp"

namespace granary::nbody {
namespace {

using namespace runtime;

// The customary count for one interaction.
constexpr double flops_per_pair = 20;
// What the kernels need, with the inverse root as one: 19 for the pull on one body, or 27 for those on both.
constexpr double one_sided_flops = 19;
constexpr double mutual_flops = 27.0 / 2;

template <class T>
void load(Exec const& exec, State const& state, Bodies<T> const& bodies) {
  auto const copy = [&](std::vector<double> const& from, T* to) {
    upload<T>(exec, std::vector<T>(from.begin(), from.end()), to);
  };
  copy(state.position, bodies.position.data());
  copy(state.velocity, bodies.velocity.data());
  copy(state.mass, bodies.mass.data());
}

template <class View>
std::vector<double> doubles_of(Exec const& exec, View const& view) {
  auto const values = to_host(exec, view);
  return {values.begin(), values.end()};
}

/// Times the shapes on so many of the bodies that a trial stays short. Their time step is 0.
template <class T>
detail::Shape tuned_shape(Exec const& exec, Context const& context, Bodies<T> const& bodies, double softening) {
  auto const count = static_cast<Index>(bodies.mass.size());
  auto const shapes = detail::shapes_for<T>(count, context.ranks);
  double const enough = (limits().units * (on_gpu ? 1024 : 256) + 4096) * std::sqrt(context.ranks.size());
  Index const some = smaller(count, static_cast<Index>(context.ranks.max(enough)));
  Kokkos::pair<Index, Index> const rows(0, some);
  Bodies<T> const trial{Triples<T>(bodies.position.data(), some), Triples<T>(bodies.velocity.data(), some),
                        Kokkos::subview(bodies.mass, rows)};
  detail::Integrator<T> integrator(exec, trial, softening, context.ranks, context.direct_mpi);
  return shapes[context.choose(
      {context.ranks.size() > 1 ? "nbody-mpi" : "nbody", name_of(precision_of<T>), static_cast<double>(count)},
      names_of(shapes), [&](std::size_t shape) {
        return seconds_for(exec, context.ranks, [&] { integrator.advance(shapes[shape], some < 2048 ? 50 : 0, 0); });
      })];
}

template <class T>
Run simulate_in(Context const& context, State const& start, Settings const& settings, Checkpoint const& checkpoint) {
  Region const region("granary::nbody");
  Exec const exec;
  Index const count = start.count();
  Bodies<T> const bodies{allocate<Triples<T>>("granary::nbody::position", count),
                         allocate<Triples<T>>("granary::nbody::velocity", count),
                         allocate<Vector<T>>("granary::nbody::mass", count)};
  auto const reset = [&] { load(exec, start, bodies); };
  reset();
  auto const shape = tuned_shape(exec, context, bodies, settings.softening);
  detail::Integrator<T> integrator(exec, bodies, settings.softening, context.ranks, context.direct_mpi);

  Run run;
  run.rate = begin_measurement("nbody.interactions", "Gpair/s", std::to_string(count), settings.precision);
  run.rate.shape = shape.name();
  reset();
  run.energy_start = integrator.energy();
  Check check;
  auto const progress = context.progress_of("nbody");
  auto const advance = [&](Index steps) { integrator.advance(shape, steps, settings.dt, progress); };
  auto const take_state = [&] {
    run.state = {doubles_of(exec, bodies.position), doubles_of(exec, bodies.velocity), start.mass};
    check = check_accelerations(run.state, settings.softening, doubles_of(exec, integrator.accelerations(shape)),
                                settings.precision);
    check.error = context.ranks.max(std::isnan(check.error) ? infinity : check.error);
  };
  // A look costs about as much as two steps.
  Index const gap = larger<Index>(divide_up(settings.steps, 200), count > 2048 ? 40 : 1);
  History history([gap](Index) { return gap; });
  history.note(run.energy_start);
  bool has_forces = false;
  auto const go_on = [&](Index steps) {
    integrator.advance(shape, steps, settings.dt, {}, std::exchange(has_forces, true));
  };
  auto const look = [&] {
    has_forces = false;
    return integrator.energy();
  };
  Index done = 0;
  auto const leg = [&](Index steps) {
    progress(static_cast<double>(done) / static_cast<double>(settings.steps));
    history.advance(steps, go_on, look);
    exec.fence();
    done += steps;
  };
  auto const save = [&](Index steps) {
    take_state();
    if (!check.passed()) throw Untrusted(steps);
    checkpoint(run.state, steps, run.energy_start);
  };
  auto const solve = [&] {
    context.pacer != nullptr ? context.pacer->advance(settings.steps, leg, save) : advance(settings.steps);
    return settings.steps;
  };
  auto const keep = [&] {
    take_state();
    run.energy_end = integrator.energy();
    history.note(run.energy_end);
    if (context.pacer != nullptr) run.history = history.rows();
  };
  auto samples = sample_steps(exec, context, reset, solve, keep, advance);

  double const bodies_moved = static_cast<double>(count) * static_cast<double>(samples.steps + 1);
  double const pairs = bodies_moved * static_cast<double>(count);
  finish_measurement(run.rate, std::move(samples.seconds),
                     {pairs / 1e9, bodies_moved * 13 * sizeof(T), pairs * flops_per_pair}, check);
  run.rate.cost.real_bytes = run.rate.bytes;
  run.rate.cost.real_flops = pairs * (shape.kind == detail::Shape::Kind::mutual ? mutual_flops : one_sided_flops);
  return run;
}

}  // namespace

void require_memory(Context const& context, Index count, Precision precision) {
  auto const bodies = static_cast<double>(count);
  // On the device: the state, the packed sources, the accelerations and the partial sums. On the host: the state before
  // and after, the accelerations and copies in transit.
  double const values =
      7 + 4 + 6 + 3 * static_cast<double>(detail::partial_sums_for(smaller<Index>(count, Index{1} << 40)));
  context.budget.require("nbody with " + std::to_string(count) + " bodies",
                         {.device = bodies * values * bytes_of(precision), .host = bodies * 26 * sizeof(double)});
}

Run simulate(Context const& context, State start, Settings const& settings, Checkpoint const& checkpoint) {
  round_to(start, settings.precision);
  if (settings.softening == 0) require_apart(start);
  return settings.precision == Precision::f32 ? simulate_in<float>(context, start, settings, checkpoint)
                                              : simulate_in<double>(context, start, settings, checkpoint);
}

}  // namespace granary::nbody
