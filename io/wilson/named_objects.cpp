#include "io/wilson/named_objects.hpp"

#include <fmt/format.h>

#include "io/text/text.hpp"

namespace granary::io {

std::string NamedObjects::key_of(std::string const& name) {
  return lower_case(name) == default_field ? default_field : name;
}

void NamedObjects::note_quark(std::string const& name, StepNumber maker, Quark::Stage stage) {
  erase(name);
  quarks_[name] = {maker, stage};
}

void NamedObjects::note_gauge_field(std::string const& name, wilson::LinkRecipe const& recipe) {
  erase(name);
  gauge_fields_[key_of(name)] = recipe;
}

void NamedObjects::note_unmade(Xml const& step, bool fills) {
  // Any name in the step may be one that it would have made. No older object may stand in for those that surely are.
  for (Xml const& objects : step.all("NamedObject"))
    for (Xml const& object : objects.children()) {
      std::string const role = lower_case(object.name());
      unmade_.insert(key_of(object.text()));
      if (role == "smeared_prop_id" || role == "linksmear_id" || (fills && role == "object_id")) erase(object.text());
    }
  for (Xml const& group : step.all("File"))
    for (Xml const& file : group.all("file_name"))
      if (!fills) unwritten_.insert(file.text());
}

void NamedObjects::erase(std::string const& name) {
  quarks_.erase(name);
  gauge_fields_.erase(key_of(name));
}

wilson::LinkRecipe NamedObjects::gauge_field(Xml const& objects) const {
  auto const given = objects.find("gauge_id");
  std::string const name = given ? key_of(given->text()) : default_field;
  if (auto const found = gauge_fields_.find(name); found != gauge_fields_.end()) return found->second;
  if (name == default_field) objects.unsupported("needs default_gauge_field, which was erased or replaced before it");
  given->unsupported(
      fmt::format("is '{}', but granary has only default_gauge_field and what LINK_SMEAR makes of it", excerpt(name)));
}

StepNumber NamedObjects::maker_of(Xml const& object, std::optional<Quark::Stage> stage) const {
  auto const found = quarks_.find(object.text());
  if (found != quarks_.end() && (!stage || found->second.stage == stage)) return found->second.maker;
  char const* const maker = stage ? std::array{"MAKE_SOURCE", "PROPAGATOR", "SINK_SMEAR"}[*stage] : "step";
  std::string const what = fmt::format("is '{}', which no {} before it makes", excerpt(object.text()), maker);
  if (found == quarks_.end() && unmade_.contains(object.text()))
    throw UnmadeObject(fmt::format("{}: <{}> {} in granary", object.place(), excerpt(object.name()), what));
  object.fail(what);
}

}  // namespace granary::io
