#include "io/wilson/chroma_parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

using namespace wilson;

constexpr Index most_iterations = 1'000'000'000;

double fraction(Xml const& element) {
  if (!(element.positive() < 1))
    element.fail(fmt::format("is {}, but a number below 1 is wanted", excerpt(element.text())));
  return element.number();
}

/// Refuses a stage in the making of a source or a sink, unless it is absent, of the type NONE, or has a `length` of 0.
void require_idle(Xml const& parent, std::string const& stage, std::vector<std::string> const& lengths) {
  auto const element = parent.find(stage);
  if (!element) return;
  element->dismiss();
  for (auto const& length : lengths)
    if (element->find(length) && (*element)[length].number() == 0) return;
  (*element)[stage + "Type"].one_of({"NONE"});
}

/// Of a source or a sink, which is a point unless it is a `shell`.
Smearing smearing_of(Xml const& element, bool shell, InputWarnings& warnings) {
  require_idle(element, "Displacement", {"disp_length"});
  if (auto const length = element.find("disp_length"); length && length->number() != 0)
    length->unsupported("asks for a displacement, which granary does not do");
  if (!shell || element["SmearingParam"]["wvf_kind"].one_of({"GAUGE_INV_GAUSSIAN", "NONE"}) == 1) {
    // Without a displacement or a smearing, no link is used.
    if (auto const links = element.find("LinkSmearing")) links->dismiss();
    if (shell) element["SmearingParam"].dismiss();
    return {};
  }
  require_idle(element, "LinkSmearing", {"link_smear_num", "n_smear"});
  Xml const parameters = element["SmearingParam"];
  Smearing const smearing{parameters["wvf_param"].number(), parameters["wvfIntPar"].integer(0, 100'000),
                          static_cast<int>(parameters["no_smear_dir"].integer(0, 100))};
  if (smearing.steps == 0 && smearing.width != 0)
    warnings.push_back(parameters.place() + ": <wvfIntPar> is 0, so <wvf_param> is ignored and nothing is smeared");
  // The roughest mode has the eigenvalue -12 of the Laplacian, and this is how it grows.
  auto const steps = static_cast<double>(smearing.steps);
  if (std::pow(std::abs(1 - 3 * smearing.width * smearing.width / steps), steps) > 1000)
    warnings.push_back(parameters.place() +
                       ": this smearing is unstable; it wants a wvfIntPar of at least 1.5 times wvf_param squared");
  return smearing;
}

/// From a FermionAction or from QUDA's WilsonParams.
Action mass_and_anisotropy(Xml const& element) {
  auto const mass = element.find("Mass");
  auto const kappa = element.find("Kappa");
  if (mass.has_value() == kappa.has_value())
    element.fail(fmt::format("has {}, but exactly one is wanted",
                             mass ? "both <Mass> and <Kappa>" : "neither <Mass> nor <Kappa>"));
  Action action{mass ? mass->number() : 1 / (2 * kappa->positive()) - 4};
  auto const aniso = element.find("AnisoParam");
  if (aniso && !(*aniso)["anisoP"].truth()) {
    aniso->dismiss();
  } else if (aniso) {
    action.time = static_cast<int>((*aniso)["t_dir"].integer(0, 3));
    action.anisotropy = (aniso->find("nu") ? (*aniso)["nu"].positive() : 1) / (*aniso)["xi_0"].positive();
  }
  return action;
}

Inverter quda_inverter(Xml const& element, Action const& action, InputWarnings& warnings) {
  auto const warn = [&](Xml const& about, std::string const& what) { warnings.push_back(about.place() + ": " + what); };
  Inverter inverter{element["SolverType"].one_of({"BICGSTAB", "CG"}) == 0 ? Method::bicgstab : Method::cg,
                    fraction(element["RsdTarget"]), element["MaxIter"].integer(1, most_iterations)};
  if (auto const delta = element.find("Delta"); delta && delta->number() != 0)
    inverter.delta = std::min(delta->positive(), 1.0);
  for (char const* name : {"CudaPrecision", "CudaSloppyPrecision"})
    if (auto const precision = element.find(name)) {
      auto const kind = precision->one_of({"DEFAULT", "DOUBLE", "SINGLE", "HALF"});
      inverter.mixed = inverter.mixed || kind >= 2;
      if (kind == 3) warn(*precision, "granary has no HALF precision, and iterates in SINGLE");
    }
  if (auto const links = element.find(inverter.mixed ? "CudaSloppyReconstruct" : "CudaReconstruct")) {
    auto const kind = links->one_of({"RECONS_NONE", "RECONS_12", "RECONS_8"});
    inverter.compress = kind > 0;
    if (kind == 2) warn(*links, "granary has no RECONS_8, and uses RECONS_12");
  }
  // QUDA needs these told again. The action has the last word, as in Chroma's own check of the solution.
  if (auto const repeated = element.find("WilsonParams")) {
    Action const theirs = mass_and_anisotropy(*repeated);
    repeated->dismiss();
    if (std::abs(theirs.mass - action.mass) + std::abs(theirs.anisotropy - action.anisotropy) > 1e-6)
      warn(*repeated, "<WilsonParams> disagrees with <FermionAction>, whose values are used");
  }
  if (auto const sign = element.find("AntiPeriodicT"); sign && sign->truth() != (action.boundary[3] == -1))
    warn(*sign, "<AntiPeriodicT> disagrees with <boundary>, which is used");
  return inverter;
}

}  // namespace

