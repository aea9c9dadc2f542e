// The names by which the steps of an input hand gauge fields and quarks to each other.
#pragma once

#include <map>
#include <set>

#include "io/wilson/chroma.hpp"

namespace granary::io {

/// An object is missing only because granary does not do the step that makes it.
struct UnmadeObject : Unsupported {
  using Unsupported::Unsupported;
};

/// As they stand after the steps that have been read so far.
class NamedObjects {
 public:
  void note_quark(std::string const& name, StepNumber maker, Quark::Stage stage);
  void note_gauge_field(std::string const& name, wilson::LinkRecipe const& recipe);
  /// For a step that is not done. It `fills` its `object_id` if it would have read or drawn that.
  void note_unmade(Xml const& step, bool fills);
  void erase(std::string const& name);

  /// Of the `gauge_id` in a <NamedObject>; without one, of the default field.
  [[nodiscard]] wilson::LinkRecipe gauge_field(Xml const& objects) const;
  /// The step that made the quark, which must be at that stage if one is given.
  [[nodiscard]] StepNumber maker_of(Xml const& object, std::optional<Quark::Stage> stage) const;
  /// Whether a step that is not done would have written the file.
  [[nodiscard]] bool is_unwritten(std::string const& path) const { return unwritten_.contains(path); }

 private:
  static constexpr char const* default_field = "default_gauge_field";
  /// The default field's name matches in any letter case.
  static std::string key_of(std::string const& name);

  struct MadeQuark {
    StepNumber maker;
    Quark::Stage stage;
  };

  std::map<std::string, MadeQuark> quarks_;
  std::map<std::string, wilson::LinkRecipe> gauge_fields_{{default_field, {}}};
  std::set<std::string> unmade_, unwritten_;
};

}  // namespace granary::io
