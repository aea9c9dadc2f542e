#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/stepping.hpp"
#include "core/nbody/detail/driver.hpp"
#include "io/detail/results.hpp"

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
};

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

void save(Node const& file, nbody::State const& state, Clock const& clock, Checkpoint const& record) {
  auto const element = record.precision == Precision::f32 ? io::hdf5::Element::f32 : io::hdf5::Element::f64;
  file.store("position", state.position, {state.count(), 3}, element);
  file.store("velocity", state.velocity, {state.count(), 3}, element);
  file.store("mass", state.mass, {}, element);
  file.set_number("dt", clock.dt);
  file.set_number("softening", clock.softening);
  file.set_number("time", clock.time);
  file.set_number("steps", clock.steps);
  record.write(file);
}

class Nbody : public Stepping {
 public:
  [[nodiscard]] About about() const override {
    return {"nbody",
            "Integrate gravitating bodies with direct forces and leapfrog steps, divided among the ranks",
            {"granary nbody -n 4096",
             "granary nbody -i examples/figure-eight.h5 --steps 10000 --dt 6.32591398e-4 -o orbit.h5"}};
  }

  [[nodiscard]] std::vector<Index> sweep_sizes() const override { return geometric(16, 1 << 19); }

 protected:
  Flags run_flags() override {
    return {input_flag("HDF5 with /position, /velocity and /mass, or an earlier output"),
            integer_flag("-n", "N", "Bodies in a generated Plummer sphere (default: 32768)", count_, 1),
            integer_flag("--steps", "K", "Steps from the input's state (default: 3 if generated, else 100)", steps_, 0),
            real_flag("--dt", "DT", "The time step (default: an earlier output's, else 0.001)", dt_),
            real_flag("--softening", "EPS",
                      "Plummer softening (default: 0.01 if generated, an earlier output's, else 0)", softening_, 0),
            precision_flag("Default: f32 if generated, else f64", precision)};
  }

  void validate() const override {
    if (input_ && count_) throw InputError("give either -i or -n");
  }

  Outcome step(Job const& job, Write const& write_checkpoint) override {
    auto const chosen = precision.value_or(input_ ? Precision::f64 : Precision::f32);
    Clock clock;
    nbody::State start;
    job.context.ranks.together([&] { start = begin(job, chosen, clock); });
    clock = {dt_.value_or(clock.dt), softening_.value_or(clock.softening), clock.time, clock.steps};
    nbody::Settings const settings{resumed_ ? resumed_->remaining : steps_.value_or(input_ ? 100 : 3), clock.dt,
                                   clock.softening, chosen};
    auto const after = [&](std::shared_ptr<nbody::State const> const& state, Index steps, double energy_start) {
      auto const taken = static_cast<double>(steps);
      Clock const now{clock.dt, clock.softening, clock.time + taken * clock.dt, clock.steps + taken};
      Checkpoint record = checkpoint(steps, settings.steps - steps, chosen);
      record.energy_start = resumed_ ? resumed_->energy_start.value_or(energy_start) : energy_start;
      Json const answer{
          {"energy_start", *record.energy_start}, {"energy_end", nullptr}, {"steps", record.done}, {"dt", now.dt},
          {"softening", now.softening},           {"time", now.time}};
      return Outcome{{}, answer, {}, [state, now, record](Node const& file) { save(file, *state, now, record); }};
    };
    auto const on_checkpoint = [&](nbody::State const& state, Index steps, double energy_start) {
      write_checkpoint(after(std::make_shared<nbody::State const>(state), steps, energy_start));
    };
    auto run = about_input([&] { return nbody::simulate(job.context, std::move(start), settings, on_checkpoint); });

    Outcome result =
        after(std::make_shared<nbody::State const>(std::move(run.state)), settings.steps, run.energy_start);
    result.rates = {run.rate};
    result.answer["energy_end"] = run.energy_end;
    for (std::size_t k = 0; k < run.history.size(); k += 2) run.history[k] = clock.time + run.history[k] * clock.dt;
    result.save = [history = run.history, save = result.save](Node const& file) {
      save(file);
      file.store("energy_history", history, {std::ssize(history) / 2, 2});
    };
    if (swept_size) {
      auto const bodies = static_cast<double>(*swept_size);
      describe_job(result.rates.front(), fmt::format("{} steps", settings.steps), "bodies",
                   bodies * bodies * static_cast<double>(settings.steps + 1) / 1e9, 7 * bodies * bytes_of(chosen),
                   6 * bodies * bytes_of(chosen));
    }
    double const drift = std::abs(run.energy_end / result.answer["energy_start"].get<double>() - 1);
    if (drift > 0.01 && std::isfinite(drift))
      job.context.warn(fmt::format(
          "the energy changed by {:.3g}%; lower --dt, or soften close encounters with --softening", 100 * drift));
    return result;
  }

 private:
  nbody::State begin(Job const& job, Precision chosen, Clock& clock) const {
    if (!input_) {
      Index const count = swept_size.value_or(count_.value_or(by_size(4096, 32768, 270336)));
      nbody::require_memory(job.context, count, chosen);
      clock.softening = 0.01;
      return nbody::plummer_sphere(count);
    }
    auto const file = io::open_input(*input_);
    if (io::is_output(file))
      clock = {file.number_or("dt", clock.dt), file.number_or("softening", 0), file.number_or("time", 0),
               file.number_or("steps", 0)};
    return read_bodies(file, job, chosen);
  }

  std::optional<Index> count_, steps_;
  std::optional<double> dt_, softening_;
};

}  // namespace

std::unique_ptr<Kernel> nbody_command() {
  return std::make_unique<Nbody>();
}

}  // namespace granary::app
