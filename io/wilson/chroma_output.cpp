#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "io/wilson/chroma.hpp"
#include "io/wilson/xml.hpp"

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

void add_propagator(pugi::xml_node node, Task const& task, Observables const& observables, Propagator const& result) {
  add(node, "update_no", 0);
  add(node.append_child("Input").append_child("NamedObject"), "prop_id", task.name);
  add_observables(node, observables);
  add(node.append_child("Source_correlator"), "source_corr", fmt::join(result.source_correlator, " "));
  auto solves = node.append_child("QuarkProp4");
  Index total = 0;
  for (int colour = 0; colour < 3; ++colour)
    for (int spin = 0; spin < 4; ++spin) {
      Solved const& solved = result.solves[3 * spin + colour];
      auto const one = solves.append_child("Qprop");
      add(one, "color_source", colour);
      add(one, "spin_source", spin);
      add(one, "n_count", solved.iterations);
      add(one, "resid", solved.residual);
      total += solved.iterations;
    }
  add(node.append_child("Relaxation_Iterations"), "ncg_had", total);
  add(node.append_child("Prop_correlator"), "prop_corr", fmt::join(result.pion_correlator, " "));
}

}  // namespace

std::string chroma_output(std::string const& input_text, Partition const& partition, Observables const& observables,
                          std::vector<Task> const& tasks, std::vector<Propagator> const& propagators) {
  pugi::xml_document document;
  auto root = document.append_child("chroma");
  if (!input_text.empty()) root.append_child("Input").append_copy(Xml::parse(input_text, "the input").node());
  auto const geometry = root.append_child("ProgramInfo").append_child("Setgeom");
  Sites const sites = partition.sites(0);
  add(geometry, "latt_size", fmt::join(partition.extents(), " "));
  add(geometry, "logical_size", fmt::join(partition.geometry(), " "));
  add(geometry, "subgrid_size", fmt::join(sites.extent, " "));
  add(geometry, "total_volume", static_cast<Index>(partition.volume()));
  add(geometry, "subgrid_volume", sites.count);
  add_observables(root, observables);
  auto measurements = root.append_child("InlineObservables");
  for (std::size_t k = 0; k < propagators.size(); ++k)
    add_propagator(measurements.append_child("elem").append_child("propagator"), tasks[k], observables, propagators[k]);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace granary::io
