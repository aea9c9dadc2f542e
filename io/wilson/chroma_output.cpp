#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"

namespace granary::io {
namespace {

using namespace wilson;

template <class Value>
void add(pugi::xml_node parent, char const* name, Value value) {
  parent.append_child(name).text() = fmt::format("{}", std::move(value)).c_str();
}

void add_observables(pugi::xml_node parent, Observables const& observables, char const* name = "Observables") {
  auto const node = parent.append_child(name);
  add(node, "w_plaq", observables.plaquette);
  add(node, "s_plaq", observables.spatial);
  add(node, "t_plaq", observables.temporal);
  for (int plane = 0; plane < planes; ++plane)
    add(node, fmt::format("plane_{}{}_plaq", first_of_plane(plane), second_of_plane(plane)).c_str(),
        observables.planes[plane]);
  add(node, "link", observables.link_trace);
}

void add_program_info(pugi::xml_node parent, Partition const& partition) {
  auto const geometry = parent.append_child("ProgramInfo").append_child("Setgeom");
  Sites const sites = partition.sites(0);
  add(geometry, "latt_size", fmt::join(partition.extents(), " "));
  add(geometry, "logical_size", fmt::join(partition.geometry(), " "));
  add(geometry, "subgrid_size", fmt::join(sites.extent, " "));
  add(geometry, "total_volume", static_cast<Index>(partition.volume()));
  add(geometry, "subgrid_volume", sites.count);
}

void add_slices(pugi::xml_node parent, char const* group, char const* name, std::vector<double> const& slices) {
  if (!slices.empty()) add(parent.append_child(group), name, fmt::join(slices, " "));
}

void echo_input(pugi::xml_node parent, ChromaStep const& step) {
  auto echo = parent.append_child("Input");
  if (!step.element) return add(echo.append_child("NamedObject"), "prop_id", step.quark.name);
  for (char const* group : {"Param", "NamedObject"})
    for (Xml const& found : step.element->all(group)) echo.append_copy(found.node()).set_name(group);
}

void add_propagator(pugi::xml_node node, Propagator const& result) {
  add_slices(node, "Source_correlator", "source_corr", result.source_correlator);
  auto solves = node.append_child("QuarkProp4");
  Index total = 0;
  for (int colour = 0; colour < colours; ++colour)
    for (int spin = 0; spin < spins && colours * spin + colour < std::ssize(result.solves); ++spin) {
      Solved const& solved = result.solves[colours * spin + colour];
      auto const one = solves.append_child("Qprop");
      add(one, "color_source", colour);
      add(one, "spin_source", spin);
      add(one, "n_count", solved.iterations);
      add(one, "resid", solved.residual);
      total += solved.iterations;
    }
  add(node.append_child("Relaxation_Iterations"), "ncg_had", total);
  add_slices(node, "Prop_correlator", "prop_corr", result.pion_correlator);
}

/// `number` and `values` are the names of their elements.
void add_hadrons(pugi::xml_node parent, std::string const& name, Hadrons const& hadrons,
                 std::vector<Momentum> const& names, char const* number, char const* values) {
  if (hadrons.values.empty()) return;
  auto list = parent.append_child(name.c_str());
  for (Index k = 0; k < hadrons.count(); ++k) {
    auto hadron = list.append_child("elem");
    add(hadron, number, k);
    auto momenta = hadron.append_child("momenta");
    for (Index p = 0; p < hadrons.momenta; ++p) {
      auto momentum = momenta.append_child("elem");
      add(momentum, "sink_mom_num", p);
      add(momentum, "sink_mom", fmt::join(names[p], " "));
      auto slices = momentum.append_child(values);
      for (Index t = 0; t < hadrons.slices; ++t) {
        auto const value = slices.append_child("elem");
        add(value, "re", hadrons.values[hadrons.index(k, p, t)]);
        add(value, "im", hadrons.values[hadrons.index(k, p, t) + 1]);
      }
    }
  }
}

void add_currents(pugi::xml_node list, std::vector<std::vector<double>> const& currents, char const* name) {
  for (std::size_t k = 0; k < currents.size(); ++k) {
    auto const current = list.append_child("elem");
    add(current, "current_value", k);
    add(current, name, fmt::join(currents[k], " "));
  }
}

void add_pair(pugi::xml_node node, ChromaRun const& run, SinkPair const& pair, Spectrum const& spectrum) {
  Quark const& first = run.input.steps[pair.first].quark;
  add(node, "Mass_1", first.mass);
  add(node, "Mass_2", run.input.steps[pair.second].quark.mass);
  add(node, "t0", first.origin.position[first.origin.decay]);
  auto headers = node.append_child("Forward_prop_headers");
  auto const correlators = node.append_child("Forward_prop_correlator");
  auto const types = node.append_child("SourceSinkType");
  for (int k = 0; k < 2; ++k) {
    StepNumber const sink = k == 0 ? pair.first : pair.second;
    Quark const& quark = run.input.steps[sink].quark;
    auto const numbered = [k](char const* name) { return fmt::format("{}_{}", name, k + 1); };
    quark.describe_in(headers.append_child(k == 0 ? "First_forward_prop" : "Second_forward_prop"));
    add(correlators, numbered("forward_prop_corr").c_str(), fmt::join(run.results[sink].correlator, " "));
    add(types, numbered("source_type").c_str(), quark.source_type);
    add(types, numbered("source_disp_type").c_str(), quark.displacement_at(Quark::source));
    add(types, numbered("sink_type").c_str(), quark.sink_type);
    add(types, numbered("sink_disp_type").c_str(), quark.displacement_at(Quark::sink));
  }
  std::string const shapes = first.source_shape() + '_' + first.sink_shape();
  add_hadrons(node, shapes + "_Wilson_Mesons", spectrum.mesons, spectrum.momenta, "gamma_value", "mesprop");
  if (!spectrum.vector_currents.empty()) {
    auto currents = node.append_child((shapes + "_Meson_Currents").c_str());
    add(currents, "num_vec_cur", vector_current_count / 3);
    add_currents(currents.append_child("Vector_currents"), spectrum.vector_currents, "vector_current");
    add_currents(currents.append_child("Axial_currents"), spectrum.axial_currents, "axial_current");
  }
  add_hadrons(node, shapes + "_Wilson_Baryons", spectrum.baryons, spectrum.momenta, "baryon_num", "barprop");
}

std::string element_name(ChromaStep const& step) {
  if (std::holds_alternative<SourceStep>(step.work)) return "make_source";
  if (std::holds_alternative<PropagatorStep>(step.work)) return "propagator";
  if (std::holds_alternative<SinkStep>(step.work)) return "sink_smear";
  if (std::holds_alternative<SpectrumStep>(step.work)) return "hadspec";
  if (std::holds_alternative<LinkStep>(step.work)) return "linksmear";
  std::string const name = lower_case((*step.element)["Name"].text());
  for (std::string const known : {"qio_write", "qio_write_erase", "qio_read", "erase"})
    if (name == known + "_named_object") return known + "_named_obj";
  return "idle";
}

/// The element of a step, with nothing in it that is its own.
pugi::xml_node begin_step(pugi::xml_node parent, ChromaStep const& step) {
  auto const node = parent.append_child(element_name(step).c_str());
  add(node, "update_no", 0);
  return node;
}

void add_step(pugi::xml_node parent, ChromaRun const& run, StepNumber number) {
  ChromaStep const& step = run.input.steps[number];
  StepResult const& result = run.results[number];
  auto node = begin_step(parent, step);
  if (auto const objects = step.element ? step.element->find("NamedObject") : std::nullopt)
    for (Xml const& object : objects->all("object_id")) add(node, "object_id", object.text());
  add_program_info(node, run.partition);
  echo_input(node, step);
  add_observables(node, result.observables.value_or(run.observables));
  if (std::holds_alternative<SourceStep>(step.work)) {
    add_slices(node, "Source_correlator", "source_corr", result.correlator);
  } else if (std::holds_alternative<PropagatorStep>(step.work)) {
    add_propagator(node, result.propagator);
  } else if (std::holds_alternative<SinkStep>(step.work)) {
    add_slices(node, "Forward_prop_correlator", "forward_prop_corr", result.unsmeared_correlator);
    add_slices(node, "SinkSmearedProp_correlator", "sink_smeared_prop_corr", result.correlator);
  } else if (result.smeared_observables) {
    add_observables(node, *result.smeared_observables, "Link_observables");
  } else if (auto const* spectrum = std::get_if<SpectrumStep>(&step.work)) {
    add(node.append_child("Output_version"), "out_version", 15);
    auto pairs = node.append_child("Wilson_hadron_measurements");
    for (std::size_t k = 0; k < result.spectra.size(); ++k) {
      auto const pair = pairs.append_child("elem");
      if (result.spectra[k]) add_pair(pair, run, *spectrum->sink_pairs[k], *result.spectra[k]);
    }
  }
}

std::string text_of(pugi::xml_document const& document, Remarks const& remarks) {
  auto const outcome = document.document_element().append_child("Outcome");
  for (auto const& failure : remarks.failures) add(outcome, "failure", failure);
  for (auto const& warning : remarks.warnings) add(outcome, "warning", warning);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace

std::string chroma_output(ChromaRun const& run, Remarks const& remarks) {
  pugi::xml_document document;
  auto root = document.append_child("chroma");
  if (!run.input.text.empty()) root.append_child("Input").append_copy(Xml::parse(run.input.text, "the input").node());
  add_program_info(root, run.partition);
  add_observables(root, run.observables);
  auto measurements = root.append_child("InlineObservables");
  for (StepNumber k = 0; k < run.input.steps.size(); ++k) {
    // A step that was not made leaves its element empty, so that the others keep their places.
    auto const element = measurements.append_child("elem");
    ChromaStep const& step = run.input.steps[k];
    if (!run.results[k].made) continue;
    if (step.xml_file) {
      add(begin_step(element, step), "xml_file", *step.xml_file);
    } else {
      add_step(element, run, k);
    }
  }
  return text_of(document, remarks);
}

std::string chroma_step_output(ChromaRun const& run, StepNumber step, Remarks const& remarks) {
  pugi::xml_document document;
  add_step(document, run, step);
  return text_of(document, remarks);
}

}  // namespace granary::io
