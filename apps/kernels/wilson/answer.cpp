#include "apps/kernels/wilson/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "apps/kernels/wilson/verdict.hpp"
#include "io/text/text.hpp"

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

struct MadeSpectrum {
  io::Quark const &first, &second;
  Spectrum const& spectrum;
};

std::vector<MadeSpectrum> made_spectra(io::ChromaRun const& run) {
  std::vector<MadeSpectrum> made;
  for (io::StepNumber k = 0; k < run.results.size(); ++k)
    for (std::size_t number = 0; number < run.results[k].spectra.size(); ++number)
      if (auto const& spectrum = run.results[k].spectra[number]) {
        io::SinkPair const& pair = *run.input.work<io::SpectrumStep>(k).sink_pairs[number];
        made.push_back({run.input.steps[pair.first].quark, run.input.steps[pair.second].quark, *spectrum});
      }
  return made;
}

/// With their names in the answer and in the file.
constexpr std::array hadron_kinds{std::pair{"mesons", &Spectrum::mesons}, std::pair{"baryons", &Spectrum::baryons}};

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
          {"action", hops_of(task.action).has_clover() ? "clover" : "wilson"},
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

/// By hadron, momentum and distance. `part` is 0 for the real one, and 1 for the imaginary.
Json hadron_parts(Hadrons const& hadrons, int part) {
  Json all = Json::array();
  for (Index k = 0; k < hadrons.count(); ++k)
    for (Index p = 0; p < hadrons.momenta; ++p)
      for (Index t = 0; t < hadrons.slices; ++t) all[k][p].push_back(hadrons.values[hadrons.index(k, p, t) + part]);
  return all;
}

Json describe_pair(MadeSpectrum const& made, Json const& values) {
  Source const& origin = made.first.origin;
  Json pair{{"first", made.first.name},
            {"second", made.second.name},
            {"masses", {made.first.mass, made.second.mass}},
            {"source", io::lower_case(made.first.source_shape())},
            {"sink", io::lower_case(made.first.sink_shape())},
            {"j_decay", origin.decay},
            {"t0", origin.position[origin.decay]}};
  pair.update(values);
  return pair;
}

void describe_spectra(Json& answer, io::ChromaRun const& run) {
  for (char const* key : {"mesons", "baryons", "currents"}) answer[key] = Json::array();
  for (MadeSpectrum const& made : made_spectra(run)) {
    Spectrum const& spectrum = made.spectrum;
    for (auto const& [key, kind] : hadron_kinds)
      if (Hadrons const& hadrons = spectrum.*kind; hadrons.count() > 0)
        answer[key].push_back(describe_pair(
            made, {{"momenta", spectrum.momenta}, {"re", hadron_parts(hadrons, 0)}, {"im", hadron_parts(hadrons, 1)}}));
    if (!spectrum.vector_currents.empty())
      answer["currents"].push_back(
          describe_pair(made, {{"vector", spectrum.vector_currents}, {"axial", spectrum.axial_currents}}));
  }
}

void save(io::hdf5::Node const& group, Propagator const& propagator) {
  if (!propagator.pion_correlator.empty()) group.store("pion_correlator", propagator.pion_correlator);
  group.store("iterations", column_of<double>(propagator, &Solved::iterations), {}, io::hdf5::Element::i32);
  group.store("residuals", column_of<double>(propagator, &Solved::residual));
}

void save(io::hdf5::Node const& group, Hadrons const& hadrons, std::vector<Momentum> const& names) {
  std::vector<double> momenta;
  for (Momentum const& momentum : names) momenta.insert(momenta.end(), momentum.begin(), momentum.end());
  group.store("momenta", momenta, {hadrons.momenta, 3}, io::hdf5::Element::i32);
  group.store("correlators", hadrons.values, {hadrons.count(), hadrons.momenta, hadrons.slices},
              io::hdf5::Element::complex_f64);
}

void save(io::hdf5::Node const& group, char const* name, std::vector<std::vector<double>> const& currents) {
  std::vector<double> values;
  for (auto const& current : currents) values.insert(values.end(), current.begin(), current.end());
  group.store(name, values, {std::ssize(currents), std::ssize(currents.front())});
}

void save_spectra(io::hdf5::Node const& file, io::ChromaRun const& run) {
  std::map<std::string, int> counts;
  for (MadeSpectrum const& made : made_spectra(run)) {
    auto const next_group = [&](char const* kind) {
      auto group = file.add_group(fmt::format("{}/{}", kind, counts[kind]++));
      group.set_text("first", made.first.name);
      group.set_text("second", made.second.name);
      return group;
    };
    for (auto const& [key, kind] : hadron_kinds)
      if (Hadrons const& hadrons = made.spectrum.*kind; hadrons.count() > 0)
        save(next_group(key), hadrons, made.spectrum.momenta);
    if (made.spectrum.vector_currents.empty()) continue;
    auto const group = next_group("currents");
    save(group, "vector", made.spectrum.vector_currents);
    save(group, "axial", made.spectrum.axial_currents);
  }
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
  save_spectra(file, run);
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
  describe_spectra(result.answer, *run);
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
