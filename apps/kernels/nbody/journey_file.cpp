#include "apps/kernels/nbody/journey_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "apps/kernels/nbody/bodies_file.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;

/// Attributes are read as doubles, so a tick is stored in two parts.
constexpr Index ticks_per_part = Index{1} << 28;

void save_resumption(Node const& group, nbody::Plan const& plan, nbody::Journey const& journey) {
  group.set_number("start_time", plan.start_time);
  group.set_number("end_time", plan.end_time);
  group.set_number("snapshot_every", plan.snapshot_every);
  group.set_number("accuracy", plan.accuracy);
  group.set_integer("spans_done", journey.spans_done);
  group.set_integer("tick_high", journey.tally.tick / ticks_per_part);
  group.set_integer("tick_low", journey.tally.tick % ticks_per_part);
  group.set_integer("body_steps", journey.tally.body_steps);
  group.set_number("usual_potential", journey.usual_potential);
  group.set_number("energy_start", journey.start.total);
  group.set_number("internal_energy_start", journey.start.internal);
  Index const count = journey.state.count();
  group.store("orbits", {&journey.orbits.front().derivative[0][0], journey.orbits.size() * nbody::values_per_orbit},
              {count, nbody::values_per_orbit});
}

void save_journey(Node const& file, nbody::Plan const& plan, nbody::Journey const& journey, Checkpoint const& record) {
  save_bodies(file, journey.state, {.softening = plan.softening, .time = journey.time, .gravity = plan.gravity},
              runtime::Precision::f64);
  file.store("energy_history", journey.history, {std::ssize(journey.history) / 2, 2});
  if (plan.snapshot_every > 0) {
    Node const snapshots = file.add_group("snapshots");
    io::hdf5::Extents const shape{std::ssize(journey.snapshot_times), journey.state.count(), 3};
    snapshots.store("time", journey.snapshot_times);
    snapshots.store("position", journey.snapshot_positions, shape);
    snapshots.store("velocity", journey.snapshot_velocities, shape);
  }
  Node const group = record.write(file);
  if (record.remaining > 0) save_resumption(group, plan, journey);
}

void hand_over_journey(Products& products, nbody::Journey& journey) {
  hand_over_bodies(products, journey.state, journey.history);
  if (journey.snapshot_times.empty()) return;
  std::vector<Index> const shape{std::ssize(journey.snapshot_times), journey.state.count(), 3};
  products.add("snapshots/time", runtime::SharedArray(journey.snapshot_times));
  products.add("snapshots/position", runtime::SharedArray(std::move(journey.snapshot_positions)), shape);
  products.add("snapshots/velocity", runtime::SharedArray(std::move(journey.snapshot_velocities)), shape);
}

std::optional<Problem> journey_problem(nbody::Plan const& plan, nbody::Journey const& journey) {
  if (journey.tally.lost_body >= 0) return Problem{untrusted, nbody::collision_text(journey, plan)};
  double const error = journey.energy_error();
  if (error <= 1e-4) return std::nullopt;
  return Problem{error <= 0.5 ? done : untrusted,
                 fmt::format("the energy changed by {:.2g}%. Try --accuracy {:.2g}. If that is no better, rounding in "
                             "a very close passage is the cause, which --softening avoids.",
                             100 * error, plan.accuracy / 2)};
}

}  // namespace

Outcome journey_outcome(nbody::Plan const& plan, std::shared_ptr<nbody::Journey> const& journey,
                        Checkpoint const& record) {
  Outcome result;
  result.answer = {{"time", journey->time},
                   {"energy_start", journey->start.total},
                   {"energy_end", journey->now.total},
                   {"energy_error", journey->energy_error()},
                   {"steps", journey->tally.block_steps},
                   {"body_steps", journey->tally.body_steps},
                   {"accuracy", plan.accuracy},
                   {"softening", plan.softening},
                   {"G", plan.gravity}};
  if (journey->time != plan.end_time) result.answer["finished"] = false;
  if (auto const problem = journey_problem(plan, *journey)) result.problems.push_back(*problem);
  result.has_answer_to_verify = journey->tally.lost_body < 0;
  result.save = [plan, journey, record](Node const& file) { save_journey(file, plan, *journey, record); };
  result.hand_over = [journey](Products& products) { hand_over_journey(products, *journey); };
  return result;
}

std::optional<nbody::Plan> read_plan(Node const& file) {
  Node const group = file["checkpoint"];
  if (!group.has_attribute("end_time")) return std::nullopt;
  nbody::Plan const plan{group.number("start_time"), group.number("end_time"), group.number("snapshot_every"),
                         file.number("G"),           file.number("softening"), group.number("accuracy")};
  if (!(plan.end_time > plan.start_time && std::isfinite(plan.spans()) && plan.accuracy > 0))
    group.fail("has times or an accuracy that no run can have");
  return plan;
}

void read_journey(Node const& file, nbody::Plan const& plan, nbody::Journey& journey) {
  Node const group = file["checkpoint"];
  auto const below = [&](char const* name, double limit) {
    double const value = group.number(name);
    if (!(value >= 0 && value < limit)) group.fail(fmt::format("has {} = {}, which is out of range", name, value));
    return static_cast<Index>(value);
  };
  journey.spans_done = below("spans_done", plan.spans());
  journey.tally = {below("tick_high", ticks_per_part) * ticks_per_part + below("tick_low", ticks_per_part),
                   below("done", 0x1p61), below("body_steps", 0x1p61)};
  journey.usual_potential = group.number("usual_potential");
  journey.start = {group.number("energy_start"), group.number("internal_energy_start")};
  journey.history = file["energy_history"].read();

  Index const count = journey.state.count();
  group["orbits"].require_shape({count, nbody::values_per_orbit}, "to match /position");
  auto const values = group["orbits"].read(std::nullopt, /*finite=*/false);
  journey.orbits.resize(count);
  std::memcpy(journey.orbits.data(), values.data(), values.size() * sizeof(double));
  for (auto const& orbit : journey.orbits)
    if (!(orbit.level >= 0 && orbit.level <= nbody::deepest_level)) group["orbits"].fail("has a level out of range");
}

void read_snapshots(Node const& file, nbody::Journey& journey) {
  Node const group = file["snapshots"];
  journey.snapshot_times = group["time"].read();
  for (auto const& [name, values] :
       {std::pair{"position", &journey.snapshot_positions}, {"velocity", &journey.snapshot_velocities}}) {
    group[name].require_shape({std::ssize(journey.snapshot_times), journey.state.count(), 3},
                              "to match /snapshots/time and /position");
    *values = group[name].read();
  }
}

}  // namespace granary::app
