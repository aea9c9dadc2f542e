#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/stepping.hpp"
#include "apps/kernels/nbody/presenter.hpp"
#include "core/nbody/host/driver.hpp"
#include "io/results/results.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

/// What an output remembers of its run, so that another can go on from it.
struct Clock {
  double dt = 0.001;
  double softening = 0;
  double time = 0;
  double steps = 0;

  [[nodiscard]] Clock after(Index more_steps) const {
    auto const taken = static_cast<double>(more_steps);
    return {dt, softening, time + taken * dt, steps + taken};
  }
};

/// A run as it begins.
struct InitialBodies {
  nbody::State state;
  Precision precision;
  Index steps;  ///< to take
  Clock clock = {};
  std::optional<nbody::Past> past = {};  ///< of a run that is resumed
};

constexpr Index benchmark_steps = 3, input_steps = 100;

nbody::State read_bodies(Node const& file, Job const& job, Precision precision) {
  auto const shape = file["position"].shape();
  if (shape.size() != 2 || shape[1] != 3 || shape[0] == 0)
    file["position"].fail(
        fmt::format("has shape {}, but (N, 3) with at least one body is wanted", io::hdf5::shape_text(shape)));
  file["velocity"].require_shape(shape, "to match /position");
  file["mass"].require_shape({shape[0]}, "to match /position");
  nbody::require_memory(job.context, shape[0], precision);
  nbody::State state{file["position"].read(), file["velocity"].read(), file["mass"].read()};
  auto const negative = std::find_if(state.mass.begin(), state.mass.end(), [](double mass) { return mass < 0; });
  if (negative != state.mass.end())
    file["mass"].fail(
        fmt::format("holds {} at [{}], but a mass cannot be negative", *negative, negative - state.mass.begin()));
  return state;
}

void save_bodies(Node const& file, nbody::State const& state, Clock const& clock, Checkpoint const& record,
                 nbody::Past const& past) {
  auto const element = record.precision == Precision::f32 ? io::hdf5::Element::f32 : io::hdf5::Element::f64;
  file.store("position", state.position, {state.count(), 3}, element);
  file.store("velocity", state.velocity, {state.count(), 3}, element);
  file.store("mass", state.mass, {}, element);
  file.set_number("dt", clock.dt);
  file.set_number("softening", clock.softening);
  file.set_number("time", clock.time);
  file.set_number("steps", clock.steps);
  Node const group = record.write(file);
  group.set_number("energy_start", past.energy);
  if (past.internal_energy) group.set_number("internal_energy_start", *past.internal_energy);
  group.set_number("binding_start", past.binding);
  if (!past.doubt.empty()) group.set_text("doubt", past.doubt);
}

nbody::Past read_past(Node const& checkpoint) {
  auto const has = [&](char const* name) { return checkpoint.has_attribute(name); };
  return {checkpoint.number("energy_start"),
          has("internal_energy_start") ? std::optional(checkpoint.number("internal_energy_start")) : std::nullopt,
          checkpoint.number_or("binding_start", 0), has("doubt") ? checkpoint.text("doubt") : ""};
}

class Nbody : public Stepping {
 public:
  Nbody()
      : Stepping({.divides_among_ranks = true,
                  .sweep_sizes = doubling_sizes(16, 1 << 19),
                  .presenter = &nbody_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"nbody",
            "Integrate gravitating bodies with direct forces and leapfrog steps, divided among the ranks",
            {"granary nbody -n 4096",
             "granary nbody -i examples/figure-eight.h5 --steps 10000 --dt 6.32591398e-4 -o orbit.h5"}};
  }

 protected:
  Flags run_flags() override {
    return {input_flag("HDF5 with /position, /velocity and /mass, or an earlier output"),
            integer_flag("-n", "N", "Bodies in a generated Plummer sphere (default: 32768)", count_, 1),
            integer_flag("--steps", "K", "Steps from the input's state (default: 3 if generated, else 100)", steps_, 0),
            real_flag("--dt", "DT", "The time step (default: an earlier output's, else 0.001)", dt_),
            real_flag("--softening", "EPS",
                      "Plummer softening (default: 0.01 if generated, an earlier output's, else 0)", softening_, 0),
            precision_flag("Default: f32 if generated, else f64", precision_)};
  }

  void prepare(runtime::Ranks const& ranks) override {
    if (input_ && count_) throw InputError("give either -i or -n");
    Stepping::prepare(ranks);
  }

