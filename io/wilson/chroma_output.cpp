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

void add_observables(pugi::xml_node parent, Observables const& observables) {
  auto const node = parent.append_child("Observables");
  add(node, "w_plaq", observables.plaquette);
  add(node, "s_plaq", observables.spatial);
  add(node, "t_plaq", observables.temporal);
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

/// A group of a step's input, under the name that the output has for it.
void copy_group(pugi::xml_node parent, ChromaStep const& step, char const* group, char const* name) {
  if (!step.element) return;
  for (Xml const& found : step.element->all(group)) parent.append_copy(found.node()).set_name(name);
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

void add_mesons(pugi::xml_node list, Mesons const& mesons) {
  for (int gamma = 0; gamma < meson_count; ++gamma) {
    auto meson = list.append_child("elem");
    add(meson, "gamma_value", gamma);
    auto momenta = meson.append_child("momenta");
    for (Index p = 0; p < std::ssize(mesons.momenta); ++p) {
      auto momentum = momenta.append_child("elem");
      add(momentum, "sink_mom_num", p);
      add(momentum, "sink_mom", fmt::join(mesons.momenta[p], " "));
      auto slices = momentum.append_child("mesprop");
      for (Index t = 0; t < mesons.slices; ++t) {
        auto const value = slices.append_child("elem");
        add(value, "re", mesons.values[mesons.index(gamma, p, t)]);
        add(value, "im", mesons.values[mesons.index(gamma, p, t) + 1]);
      }
    }
  }
}

void add_hadrons(pugi::xml_node node, ChromaRun const& run, std::array<StepNumber, 2> const& sinks,
                 Mesons const& mesons) {
  ChromaInput const& input = run.input;
  SourceStep const& source = input.source_of(sinks[0]);
  std::string const source_type = source.shell ? "Shell" : "Point";
  std::string const sink_type = input.work<SinkStep>(sinks[0]).shell ? "Shell" : "Point";
  add(node, "Mass_1", input.propagator_of(sinks[0]).task.action.mass);
  add(node, "Mass_2", input.propagator_of(sinks[1]).task.action.mass);
  add(node, "t0", source.source.position[source.source.decay]);
  auto headers = node.append_child("Forward_prop_headers");
  auto const correlators = node.append_child("Forward_prop_correlator");
  auto const types = node.append_child("SourceSinkType");
  for (int k = 0; k < 2; ++k) {
    auto const numbered = [k](char const* name) { return fmt::format("{}_{}", name, k + 1); };
    auto const header = headers.append_child(k == 0 ? "First_forward_prop" : "Second_forward_prop");
    add(header, "version", 1);
    copy_group(header, input.steps[sinks[k]], "Param", "PropSink");
    copy_group(header, input.steps[input.work<SinkStep>(sinks[k]).propagator], "Param", "ForwardProp");
    copy_group(header, input.steps[input.propagator_of(sinks[k]).source], "Param", "PropSource");
    Source const& own = input.source_of(sinks[k]).source;
    auto const made_from = header.child("PropSource");
    if (!made_from.child("j_decay")) add(made_from, "j_decay", own.decay);
    if (!made_from.child("t_source")) add(made_from, "t_source", own.position[own.decay]);
    add(correlators, numbered("forward_prop_corr").c_str(), fmt::join(run.results[sinks[k]].correlator, " "));
    add(types, numbered("source_type").c_str(), upper_case(source_type) + "_SOURCE");
    add(types, numbered("source_disp_type").c_str(), "NONE");
    add(types, numbered("sink_type").c_str(), upper_case(sink_type) + "_SINK");
    add(types, numbered("sink_disp_type").c_str(), "NONE");
  }
  if (!mesons.values.empty())
    add_mesons(node.append_child(fmt::format("{}_{}_Wilson_Mesons", source_type, sink_type).c_str()), mesons);
}

/// The element of a step, with nothing in it that is its own.
pugi::xml_node begin_step(pugi::xml_node parent, ChromaStep const& step) {
  char const* name = "idle";
  if (std::holds_alternative<SourceStep>(step.work)) name = "make_source";
  if (std::holds_alternative<PropagatorStep>(step.work)) name = "propagator";
  if (std::holds_alternative<SinkStep>(step.work)) name = "sink_smear";
  if (std::holds_alternative<SpectrumStep>(step.work)) name = "hadspec";
  auto const node = parent.append_child(name);
  add(node, "update_no", 0);
  return node;
}

void add_step(pugi::xml_node parent, ChromaRun const& run, StepNumber number) {
  ChromaStep const& step = run.input.steps[number];
  StepResult const& result = run.results[number];
  auto node = begin_step(parent, step);
  add_program_info(node, run.partition);
  auto echo = node.append_child("Input");
  copy_group(echo, step, "Param", "Param");
  copy_group(echo, step, "NamedObject", "NamedObject");
  add_observables(node, run.observables);
  if (std::holds_alternative<SourceStep>(step.work)) {
    add_slices(node, "Source_correlator", "source_corr", result.correlator);
  } else if (auto const* solve = std::get_if<PropagatorStep>(&step.work)) {
    if (!step.element) add(echo.append_child("NamedObject"), "prop_id", solve->task.name);
    add_propagator(node, result.propagator);
  } else if (std::holds_alternative<SinkStep>(step.work)) {
    add_slices(node, "Forward_prop_correlator", "forward_prop_corr", result.unsmeared_correlator);
    add_slices(node, "SinkSmearedProp_correlator", "sink_smeared_prop_corr", result.correlator);
  } else if (auto const* spectrum = std::get_if<SpectrumStep>(&step.work)) {
    add(node.append_child("Output_version"), "out_version", 15);
    auto pairs = node.append_child("Wilson_hadron_measurements");
    for (std::size_t k = 0; k < result.mesons.size(); ++k) {
      auto const pair = pairs.append_child("elem");
      if (result.mesons[k]) add_hadrons(pair, run, *spectrum->sink_pairs[k], *result.mesons[k]);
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