Coordinates read_coordinates(Xml const& element, Index least) {
  Coordinates values{};
  std::copy_n(element.integers(directions, least, 1 << 30).begin(), directions, values.begin());
  return values;
}

SourceStep read_source(Xml const& element, Coordinates const& extents, InputWarnings& warnings) {
  bool const shell = element["SourceType"].one_of({"POINT_SOURCE", "SHELL_SOURCE"}) == 1;
  Source source{read_coordinates(element["t_srce"], 0), smearing_of(element, shell, warnings)};
  for (int mu = 0; mu < directions; ++mu)
    if (source.position[mu] >= extents[mu])
      element["t_srce"].fail(fmt::format("is {}, which is outside the {} lattice", fmt::join(source.position, " "),
                                         fmt::join(extents, "x")));
  if (auto const decay = element.find("j_decay")) source.decay = static_cast<int>(decay->integer(0, directions - 1));
  return {source, shell};
}

SinkStep read_sink(Xml const& element, InputWarnings& warnings) {
  SinkStep sink;
  sink.shell = element["SinkType"].one_of({"POINT_SINK", "SHELL_SINK"}) == 1;
  sink.smearing = smearing_of(element, sink.shell, warnings);
  return sink;
}

Action read_action(Xml const& element) {
  element["FermAct"].one_of({"WILSON", "UNPRECONDITIONED_WILSON"});
  Action action = mass_and_anisotropy(element);
  auto const state = element.find("FermState");
  if (state) (*state)["Name"].one_of({"SIMPLE_FERM_STATE"});
  // Old inputs have the boundary without a FermionBC around it.
  Xml conditions = state.value_or(element);
  if (conditions.find("FermionBC") || !conditions.find("boundary")) {
    conditions = conditions["FermionBC"];
    conditions["FermBC"].one_of({"SIMPLE_FERMBC"});
  }
  std::copy_n(conditions["boundary"].integers(directions, -1, 1).begin(), directions, action.boundary.begin());
  try {
    hops_of(action);
  } catch (InputError const& error) {
    element.fail(fmt::format("cannot be used: {}", error.what()));
  }
  return action;
}

Inverter read_inverter(Xml const& element, Action const& action, InputWarnings& warnings) {
  auto const kind = element["invType"].one_of({"BICGSTAB_INVERTER", "CG_INVERTER", "QUDA_WILSON_INVERTER"});
  if (kind == 2) return quda_inverter(element, action, warnings);
  std::string const suffix = kind == 0 ? "BiCGStab" : "CG";
  return {kind == 0 ? Method::bicgstab : Method::cg, fraction(element["Rsd" + suffix]),
          element["Max" + suffix].integer(1, most_iterations)};
}

}  // namespace granary::io
