#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/stepping.hpp"
#include "apps/job/table_flags.hpp"
#include "apps/job/xdmf_output.hpp"
#include "apps/kernels/nbody/bodies_file.hpp"
#include "apps/kernels/nbody/journey_file.hpp"
#include "apps/kernels/nbody/presenter.hpp"
#include "core/nbody/host/driver.hpp"
#include "io/results/output_file.hpp"
#include "io/results/results.hpp"
#include "io/xdmf/xdmf.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

/// A run as it begins.
struct InitialBodies {
  nbody::State state;
  Precision precision;
  Index steps;  ///< to take
  Clock clock = {};
  std::optional<nbody::Past> past = {};  ///< of a run that is resumed
};

constexpr Index benchmark_steps = 3, input_steps = 100;

constexpr double generated_softening = 0.01;
constexpr double loosest_accuracy = 0.5;
constexpr double most_snapshots = 1e6;

void save_past(Node const& file, Checkpoint const& record, nbody::Past const& past) {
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
            "Follow gravitating bodies with direct forces, by Hermite or leapfrog steps, divided among the ranks",
            {"granary nbody -n 4096",
             "granary nbody -i examples/outer-planets.csv --G 2.959122e-4 --time 365250 --snapshot-every 365.25 -o "
             "planets.h5",
             "granary nbody -i examples/figure-eight.h5 --steps 10000 --dt 6.32591398e-4 -o orbit.h5"}};
  }

 protected:
  Flags run_flags() override {
    return {
        input_flag("HDF5 with /position, /velocity and /mass, an earlier output, or a table of mass x y z vx vy vz"),
        table_.skip_flag(),
        table_.decimal_flag(),
        integer_flag("-n", "N", "Bodies in a generated Plummer sphere (default: 32768)", count_, 1),
        real_flag("--G", "G", "The gravitational constant (default: an earlier output's, else 1)", gravity_, 0),
        real_flag("--time", "T", "Take adaptive Hermite steps up to this time", end_time_),
        real_flag("--accuracy", "ETA", "With --time: errors go as its sixth power (default: 0.04)", accuracy_, 1e-4),
        real_flag("--snapshot-every", "DT", "With --time: keep the bodies this often, in the output", snapshot_every_,
                  0),
        integer_flag("--steps", "K", "Leapfrog steps from the input's state (default: 3 if generated, else 100)",
                     steps_, 0),
        real_flag("--dt", "DT", "Their length (default: an earlier output's, else 0.001)", dt_),
        real_flag("--softening", "EPS", "Plummer softening (default: 0.01 if generated, an earlier output's, else 0)",
                  softening_, 0),
        precision_flag("Default: f32 if generated, else f64", precision_)};
  }

  void prepare(runtime::Ranks const& ranks) override {
    if (has_input() && count_) throw InputError("give either -i or -n");
    if (!given().empty() && (input_ || table_.are_given()))
      throw InputError("the bodies are arrays, so -i, --skip and --decimal do not go with them");
    if (gravity_ == 0.0) throw InputError("--G must be above 0");
    if (end_time_ && (steps_ || dt_))
      throw InputError("--time chooses its own steps, so it goes with neither --steps nor --dt");
    if (end_time_ && precision_ == Precision::f32) throw InputError("--time computes in f64 only");
    if (!end_time_ && (accuracy_ || snapshot_every_)) throw InputError("--accuracy and --snapshot-every need --time");
    if (accuracy_ > loosest_accuracy) throw InputError(fmt::format("--accuracy can be {} at most", loosest_accuracy));
    if (snapshot_every_ == 0.0) throw InputError("--snapshot-every must be above 0");
    if (snapshot_every_ && !output_ && call_ == nullptr)
      throw InputError("--snapshot-every: snapshots go to the output, so give -o FILE");
    Stepping::prepare(ranks);
  }

  Outcome solve(Job const& job) override {
    return with_checkpoints(job, [&](Job const& paced, WriteCheckpoint const& write_checkpoint) {
      std::optional<nbody::Plan> plan;
      if (resumed_) paced.context.ranks.together([&] { plan = read_plan(io::open_input(*input_)); });
      if (plan || end_time_) return travel_from_input(paced, plan, write_checkpoint);
      return simulate(paced, read(paced), write_checkpoint);
    });
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    Index const count = count_.value_or(problem.by_size(4096, 32768, 270336));
    return with_checkpoints(job, [&](Job const& paced, WriteCheckpoint const& write_checkpoint) {
      if (end_time_) return travel_generated(paced, count, write_checkpoint);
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
  [[nodiscard]] BodiesFile read_input(BeforeBodies const& before_allocating) const {
    return input_ ? read_bodies(*input_, table_.options(), before_allocating) : read_bodies(given(), before_allocating);
  }

  [[nodiscard]] nbody::Plan plan_from(Clock const& clock) const {
    nbody::Plan const plan{clock.time,
                           end_time_.value_or(0),
                           snapshot_every_.value_or(0),
                           gravity_.value_or(clock.gravity),
                           softening_.value_or(clock.softening),
                           accuracy_.value_or(nbody::default_accuracy)};
    if (!(plan.end_time > plan.start_time))
      throw InputError(fmt::format("--time {} is when the run ends, so it must be later than the bodies' time, {}",
                                   plan.end_time, plan.start_time));
    if (!(plan.spans() <= most_snapshots))
      throw InputError(fmt::format("--snapshot-every {} would give {:.3g} snapshots, but a million are the most",
                                   plan.snapshot_every, plan.spans()));
    return plan;
  }

  [[nodiscard]] Outcome travel_from_input(Job const& job, std::optional<nbody::Plan> const& resumed_plan,
                                          WriteCheckpoint const& write_checkpoint) const {
    auto const journey = std::make_shared<nbody::Journey>();
    nbody::Plan plan;
    job.context.ranks.together([&] {
      journey->state = read_input([&](Clock const& clock, Index count) {
                         plan = resumed_plan ? *resumed_plan : plan_from(clock);
                         nbody::require_memory(job.context, count, plan);
                       }).state;
      if (resumed_plan) read_journey(io::open_input(*input_), plan, *journey);
      bool const goes_on_in_place = resumed_ || (input_ && output_ && io::same_file(*input_, *output_));
      if (plan.snapshot_every == 0 || !job.writes_files || !goes_on_in_place) return;
      if (auto const file = io::open_input(*input_); io::is_output(file) && file.has("snapshots"))
        read_snapshots(file, *journey);
    });
    return travel(job, plan, journey, write_checkpoint);
  }

  [[nodiscard]] Outcome travel_generated(Job const& job, Index count, WriteCheckpoint const& write_checkpoint) const {
    auto const journey = std::make_shared<nbody::Journey>();
    nbody::Plan const plan = plan_from({.softening = generated_softening});
    job.context.ranks.together([&] {
      nbody::require_memory(job.context, count, plan);
      journey->state = nbody::plummer_sphere(count);
    });
    return travel(job, plan, journey, write_checkpoint);
  }

  [[nodiscard]] Outcome travel(Job const& job, nbody::Plan const& plan, std::shared_ptr<nbody::Journey> const& journey,
                               WriteCheckpoint const& write_checkpoint) const {
    Index const earlier_steps = journey->tally.block_steps;
    auto const outcome_now = [&](bool is_finished) {
      return journey_outcome(
          plan, journey, checkpoint(journey->tally.block_steps - earlier_steps, is_finished ? 0 : 1, Precision::f64));
    };
    auto const rate = about_input(
        [&] { return nbody::travel(job.context, plan, *journey, [&] { write_checkpoint(outcome_now(false)); }); });
    Outcome result = outcome_now(true);
    result.rates = {rate};
    if (plan.snapshot_every > 0)
      add_xdmf(job, result, [journey](std::string const& path) {
        return io::snapshots_xdmf(path, journey->state.count(), journey->snapshot_times);
      });
    return result;
  }

  [[nodiscard]] InitialBodies generate(Job const& job, Index count, Precision precision) const {
    InitialBodies start{{}, precision, steps_.value_or(benchmark_steps)};
    start.clock.softening = generated_softening;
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
      auto bodies =
          read_input([&](Clock const&, Index count) { nbody::require_memory(job.context, count, start.precision); });
      start.state = std::move(bodies.state);
      start.clock = bodies.clock;
      if (resumed_) start.past = read_past(io::open_input(*input_)["checkpoint"]);
    });
    return start;
  }

  /// The answer and the datasets of a run that has so many steps `remaining`.
  [[nodiscard]] Outcome outcome_of(InitialBodies const& start, nbody::Run const& run, Index remaining) const {
    Clock const now = start.clock.after(run.steps);
    Checkpoint const record = checkpoint(run.steps, remaining, start.precision);
    auto const& verdict = run.verdict;
    Outcome result;
    result.answer = {{"energy_start", verdict.past.energy / now.gravity},
                     {"energy_end", run.energy_end / now.gravity},
                     {"steps", record.done},
                     {"dt", now.dt},
                     {"softening", now.softening},
                     {"time", now.time},
                     {"energy_error", verdict.energy_error}};
    if (now.gravity != 1) result.answer["G"] = now.gravity;
    if (remaining > 0) result.answer["finished"] = false;
    for (auto const& warning : verdict.warnings) result.problems.push_back({done, warning});
    if (!verdict.failure.empty()) result.problems.push_back({untrusted, verdict.failure});
    auto const state =
        std::make_shared<nbody::State const>(nbody::State{run.state.position, run.state.velocity, start.state.mass});
    result.save = [state, now, record, past = verdict.past](Node const& file) {
      save_bodies(file, *state, now, record.precision);
      save_past(file, record, past);
    };
    return result;
  }

  [[nodiscard]] Outcome simulate(Job const& job, InitialBodies start, WriteCheckpoint const& write_checkpoint) const {
    Clock& clock = start.clock;
    bool const goes_on = clock.steps > 0 && dt_.value_or(clock.dt) == clock.dt;
    clock.dt = dt_.value_or(clock.dt);
    clock.softening = softening_.value_or(clock.softening);
    clock.gravity = gravity_.value_or(clock.gravity);
    // The steps know only G = 1. With G in the masses, the motion is the same, and the energy G times as large.
    nbody::State scaled{std::move(start.state.position), std::move(start.state.velocity), start.state.mass};
    for (double& mass : scaled.mass) mass *= clock.gravity;
    nbody::Settings const settings{start.steps,
                                   clock.dt,
                                   clock.softening,
                                   start.precision,
                                   /*wants_history=*/job.output || job.hands_over,
                                   clock.time,
                                   goes_on,
                                   start.past,
                                   clock.gravity};
    auto const on_checkpoint = [&](nbody::Run const& so_far) {
      write_checkpoint(outcome_of(start, so_far, start.steps - so_far.steps));
    };
    auto run = about_input([&] { return nbody::simulate(job.context, std::move(scaled), settings, on_checkpoint); });

    Outcome result = outcome_of(start, run, 0);
    result.rates = {run.rate};
    for (std::size_t k = 0; k < run.history.size(); k += 2) {
      run.history[k] = clock.time + run.history[k] * clock.dt;
      run.history[k + 1] /= clock.gravity;
    }
    result.save = [history = run.history, save_state = result.save](Node const& file) {
      save_state(file);
      file.store("energy_history", history, {std::ssize(history) / 2, 2});
    };
    result.hand_over = [state = nbody::State{run.state.position, run.state.velocity, start.state.mass},
                        history = run.history](Products& products) { hand_over_bodies(products, state, history); };
    return result;
  }

  std::optional<Index> count_, steps_;
  std::optional<double> dt_, softening_, gravity_, end_time_, accuracy_, snapshot_every_;
  TableFlags table_;
};

}  // namespace

std::unique_ptr<Kernel> nbody_command() {
  return std::make_unique<Nbody>();
}

}  // namespace granary::app
