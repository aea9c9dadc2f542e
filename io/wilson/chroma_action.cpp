// <FermionAction>: the operator, its links and its boundaries.
#include <fmt/format.h>

#include <algorithm>

#include "io/wilson/chroma_parameters.hpp"

namespace granary::io {
namespace {

using namespace wilson;

/// Whether it has a clover term. Chroma's names also tell how it preconditions, which does not change a propagator.
bool is_clover_action(Xml const& name) {
  for (char const* scheme : {"SEOPREC_", "UNPREC_SPACE_CPREC_TIME_", "ILUPREC_SPACE_CPREC_TIME_",
                             "ILU2PREC_SPACE_CPREC_TIME_", "EO3DPREC_SPACE_CPREC_TIME_"})
    for (std::string const kind : {"WILSON", "CLOVER"})
      if (name.keyword() == scheme + kind) return kind == "CLOVER";
  return name.one_of({"WILSON", "UNPRECONDITIONED_WILSON", "CLOVER", "UNPRECONDITIONED_CLOVER"}) >= 2;
}

LinkSmearing stout_state(Xml const& state) {
  LinkSmearing stout{LinkSmearing::stout, state["rho"].number(), state["n_smear"].integer(0, 10'000)};
  auto const left_out = state.find("orthog_dir");
  if (auto const chosen = state.find("smear_in_this_dirP")) {
    if (left_out) state.fail("has both <orthog_dir> and <smear_in_this_dirP>, but one at most is wanted");
    std::copy_n(chosen->truths(directions).begin(), directions, stout.smeared.begin());
  } else if (left_out) {
    stout.smeared = directions_without(left_out->integer(-100, 100));
  }
  return stout;
}

Twist twist_of(Xml const& conditions) {
  auto const phases = conditions["phases_by_pi"].numbers(directions - 1);
  auto const along = conditions["phases_dir"].integers(directions - 1, 0, directions - 1);
  Twist twist;
  for (int k = 0; k < directions - 1; ++k) twist.phases[along[k]] += phases[k];
  return twist;
}

/// `holder` is the action, or its <FermState>.
void read_boundaries(Xml const& holder, bool stout, Task& task, Findings& findings) {
  // Old inputs have the boundary without a FermionBC around it.
  bool const bare = !holder.find("FermionBC") && holder.find("boundary");
  Xml const conditions = bare ? holder : holder["FermionBC"];
  enum : std::size_t { simple, periodic, twisted };
  auto const kind = bare ? simple : conditions["FermBC"].one_of({"SIMPLE_FERMBC", "PERIODIC_FERMBC", "TWISTED_FERMBC"});
  task.action.boundary.fill(1);
  if (kind == periodic) return;
  std::copy_n(conditions["boundary"].integers(directions, -1, 1).begin(), directions, task.action.boundary.begin());
  if (kind != twisted) return;
  task.links.emplace_back(twist_of(conditions));
  if (stout)
    findings.warn(conditions,
                  "the twist and the boundary signs are applied once, to the stout links. Chroma applies them "
                  "n_smear + 2 times, so its results will differ.");
}

}  // namespace

double read_mass(Xml const& element) {
  auto const mass = element.find("Mass");
  auto const kappa = element.find("Kappa");
  if (mass.has_value() == kappa.has_value())
    element.fail(fmt::format("has {}, but exactly one is wanted",
                             mass ? "both <Mass> and <Kappa>" : "neither <Mass> nor <Kappa>"));
  return mass ? mass->number() : 1 / (2 * kappa->positive()) - 4;
}

Action read_couplings(Xml const& element, bool clover) {
  Action action{read_mass(element)};
  auto const aniso = element.find("AnisoParam");
  bool const anisotropic = aniso && (*aniso)["anisoP"].truth();
  if (anisotropic) {
    action.time = static_cast<int>((*aniso)["t_dir"].integer(0, 3));
    action.anisotropy = (aniso->find("nu") ? (*aniso)["nu"].positive() : 1) / (*aniso)["xi_0"].positive();
  } else if (aniso) {
    aniso->dismiss();
  }
  if (!clover) return action;
  action.clover_spatial =
      anisotropic ? element["clovCoeffR"].number() / (*aniso)["xi_0"].positive() : element["clovCoeff"].number();
  action.clover_temporal = anisotropic ? element["clovCoeffT"].number() : action.clover_spatial;
  // Inputs often have all three. Like Chroma, granary takes those that go with the anisotropy.
  for (char const* name : {"clovCoeff", "clovCoeffR", "clovCoeffT", "u0"})
    if (auto const unused = element.find(name)) unused->dismiss();
  if (auto const twisted = element.find("TwistedM"); twisted && twisted->number() != 0)
    twisted->unsupported("asks for a twisted mass, which granary does not do");
  return action;
}

void read_action(Xml const& element, Task& task, Findings& findings) {
  findings.attempt([&] { task.action = read_couplings(element, is_clover_action(element["FermAct"])); });
  auto const state = element.find("FermState");
  bool stout = false;
  findings.attempt([&] { stout = state && (*state)["Name"].one_of({"SIMPLE_FERM_STATE", "STOUT_FERM_STATE"}) == 1; });
  if (stout)
    if (LinkSmearing const smearing = stout_state(*state); smearing.steps > 0) task.links.emplace_back(smearing);
  Xml const holder = state.value_or(element);
  // An action that granary does not do may have its boundaries elsewhere.
  if (findings.unsupported.empty() || holder.find("FermionBC"))
    findings.attempt([&] { read_boundaries(holder, stout, task, findings); });
  try {
    hops_of(task.action);
  } catch (InputError const& error) {
    element.fail(fmt::format("cannot be used: {}", error.what()));
  }
}

}  // namespace granary::io