  Outcome solve(Job const& job) override {
    return with_checkpoints(job, [&](Job const& paced, WriteCheckpoint const& write_checkpoint) {
      return simulate(paced, read(paced), write_checkpoint);
    });
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    Index const count = count_.value_or(problem.by_size(4096, 32768, 270336));
    return with_checkpoints(job, [&](Job const& paced, WriteCheckpoint const& write_checkpoint) {
      return simulate(paced, generate(paced, count, problem.precision.value_or(Precision::f32)), write_checkpoint);
    });
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const precision = point.precision.value_or(Precision::f32);
    Outcome result = simulate(job, generate(job, point.size, precision), {});
    auto const bodies = static_cast<double>(point.size);
    double const pairs = bodies * bodies * (benchmark_steps + 1);  // the first step also needs the forces at its start
    double const column = bodies * bytes_of(precision);
    describe_job(result.rates.front(),
                 {fmt::format("{} steps", benchmark_steps), "bodies", pairs / 1e9, 7 * column, 6 * column});
    return result;
  }

 private:
  [[nodiscard]] InitialBodies generate(Job const& job, Index count, Precision precision) const {
    InitialBodies start{{}, precision, steps_.value_or(benchmark_steps)};
    start.clock.softening = 0.01;
    job.context.ranks.together([&] {
      nbody::require_memory(job.context, count, precision);
      start.state = nbody::plummer_sphere(count);
    });
    return start;
  }

  [[nodiscard]] InitialBodies read(Job const& job) const {
    InitialBodies start{
        {}, precision_.value_or(Precision::f64), resumed_ ? resumed_->remaining : steps_.value_or(input_steps)};
    job.context.ranks.together([&] {
      auto const file = io::open_input(*input_);
      if (io::is_output(file))
        start.clock = {file.number_or("dt", start.clock.dt), file.number_or("softening", 0), file.number_or("time", 0),
                       file.number_or("steps", 0)};
      if (resumed_) start.past = read_past(file["checkpoint"]);
      start.state = read_bodies(file, job, start.precision);
    });
    return start;
  }

  /// The answer and the datasets of a run that has so many steps `remaining`.
  [[nodiscard]] Outcome outcome_of(InitialBodies const& start, nbody::Run const& run, Index remaining) const {
    Clock const now = start.clock.after(run.steps);
    Checkpoint const record = checkpoint(run.steps, remaining, start.precision);
    auto const& verdict = run.verdict;
    Outcome result;
    result.answer = {{"energy_start", verdict.past.energy},
                     {"energy_end", run.energy_end},
                     {"steps", record.done},
                     {"dt", now.dt},
                     {"softening", now.softening},
                     {"time", now.time},
                     {"energy_error", verdict.energy_error}};
    if (remaining > 0) result.answer["finished"] = false;
    for (auto const& warning : verdict.warnings) result.problems.push_back({done, warning});
    if (!verdict.failure.empty()) result.problems.push_back({untrusted, verdict.failure});
    result.save = [state = std::make_shared<nbody::State const>(run.state), now, record,
                   past = verdict.past](Node const& file) { save_bodies(file, *state, now, record, past); };
    return result;
  }

  [[nodiscard]] Outcome simulate(Job const& job, InitialBodies start, WriteCheckpoint const& write_checkpoint) const {
    Clock& clock = start.clock;
    bool const goes_on = clock.steps > 0 && dt_.value_or(clock.dt) == clock.dt;
    clock.dt = dt_.value_or(clock.dt);
    clock.softening = softening_.value_or(clock.softening);
    nbody::Settings const settings{start.steps,
                                   clock.dt,
                                   clock.softening,
                                   start.precision,
                                   /*wants_history=*/job.output.has_value(),
                                   clock.time,
                                   goes_on,
                                   start.past};
    auto const on_checkpoint = [&](nbody::Run const& so_far) {
      write_checkpoint(outcome_of(start, so_far, start.steps - so_far.steps));
    };
    auto run =
        about_input([&] { return nbody::simulate(job.context, std::move(start.state), settings, on_checkpoint); });

    Outcome result = outcome_of(start, run, 0);
    result.rates = {run.rate};
    for (std::size_t k = 0; k < run.history.size(); k += 2) run.history[k] = clock.time + run.history[k] * clock.dt;
    result.save = [history = run.history, save_state = result.save](Node const& file) {
      save_state(file);
      file.store("energy_history", history, {std::ssize(history) / 2, 2});
    };
    return result;
  }

  std::optional<Index> count_, steps_;
  std::optional<double> dt_, softening_;
};

}  // namespace

std::unique_ptr<Kernel> nbody_command() {
  return std::make_unique<Nbody>();
}

}  // namespace granary::app
