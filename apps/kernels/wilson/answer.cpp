#include "apps/kernels/wilson/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/kernels/wilson/verdict.hpp"

namespace granary::app {
namespace {

using namespace wilson;

struct MadePropagator {
  Task const& task;
  Propagator const& propagator;
};

std::vector<MadePropagator> made_propagators(io::ChromaRun const& run) {
  std::vector<MadePropagator> made;
  for (io::StepNumber k = 0; k < run.results.size(); ++k)
    if (auto const* step = std::get_if<io::PropagatorStep>(&run.input.steps[k].work); step && run.results[k].made)
      made.push_back({step->task, run.results[k].propagator});
  return made;
}

struct MadeMesons {
  std::array<io::StepNumber, 2> sinks;
  Mesons const& mesons;
};

std::vector<MadeMesons> made_mesons(io::ChromaRun const& run) {
  std::vector<MadeMesons> made;
  for (io::StepNumber k = 0; k < run.results.size(); ++k)
    for (std::size_t pair = 0; pair < run.results[k].mesons.size(); ++pair)
      if (auto const& mesons = run.results[k].mesons[pair]; mesons && !mesons->values.empty())
        made.push_back({*run.input.work<io::SpectrumStep>(k).sink_pairs[pair], *mesons});
  return made;
}

std::string const& sink_name(io::ChromaInput const& input, io::StepNumber sink) {
  return input.work<io::SinkStep>(sink).name;
}

template <class To, class From>
std::vector<To> column_of(Propagator const& propagator, From Solved::*member) {
  std::vector<To> values;
  values.reserve(propagator.solves.size());
  for (auto const& solved : propagator.solves) values.push_back(static_cast<To>(solved.*member));
  return values;
}

Json describe(Task const& task, Propagator const& propagator) {
  auto const& solves = propagator.solves;
  return {{"name", task.name},
          {"mass", task.action.mass},
          {"solver", task.inverter.method == Method::cg ? "cg" : "bicgstab"},
          {"precision", task.inverter.mixed ? "f32" : "f64"},
          {"tolerance", task.inverter.tolerance},
          {"sides", propagator.rhs_count},
          {"seconds", propagator.seconds},
          {"converged", std::all_of(solves.begin(), solves.end(), std::mem_fn(&Solved::converged))},
          {"ending", ending_text(propagator)},
          {"iterations", column_of<Index>(propagator, &Solved::iterations)},
          {"restarts", column_of<Index>(propagator, &Solved::restarts)},
          {"residuals", column_of<double>(propagator, &Solved::residual)},
          {"pion_correlator", propagator.pion_correlator}};
}

/// By gamma, momentum and distance. `part` is 0 for the real one, and 1 for the imaginary.
Json meson_parts(Mesons const& mesons, int part) {
  Json all = Json::array();
  for (int gamma = 0; gamma < meson_count; ++gamma)
    for (Index p = 0; p < std::ssize(mesons.momenta); ++p)
      for (Index t = 0; t < mesons.slices; ++t)
        all[gamma][p].push_back(mesons.values[mesons.index(gamma, p, t) + part]);
  return all;
}

Json describe(io::ChromaInput const& input, MadeMesons const& made) {
  auto const [first, second] = made.sinks;
  io::SourceStep const& source = input.source_of(first);
  return {{"first", sink_name(input, first)},
          {"second", sink_name(input, second)},
          {"masses", {input.propagator_of(first).task.action.mass, input.propagator_of(second).task.action.mass}},
          {"source", source.shell ? "shell" : "point"},
          {"sink", input.work<io::SinkStep>(first).shell ? "shell" : "point"},
          {"j_decay", source.source.decay},
          {"t0", source.source.position[source.source.decay]},
          {"momenta", made.mesons.momenta},
          {"re", meson_parts(made.mesons, 0)},
          {"im", meson_parts(made.mesons, 1)}};
}

void save(io::hdf5::Node const& group, Propagator const& propagator) {
  if (!propagator.pion_correlator.empty()) group.store("pion_correlator", propagator.pion_correlator);
  group.store("iterations", column_of<double>(propagator, &Solved::iterations), {}, io::hdf5::Element::i32);
  group.store("residuals", column_of<double>(propagator, &Solved::residual));
}

void save(io::hdf5::Node const& group, io::ChromaInput const& input, MadeMesons const& made) {
  Mesons const& mesons = made.mesons;
  Index const count = std::ssize(mesons.momenta);
  std::vector<double> momenta;
  for (Momentum const& momentum : mesons.momenta) momenta.insert(momenta.end(), momentum.begin(), momentum.end());
  group.set_text("first", sink_name(input, made.sinks[0]));
  group.set_text("second", sink_name(input, made.sinks[1]));
  group.store("momenta", momenta, {count, 3}, io::hdf5::Element::i32);
  group.store("correlators", mesons.values, {meson_count, count, mesons.slices}, io::hdf5::Element::complex_f64);
}

void save(io::hdf5::Node const& file, io::ChromaRun const& run) {
  if (!run.input.text.empty()) file.set_text("input_xml", run.input.text);
  auto const propagators = made_propagators(run);
  if (!propagators.empty()) save(file, propagators.front().propagator);
  for (std::size_t k = 0; k < propagators.size(); ++k) {
    auto const group = file.add_group(fmt::format("propagators/{}", k));
    group.set_text("name", propagators[k].task.name);
    save(group, propagators[k].propagator);
  }
  auto const mesons = made_mesons(run);
  for (std::size_t k = 0; k < mesons.size(); ++k)
    save(file.add_group(fmt::format("mesons/{}", k)), run.input, mesons[k]);
}

}  // namespace

Outcome wilson_outcome(std::shared_ptr<io::ChromaRun const> const& run) {
  Outcome result{{},
                 {{"geometry", fmt::format("{}", fmt::join(run->partition.geometry(), "x"))},
                  {"plaquette", run->observables.plaquette},
                  {"plaquette_spatial", run->observables.spatial},
                  {"plaquette_temporal", run->observables.temporal},
                  {"link_trace", run->observables.link_trace}}};
  Json all = Json::array();
  bool converged = true;
  for (auto const& [task, propagator] : made_propagators(*run)) {
    all.push_back(describe(task, propagator));
    if (auto const failure = convergence_failure(task, propagator)) {
      result.problems.push_back(*failure);
      converged = false;
    }
    if (auto const warning = accuracy_warning(task, propagator); warning && !run->input.text.empty())
      result.problems.push_back(*warning);
  }
  Json unfinished = Json::array();
  for (io::StepNumber k = 0; k < run->results.size() && !run->input.text.empty(); ++k)
    if (auto const* step = std::get_if<io::PropagatorStep>(&run->input.steps[k].work); step && !run->results[k].made)
      unfinished.push_back(step->task.name);
  if (!all.empty() || !unfinished.empty()) result.answer["converged"] = converged && unfinished.empty();
  for (char const* key : {"iterations", "residuals", "pion_correlator"})
    result.answer[key] = all.empty() ? Json::array() : all[0][key];
  result.answer["propagators"] = std::move(all);
  result.answer["unfinished"] = std::move(unfinished);
  result.answer["mesons"] = Json::array();
  for (auto const& made : made_mesons(*run)) result.answer["mesons"].push_back(describe(run->input, made));
  result.save = [run](io::hdf5::Node const& file) { save(file, *run); };
  return result;
}

std::vector<io::Field> propagator_fields(io::ChromaRun const& run) {
  auto const shape = [](auto const& xyzt) { return io::hdf5::Extents{xyzt[3], xyzt[2], xyzt[1], xyzt[0], 4, 4, 3, 3}; };
  auto const slab_of = [shape, partition = run.partition](int rank) {
    Sites const sites = partition.sites(rank);
    return io::hdf5::Slab{{sites.start[3], sites.start[2], sites.start[1], sites.start[0], 0, 0, 0, 0},
                          shape(sites.extent)};
  };
  std::vector<io::Field> fields;
  auto const made = made_propagators(run);
  for (std::size_t k = 0; k < made.size(); ++k)
    if (!made[k].propagator.values.empty())
      fields.push_back({fmt::format("propagators/{}/values", k), shape(run.partition.extents()),
                        io::hdf5::Element::complex_f64, slab_of, made[k].propagator.values});
  return fields;
}

}  // namespace granary::app
