#include "apps/kernels/wilson/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text/text.hpp"

namespace granary::app {
namespace {

using namespace wilson;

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
          {"iterations", column_of<Index>(propagator, &Solved::iterations)},
          {"restarts", column_of<Index>(propagator, &Solved::restarts)},
          {"residuals", column_of<double>(propagator, &Solved::residual)},
          {"pion_correlator", propagator.pion_correlator}};
}

std::optional<std::string> complaint(Task const& task, Propagator const& propagator) {
  for (std::size_t k = 0; k < propagator.solves.size(); ++k) {
    Solved const& solved = propagator.solves[k];
    if (solved.converged) continue;
    char const* advice = "Allow more iterations.";
    if (task.inverter.method != Method::cg)
      advice = "Allow more iterations, or try CG, which also converges beyond the critical mass.";
    if (solved.residual < 1e-12) advice = "Rounding in f64 allows little less.";
    if (solved.iterations == 0) advice = "The source is beyond the range of f64; is its smearing unstable?";
    return fmt::format(
        "{} did not converge: for spin {} and colour {} the residual is {:.3g} after {} iterations, above {:g}. {}",
        io::excerpt(task.name), k / 3, k % 3, solved.residual, solved.iterations, task.inverter.tolerance, advice);
  }
  return std::nullopt;
}

void save(io::hdf5::Node const& group, Propagator const& propagator) {
  group.store("pion_correlator", propagator.pion_correlator);
  group.store("iterations", column_of<double>(propagator, &Solved::iterations), {}, io::hdf5::Element::i32);
  group.store("residuals", column_of<double>(propagator, &Solved::residual));
}

}  // namespace

Outcome wilson_outcome(std::shared_ptr<WilsonRun const> const& run) {
  Outcome result{{},
                 {{"geometry", fmt::format("{}", fmt::join(run->partition.geometry(), "x"))},
                  {"plaquette", run->observables.plaquette},
                  {"plaquette_spatial", run->observables.spatial},
                  {"plaquette_temporal", run->observables.temporal},
                  {"link_trace", run->observables.link_trace}}};
  Json all = Json::array();
  bool converged = true;
  for (std::size_t k = 0; k < run->propagators.size(); ++k) {
    all.push_back(describe(run->tasks[k], run->propagators[k]));
    if (auto const message = complaint(run->tasks[k], run->propagators[k])) {
      result.problems.push_back({untrusted, *message});
      converged = false;
    }
  }
  if (!all.empty()) result.answer["converged"] = converged;
  for (char const* key : {"iterations", "residuals", "pion_correlator"})
    result.answer[key] = all.empty() ? Json::array() : all[0][key];
  result.answer["propagators"] = all;
  result.save = [run](io::hdf5::Node const& file) {
    if (!run->input_text.empty()) file.set_text("input_xml", run->input_text);
    if (!run->propagators.empty()) save(file, run->propagators.front());
    for (std::size_t k = 0; k < run->propagators.size(); ++k) {
      auto const group = file.add_group(fmt::format("propagators/{}", k));
      group.set_text("name", run->tasks[k].name);
      save(group, run->propagators[k]);
    }
  };
  return result;
}

std::vector<io::Field> propagator_fields(WilsonRun const& run) {
  auto const shape = [](auto const& xyzt) { return io::hdf5::Extents{xyzt[3], xyzt[2], xyzt[1], xyzt[0], 4, 4, 3, 3}; };
  auto const slab_of = [shape, partition = run.partition](int rank) {
    Sites const sites = partition.sites(rank);
    return io::hdf5::Slab{{sites.start[3], sites.start[2], sites.start[1], sites.start[0], 0, 0, 0, 0},
                          shape(sites.extent)};
  };
  std::vector<io::Field> fields;
  for (std::size_t k = 0; k < run.propagators.size(); ++k)
    if (!run.propagators[k].values.empty())
      fields.push_back({fmt::format("propagators/{}/values", k), shape(run.partition.extents()),
                        io::hdf5::Element::complex_f64, slab_of, run.propagators[k].values});
  return fields;
}

}  // namespace granary::app
