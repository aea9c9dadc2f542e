// The groups of parameters within Chroma's measurements.
#pragma once

#include "io/wilson/chroma.hpp"

namespace granary::io {

/// What there is to say about an input. Each entry begins with its place.
struct Findings {
  std::vector<std::string> warnings, unsupported;

  void warn(Xml const& element, std::string const& what) { warnings.push_back(element.place() + ": " + what); }

  /// Notes what `read` finds unsupported, so that the reading can go on and find the rest. Returns whether all was
  /// well.
  template <class Read>
  bool attempt(Read const& read) {
    try {
      read();
      return true;
    } catch (Unsupported const& error) {
      unsupported.emplace_back(error.what());
      return false;
    }
  }
};

wilson::Coordinates read_coordinates(Xml const& element, Index least);
/// Its `t_srce` and `j_decay`.
wilson::Source read_source_place(Xml const& element, wilson::Coordinates const& extents);
/// Of a <Source> or a <Sink>, which is a point unless it is a `shell`. `links` are those that the step is given.
wilson::Smearing read_smearing(Xml const& element, bool shell, wilson::LinkRecipe const& links, Findings& findings);
/// Adds what a group with a <LinkSmearingType> asks for.
void read_link_smearing(Xml const& element, wilson::LinkRecipe& links);
/// All but `number`, if that is one.
std::array<bool, 4> directions_without(Index number);

/// From <Mass> or <Kappa>.
double read_mass(Xml const& element);
/// The mass, the anisotropy and any clover coefficients, from an action or from an inverter that repeats them.
wilson::Action read_couplings(Xml const& element, bool clover);
/// Sets the task's action, and adds to its links.
void read_action(Xml const& element, wilson::Task& task, Findings& findings);
wilson::Inverter read_inverter(Xml const& element, wilson::Action const& action, Findings& findings);

}  // namespace granary::io
