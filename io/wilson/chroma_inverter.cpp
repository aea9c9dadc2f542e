// <InvertParam>. All of Chroma's inverters for M x = b have the same solution, so each maps to one of granary's.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"
#include "io/wilson/chroma_parameters.hpp"

namespace granary::io {
namespace {

using namespace wilson;

constexpr Index most_iterations = 1'000'000'000;
/// In the place of a limit that counts far stronger steps than granary's. A solve that stalls still ends early.
constexpr Index ample_iterations = 100'000;

struct InverterKind {
  enum Likeness {
    same,     ///< as granary's
    similar,  ///< another method, whose iterations gain about as much
    stronger  ///< deflated, nested or multigrid
  };

  std::string_view name;
  char const* tolerance;  ///< the element that has it
  char const* limit;
  Method method;  ///< unless there is a <SolverType>
  bool mixed;     ///< unless the precisions are given
  Likeness likeness;
};

InverterKind inverter_kind(Xml const& type) {
  using enum Method;
  using enum InverterKind::Likeness;
  static constexpr InverterKind kinds[] = {
      {"BICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", bicgstab, false, same},
      {"CG_INVERTER", "RsdCG", "MaxCG", cg, false, same},
      {"CG_INVERTER_TIMINGS", "RsdCG", "MaxCG", cg, false, similar},
      {"IBICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", bicgstab, false, similar},
      {"BICRSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", bicgstab, false, similar},
      {"MR_INVERTER", "RsdMR", "MaxMR", bicgstab, false, similar},
      {"EIG_CG_INVERTER", "RsdCG", "MaxCG", cg, false, stronger},
      {"EIG_BICG_INVERTER", "RsdCG", "MaxCG", bicgstab, false, stronger},
      {"FGMRESDR_INVERTER", "RsdTarget", "MaxIter", bicgstab, false, stronger},
      {"RELIABLE_BICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, similar},
      {"RELIABLE_IBICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, similar},
      {"RELIABLE_CG_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", cg, true, similar},
      {"RICHARDSON_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, stronger},
      {"QUDA_WILSON_INVERTER", "RsdTarget", "MaxIter", bicgstab, false, same},
      {"QUDA_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, false, similar},
      {"QUDA_MULTIGRID_WILSON_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, stronger},
      {"QUDA_MULTIGRID_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, stronger},
      {"QPHIX_CLOVER_INVERTER", "RsdTarget", "MaxIter", bicgstab, false, similar},
      {"QPHIX_CLOVER_ITER_REFINE_BICGSTAB_INVERTER", "RsdTarget", "MaxIter", bicgstab, true, stronger},
      {"QOP_CLOVER_MULTIGRID_INVERTER", "Residual", "MaxIter", bicgstab, true, stronger},
      {"MG_PROTO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", bicgstab, true, stronger},
      {"MG_PROTO_QPHIX_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", bicgstab, true, stronger},
      {"MG_PROTO_QPHIX_EO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", bicgstab, true, stronger}};
  auto const* const found = std::find_if(std::begin(kinds), std::end(kinds),
                                         [&](InverterKind const& kind) { return kind.name == type.keyword(); });
  if (found == std::end(kinds))
    type.unsupported(fmt::format(
        "is '{}', which granary does not know as an inverter for Wilson or clover quarks; BICGSTAB_INVERTER is one",
        excerpt(type.text())));
  return *found;
}

double fraction(Xml const& element) {
  if (!(element.positive() < 1))
    element.fail(fmt::format("is {}, but a number below 1 is wanted", excerpt(element.text())));
  return element.number();
}

void read_quda_precisions(Xml const& element, Inverter& inverter, Findings& findings) {
  if (element.find("CudaSloppyPrecision")) inverter.mixed = false;
  for (char const* name : {"CudaPrecision", "CudaSloppyPrecision"})
    if (auto const precision = element.find(name)) {
      auto const kind = precision->one_of({"DEFAULT", "DOUBLE", "SINGLE", "HALF", "QUARTER"});
      inverter.mixed = inverter.mixed || kind >= 2;
      if (kind >= 3)
        findings.warn(*precision,
                      fmt::format("granary has no {} precision, and iterates in SINGLE", precision->keyword()));
    }
  if (auto const links = element.find(inverter.mixed ? "CudaSloppyReconstruct" : "CudaReconstruct")) {
    auto const kind = links->one_of({"RECONS_NONE", "RECONS_12", "RECONS_8"});
    inverter.compress = kind > 0;
    if (kind == 2) findings.warn(*links, "granary has no RECONS_8, and uses RECONS_12");
  }
}

/// Some inverters need the action told again. The action has the last word, as in Chroma's own check of the solution.
void compare_with_action(Xml const& element, Action const& action, Findings& findings) {
  for (bool const clover : {false, true})
    if (auto const repeated = element.find(clover ? "CloverParams" : "WilsonParams")) {
      Action const theirs = read_couplings(*repeated, clover);
      repeated->dismiss();
      double difference = 0;
      for (auto const part : {&Action::mass, &Action::anisotropy, &Action::clover_spatial, &Action::clover_temporal})
        difference += std::abs(theirs.*part - action.*part);
      if (difference > 1e-6)
        findings.warn(*repeated,
                      fmt::format("<{}> disagrees with <FermionAction>, whose values are used", repeated->name()));
    }
  if (auto const sign = element.find("AntiPeriodicT"); sign && sign->truth() != (action.boundary[3] == -1))
    findings.warn(*sign, "<AntiPeriodicT> disagrees with <boundary>, which is used");
}

}  // namespace

Inverter read_inverter(Xml const& element, Action const& action, Findings& findings) {
  Xml const type = element["invType"];
  InverterKind kind = inverter_kind(type);
  bool const from_quda = kind.name.starts_with("QUDA");
  if (auto const solver = from_quda || kind.name.starts_with("QPHIX") ? element.find("SolverType") : std::nullopt) {
    auto const which = solver->one_of({"BICGSTAB", "CG", "GCR", "MR", "CA_GCR"});
    kind.method = which == 1 ? Method::cg : Method::bicgstab;
    if (which > 1) kind.likeness = InverterKind::stronger;
  }
  Inverter inverter{kind.method, fraction(element[kind.tolerance]), ample_iterations, kind.mixed};
  if (kind.likeness != InverterKind::stronger || element.find(kind.limit))
    inverter.max_iterations = element[kind.limit].integer(1, most_iterations);
  if (kind.likeness == InverterKind::stronger) {
    inverter.max_iterations = std::max(inverter.max_iterations, ample_iterations);
  } else if (auto const delta = from_quda || kind.mixed ? element.find("Delta") : std::nullopt;
             delta && delta->number() != 0) {
    inverter.delta = std::min(delta->positive(), 1.0);
  }
  if (from_quda) read_quda_precisions(element, inverter, findings);
  compare_with_action(element, action, findings);
  if (kind.likeness == InverterKind::same) return inverter;
  element.dismiss();
  findings.warn(type,
                fmt::format("{} is done by granary's {} in {}, which solves the same system: to the residual {:g}, "
                            "in up to {} iterations",
                            excerpt(type.text()), inverter.method == Method::cg ? "CG" : "BiCGStab",
                            inverter.mixed ? "mixed precision" : "f64", inverter.tolerance, inverter.max_iterations));
  return inverter;
}

}  // namespace granary::io
