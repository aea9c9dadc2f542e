#include "io/wilson/chroma_quark.hpp"

#include <algorithm>
#include <sstream>

#include "io/text/text.hpp"
#include "io/wilson/chroma_parameters.hpp"

namespace granary::io {
namespace {

/// By stage.
constexpr std::array record_names{"MakeSource", "Propagator", "SinkSmear"};
constexpr std::array group_names{"PropSource", "ForwardProp", "PropSink"};
constexpr std::array group_versions{6, 9, 5};

std::string shape_of(std::string const& type) {
  if (type.find("WALL") != std::string::npos) return "Wall";
  return type.find("SHELL") != std::string::npos ? "Shell" : "Point";
}

void add_if_absent(pugi::xml_node group, char const* name, Index value) {
  if (!group.child(name)) group.append_child(name).text() = std::to_string(value).c_str();
}

}  // namespace

void Quark::note_source(Xml const& group, wilson::Coordinates const& extents) {
  parameters[stage = source] = group;
  Xml const element = group["Source"];
  source_type = element["SourceType"].keyword();
  if (element.find("t_srce") || !element.find("t_source")) {
    origin = read_source_place(element, extents);
    return;
  }
  // A wall has a slice, but no site.
  origin.decay = static_cast<int>(element["j_decay"].integer(0, wilson::directions - 1));
  origin.position[origin.decay] = element["t_source"].integer(0, extents[origin.decay] - 1);
}

void Quark::note_propagator(Xml const& group) {
  parameters[stage = propagator] = group;
  Xml const action = group["FermionAction"];
  mass = read_mass(action);
  Xml const holder = action.find("FermState").value_or(action);
  if (auto const signs = holder.find("FermionBC").value_or(holder).find("boundary"))
    std::copy_n(signs->integers(wilson::directions, -1, 1).begin(), wilson::directions, boundary.begin());
}

void Quark::note_sink(Xml const& group) {
  parameters[stage = sink] = group;
  sink_type = group["Sink"]["SinkType"].keyword();
}

std::string Quark::source_shape() const {
  return shape_of(source_type);
}

std::string Quark::sink_shape() const {
  return shape_of(sink_type);
}

std::string Quark::displacement_at(Stage end) const {
  auto const group = (*parameters[end])[end == source ? "Source" : "Sink"].find("Displacement");
  auto const type = group ? group->find("DisplacementType") : std::nullopt;
  return type ? type->keyword() : "NONE";
}

void Quark::describe_in(pugi::xml_node header) const {
  add_if_absent(header, "version", 1);
  for (int k = stage; k >= source; --k) {
    if (!parameters[k]) continue;
    auto group = header.append_copy(parameters[k]->node());
    group.set_name(group_names[k]);
    add_if_absent(group, "version", group_versions[k]);
    if (k != propagator) add_if_absent(group, "j_decay", origin.decay);
    if (k == source) add_if_absent(group, "t_source", origin.position[origin.decay]);
  }
}

std::string Quark::record() const {
  pugi::xml_document document;
  describe_in(document.append_child(record_names[stage]));
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

Quark Quark::from_record(Xml const& record, wilson::Coordinates const& extents) {
  auto const last = std::find(record_names.begin(), record_names.end(), record.name()) - record_names.begin();
  if (last > sink)
    record.unsupported(
        "describes an object that granary does not use; it reads <Propagator>, <SinkSmear> and <MakeSource>");
  Quark quark;
  quark.note_source(record[group_names[source]], extents);
  if (last >= propagator) quark.note_propagator(record[group_names[propagator]]);
  if (last >= sink) quark.note_sink(record[group_names[sink]]);
  return quark;
}

}  // namespace granary::io
