// Questions about a model that need no events.
#pragma once

#include <granary/amplitude_model.hpp>
#include <set>

namespace granary::amplitude {

/// In one reaction.
inline constexpr int most_particles = 7;

/// The class of a factor or a penalty whose first argument is a formula's text. In that, _1, _2, ... stand for the
/// others.
inline constexpr char const* formula_class = "Formula";

/// Of all classes, formulas included.
std::set<std::string> class_names();

/// Throws InputError on an unknown class, a wrong argument, or a model that is too large.
void require_valid(Model const& model);

/// The parameters that are real or imaginary parts of coefficients.
std::set<int> coefficient_parts(Model const& model);

/// Where no data can tell a coherent sum's overall phase, makes its largest coefficient real and holds it so. The other
/// coefficients turn with it, which leaves the intensity as it was. Returns a warning for each phase that it held.
std::vector<std::string> hold_free_phases(Model& model);

/// The amplitudes that have one name and one coefficient. It takes that name or, where another wave has it too, the
/// first member's with its sum, and then also with its reaction.
struct NamedWave {
  std::string name;
  std::vector<int> members;  ///< places among the amplitudes of all reactions in turn
};
std::vector<NamedWave> waves_of(Model const& model);

/// A parameter as AmpTools lists them: both parts of every amplitude's coefficient, shared or not, and then the others.
struct Listed {
  std::string name;
  int parameter;
};
std::vector<Listed> listed_parameters(Model const& model);

}  // namespace granary::amplitude
