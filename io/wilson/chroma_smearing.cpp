// <Source> and <Sink>: their places, and the smearing of quarks and of links.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"
#include "io/wilson/chroma_parameters.hpp"

namespace granary::io {
namespace {

using namespace wilson;

Displacement displacement_of(Xml const& element) {
  // Old inputs have its two numbers without a group around them.
  auto const group = element.find("Displacement");
  auto const length = group.value_or(element).find("disp_length");
  if (group) group->dismiss();
  if (length ? length->number() == 0 : !group) return {};
  if (group && (*group)["DisplacementType"].one_of({"NONE", "SIMPLE_DISPLACEMENT"}) == 0) return {};
  Xml const numbers = group.value_or(element);
  return {static_cast<int>(numbers["disp_length"].integer(-100'000, 100'000)),
          static_cast<int>(numbers["disp_dir"].integer(0, directions - 1))};
}

void read_gaussian(Xml const& parameters, Smearing& smearing, Findings& findings) {
  if (parameters["wvf_kind"].one_of({"GAUGE_INV_GAUSSIAN", "NONE"}) == 1) return parameters.dismiss();
  smearing.width = parameters["wvf_param"].number();
  smearing.steps = parameters["wvfIntPar"].integer(0, 100'000);
  smearing.unsmeared = static_cast<int>(parameters["no_smear_dir"].integer(0, 100));
  if (smearing.steps == 0 && smearing.width != 0)
    findings.warn(parameters, "<wvfIntPar> is 0, so <wvf_param> is ignored and nothing is smeared");
  // The roughest mode has the eigenvalue -12 of the Laplacian, and this is how it grows.
  auto const steps = static_cast<double>(smearing.steps);
  if (std::pow(std::abs(1 - 3 * smearing.width * smearing.width / steps), steps) > 1000)
    findings.warn(parameters,
                  "this smearing is unstable; it wants a wvfIntPar of at least 1.5 times wvf_param squared");
}

}  // namespace

Coordinates read_coordinates(Xml const& element, Index least) {
  Coordinates values{};
  std::copy_n(element.integers(directions, least, 1 << 30).begin(), directions, values.begin());
  return values;
}

std::array<bool, 4> directions_without(Index number) {
  return {number != 0, number != 1, number != 2, number != 3};
}

Source read_source_place(Xml const& element, Coordinates const& extents) {
  Source source{read_coordinates(element["t_srce"], 0)};
  for (int mu = 0; mu < directions; ++mu)
    if (source.position[mu] >= extents[mu])
      element["t_srce"].fail(fmt::format("is {}, which is outside the {} lattice", fmt::join(source.position, " "),
                                         fmt::join(extents, "x")));
  if (auto const decay = element.find("j_decay")) source.decay = static_cast<int>(decay->integer(0, directions - 1));
  return source;
}

void read_link_smearing(Xml const& element, LinkRecipe& links) {
  for (char const* name : {"link_smear_num", "n_smear"})
    if (auto const steps = element.find(name); steps && steps->number() == 0) return element.dismiss();
  auto const kind = element["LinkSmearingType"].one_of({"NONE", "APE_SMEAR", "STOUT_SMEAR"});
  if (kind == 0) return element.dismiss();
  LinkSmearing smearing{kind == 1 ? LinkSmearing::ape : LinkSmearing::stout, element["link_smear_fact"].number(),
                        element["link_smear_num"].integer(0, 10'000)};
  if (auto const chosen = smearing.kind == LinkSmearing::stout ? element.find("smear_dirs") : std::nullopt) {
    std::copy_n(chosen->truths(directions).begin(), directions, smearing.smeared.begin());
  } else {
    smearing.smeared = directions_without(element["no_smear_dir"].integer(-100, 100));
  }
  // Chroma reads these two in the second version only.
  if (auto const version = element.find("version");
      smearing.kind == LinkSmearing::ape && version && version->text() == "2") {
    smearing.accuracy = element["BlkAccu"].positive();
    smearing.most_sweeps = element["BlkMax"].integer(1, 100'000);
  }
  links.emplace_back(smearing);
}

Smearing read_smearing(Xml const& element, bool shell, LinkRecipe const& links, Findings& findings) {
  Smearing smearing;
  findings.attempt([&] { smearing.displacement = displacement_of(element); });
  if (shell) findings.attempt([&] { read_gaussian(element["SmearingParam"], smearing, findings); });
  // A source is the adjoint of a sink: it is displaced the other way, and by default before it is smeared.
  bool const is_source = lower_case(element.name()) == "source";
  auto const order = element.find(is_source ? "quark_smear_lastP" : "quark_smear_firstP");
  smearing.displacement.first = is_source == (!order || order->truth());
  if (is_source) smearing.displacement.length *= -1;

  auto const link_smearing = element.find("LinkSmearing");
  if (smearing.is_idle()) {
    if (link_smearing) link_smearing->dismiss();  // no link is used
    return smearing;
  }
  smearing.links = links;
  if (link_smearing) findings.attempt([&] { read_link_smearing(*link_smearing, smearing.links); });
  return smearing;
}

}  // namespace granary::io
