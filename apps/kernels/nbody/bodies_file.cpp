#include "apps/kernels/nbody/bodies_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/nbody/body_table.hpp"
#include "io/npy/npy.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// A damaged HDF5 file should be refused as one, and not as a table.
bool is_meant_as_hdf5(std::string const& path) {
  auto const extension = io::lower_case(std::filesystem::path(path).extension().string());
  return extension == ".h5" || extension == ".hdf5" || io::hdf5::is_hdf5(path);
}

template <class Node>
BodiesFile read_datasets(Node const& file, Clock const& clock, BeforeBodies const& before_allocating) {
  auto const shape = file["position"].shape();
  if (shape.size() != 2 || shape[1] != 3 || shape[0] == 0)
    file["position"].fail(
        fmt::format("has shape {}, but (N, 3) with at least one body is wanted", io::hdf5::shape_text(shape)));
  file["velocity"].require_shape(shape, "to match /position");
  file["mass"].require_shape({shape[0]}, "to match /position");
  before_allocating(clock, shape[0]);
  BodiesFile bodies{{file["position"].read(), file["velocity"].read(), file["mass"].read()}, clock};
  auto const& masses = bodies.state.mass;
  auto const negative = std::find_if(masses.begin(), masses.end(), [](double mass) { return mass < 0; });
  if (negative != masses.end())
    file["mass"].fail(
        fmt::format("holds {} at [{}], but a mass cannot be negative", *negative, negative - masses.begin()));
  return bodies;
}

}  // namespace

BodiesFile read_bodies(std::string const& path, io::ColumnOptions const& options,
                       BeforeBodies const& before_allocating) {
  BodiesFile bodies;
  if (io::is_npy(path)) throw InputError(path + ": bodies come as HDF5 or as a text table; numpy.savetxt writes one");
  if (!is_meant_as_hdf5(path)) {
    bodies.state = io::read_body_table(path, options);
    before_allocating(bodies.clock, bodies.state.count());
    return bodies;
  }
  auto const file = io::open_input(path);
  if (io::is_output(file))
    bodies.clock = {file.number_or("dt", bodies.clock.dt), file.number_or("softening", 0), file.number_or("time", 0),
                    file.number_or("steps", 0), file.number_or("G", 1)};
  if (!(bodies.clock.gravity > 0)) file.fail(fmt::format("has G = {}, but it must be above 0", bodies.clock.gravity));
  return read_datasets(file, bodies.clock, before_allocating);
}

BodiesFile read_bodies(io::GivenArrays const& arrays, BeforeBodies const& before_allocating) {
  return read_datasets(arrays, {}, before_allocating);
}

void hand_over_bodies(Products& products, nbody::State const& state, std::vector<double> const& history) {
  products.add("position", runtime::SharedArray(state.position), {state.count(), 3});
  products.add("velocity", runtime::SharedArray(state.velocity), {state.count(), 3});
  products.add("mass", runtime::SharedArray(state.mass));
  products.add("energy_history", runtime::SharedArray(history), {std::ssize(history) / 2, 2});
}

void save_bodies(io::hdf5::Node const& file, nbody::State const& state, Clock const& clock,
                 runtime::Precision precision) {
  auto const element = precision == runtime::Precision::f32 ? io::hdf5::Element::f32 : io::hdf5::Element::f64;
  file.store("position", state.position, {state.count(), 3}, element);
  file.store("velocity", state.velocity, {state.count(), 3}, element);
  file.store("mass", state.mass, {}, element);
  file.set_number("dt", clock.dt);
  file.set_number("softening", clock.softening);
  file.set_number("time", clock.time);
  file.set_number("steps", clock.steps);
  file.set_number("G", clock.gravity);
}

}  // namespace granary::app
