#include <fmt/format.h>

#include "apps/commands.hpp"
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

class Nbody : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"nbody",
            "Integrate gravitating bodies with direct forces and leapfrog steps",
            {"granary nbody -n 4096",
             "granary nbody -i examples/figure-eight.h5 --steps 10000 --dt 6.32591398e-4 -o orbit.h5"}};
  }

 protected:
  Flags own_flags() override {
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

  Outcome compute(Job const& job) override {
    auto const chosen = precision.value_or(input_ ? Precision::f64 : Precision::f32);
    Clock clock;
    nbody::State start;
    if (input_) {
      auto const file = io::open_input(*input_);
      start = read_bodies(file, job, chosen);
      if (io::is_output(file))
        clock = {file.number_or("dt", clock.dt), file.number_or("softening", 0), file.number_or("time", 0),
                 file.number_or("steps", 0)};
    } else {
      Index const count = count_.value_or(by_size(4096, 32768, 270336));
      nbody::require_memory(job.context, count, chosen);
      start = nbody::plummer_sphere(count);
      clock.softening = 0.01;
    }
    nbody::Settings const settings{steps_.value_or(input_ ? 100 : 3), dt_.value_or(clock.dt),
                                   softening_.value_or(clock.softening), chosen};
    auto const run = std::make_shared<nbody::Run>(
        about_input([&] { return nbody::simulate(job.context, std::move(start), settings); }));
    auto const steps = static_cast<double>(settings.steps);
    clock = {settings.dt, settings.softening, clock.time + steps * settings.dt, clock.steps + steps};

    double const drift = std::abs(run->energy_end - run->energy_start) / std::abs(run->energy_start);
    if (drift > 0.01 && std::isfinite(drift))
      job.context.warn(fmt::format(
          "the energy changed by {:.3g}%; lower --dt, or soften close encounters with --softening", 100 * drift));
    Json answer{{"energy_start", run->energy_start}, {"energy_end", run->energy_end},
                {"steps", settings.steps},           {"dt", settings.dt},
                {"softening", settings.softening},   {"time", clock.time}};
    return {{run->rate}, std::move(answer), {}, [run, clock, single = chosen == Precision::f32](Node const* file) {
              file->store("position", run->state.position, {run->state.count(), 3}, single);
              file->store("velocity", run->state.velocity, {run->state.count(), 3}, single);
              file->store("mass", run->state.mass, {}, single);
              file->set_number("dt", clock.dt);
              file->set_number("softening", clock.softening);
              file->set_number("time", clock.time);
              file->set_number("steps", clock.steps);
            }};
  }

 private:
  std::optional<Index> count_, steps_;
  std::optional<double> dt_, softening_;
};

}  // namespace

std::unique_ptr<Kernel> nbody_command() {
  return std::make_unique<Nbody>();
}

}  // namespace granary::app
