#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <granary/error.hpp>
#include <map>

#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/gauge_file.hpp"
#include "io/wilson/xml.hpp"

namespace granary::io {
namespace {

using namespace wilson;

constexpr std::uintmax_t largest_input = 64 << 20;
constexpr Index most_iterations = 1'000'000'000;

Coordinates coordinates(Xml const& element, Index least) {
  Coordinates values{};
  std::copy_n(element.integers(directions, least, 1 << 30).begin(), directions, values.begin());
  return values;
}

double fraction(Xml const& element) {
  if (!(element.positive() < 1))
    element.fail(fmt::format("is {}, but a number below 1 is wanted", excerpt(element.text())));
  return element.number();
}

/// Refuses a step in the making of a source, unless it is absent, of the type NONE, or has a `length` of 0.
void require_idle(Xml const& source, std::string const& step, std::vector<std::string> const& lengths) {
  auto const element = source.find(step);
  if (!element) return;
  for (auto const& length : lengths)
    if (element->find(length) && (*element)[length].number() == 0) return;
  (*element)[step + "Type"].one_of({"NONE"});
}

Source source_of(Xml const& element, Coordinates const& extents) {
  bool const smeared = element["SourceType"].one_of({"POINT_SOURCE", "SHELL_SOURCE"}) == 1;
  Source source{coordinates(element["t_srce"], 0)};
  for (int mu = 0; mu < directions; ++mu)
    if (source.position[mu] >= extents[mu])
      element["t_srce"].fail(fmt::format("is {}, which is outside the {} lattice", fmt::join(source.position, " "),
                                         fmt::join(extents, "x")));
  require_idle(element, "Displacement", {"disp_length"});
  if (auto const length = element.find("disp_length"); length && length->number() != 0)
    length->fail("asks for a displaced source, which granary does not do");
  if (!smeared) return source;
  Xml const smearing = element["SmearingParam"];
  if (smearing["wvf_kind"].one_of({"GAUGE_INV_GAUSSIAN", "NONE"}) == 1) return source;
  require_idle(element, "LinkSmearing", {"link_smear_num", "n_smear"});
  source.width = smearing["wvf_param"].number();
  source.steps = smearing["wvfIntPar"].integer(0, 100'000);
  source.unsmeared = static_cast<int>(smearing["no_smear_dir"].integer(0, 100));
  return source;
}

/// From a FermionAction or from QUDA's WilsonParams.
Action mass_and_anisotropy(Xml const& element) {
  auto const mass = element.find("Mass");
  auto const kappa = element.find("Kappa");
  if (mass.has_value() == kappa.has_value())
    element.fail(fmt::format("has {}, but exactly one is wanted",
                             mass ? "both <Mass> and <Kappa>" : "neither <Mass> nor <Kappa>"));
  Action action{mass ? mass->number() : 1 / (2 * kappa->positive()) - 4};
  if (auto const aniso = element.find("AnisoParam"); aniso && (*aniso)["anisoP"].truth()) {
    action.time = static_cast<int>((*aniso)["t_dir"].integer(0, 3));
    action.anisotropy = (aniso->find("nu") ? (*aniso)["nu"].positive() : 1) / (*aniso)["xi_0"].positive();
  }
  return action;
}

Action action_of(Xml const& element) {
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

class Reader {
 public:
  explicit Reader(std::string const& path) : path_(path) {
    require_readable(path);
    if (is_gauge_file(path) || hdf5::is_hdf5(path))
      throw InputError(path + ": Chroma's input XML is wanted here. A gauge field is named in its <cfg_file>.");
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_input)
      throw InputError(fmt::format("{}: an input may have up to {} MiB", path, largest_input >> 20));
    input.text = read_text(path);
    Xml const root = Xml::parse(input.text, path);
    if (lower_case(root.name()) != "chroma") root.fail("is the outermost element, but <chroma> is wanted");
    input.extents = coordinates(root["Param"]["nrow"], 1);
    read_gauge(root);
    for (Xml const& measurement : root["Param"]["InlineMeasurements"].all("elem")) read_measurement(measurement);
    if (input.tasks.empty()) warn(root, "there is no PROPAGATOR, so nothing is solved");
  }

  ChromaInput input;

 private:
  void warn(Xml const& element, std::string const& what) { input.warnings.push_back(element.place() + ": " + what); }

  void read_gauge(Xml const& root) {
    Xml const type = root["Cfg"]["cfg_type"];
    auto const kind = type.one_of({"UNIT", "WEAK_FIELD", "DISORDERED", "NERSC", "SCIDAC", "SZINQIO", "ILDG"});
    if (kind > 2) {
      Xml const file = root["Cfg"]["cfg_file"];
      std::error_code absent;
      input.gauge_file = file.text();
      auto const beside = std::filesystem::path(path_).parent_path() / file.text();
      if (!std::filesystem::exists(file.text(), absent)) input.gauge_file = beside;
      if (!std::filesystem::is_regular_file(*input.gauge_file, absent))
        file.fail(fmt::format("is '{}', but there is no such file in the working folder or beside the input",
                              excerpt(file.text(), 300)));
      return;
    }
    input.start.roughness = std::array{Start::unit, Start::weak, Start::disordered}[kind];
    if (kind == 0) return;
    warn(type,
         type.keyword() + " is drawn with another generator than Chroma's, so the results will differ from Chroma's");
    if (auto const generator = root.find("RNG"))
      for (Xml const& part : (*generator)["Seed"].all("elem"))
        input.start.seed =
            input.start.seed * 4099 + static_cast<std::uint32_t>(part.integer(-0x80000000LL, 0xFFFFFFFF));
  }

  void read_measurement(Xml const& element) {
    Xml const name = element["Name"];
    bool const makes_source = name.keyword() == "MAKE_SOURCE";
    if (!makes_source && name.keyword() != "PROPAGATOR")
      return warn(
          name,
          fmt::format("granary does not do {}, and skips it{}", excerpt(name.text()),
                      name.keyword() == "QIO_WRITE_NAMED_OBJECT" ? "; --propagator writes propagators to HDF5" : ""));
    Xml const objects = element["NamedObject"];
    if (auto const gauge = objects.find("gauge_id"); gauge && lower_case(gauge->text()) != "default_gauge_field")
      gauge->fail(fmt::format("is '{}', but granary has only default_gauge_field", excerpt(gauge->text())));
    Xml const source = objects["source_id"];
    Xml const parameters = element["Param"];
    if (makes_source) {
      Source const& made = sources_[source.text()] = source_of(parameters["Source"], input.extents);
      // The roughest mode has the eigenvalue -12 of the Laplacian, and this is how it grows.
      auto const steps = static_cast<double>(made.steps);
      if (std::pow(std::abs(1 - 3 * made.width * made.width / steps), steps) > 1000)
        warn(parameters, "this smearing is unstable; it wants a wvfIntPar of at least 1.5 times wvf_param squared");
      return;
    }
    Action const action = action_of(parameters["FermionAction"]);
    if (auto const spins = parameters.find("quarkSpinType")) spins->one_of({"FULL"});
    if (!sources_.contains(source.text()))
      source.fail(fmt::format("is '{}', which no MAKE_SOURCE before it makes", excerpt(source.text())));
    input.tasks.push_back(
        {objects["prop_id"].text(), sources_[source.text()], action, inverter_of(parameters["InvertParam"], action)});
  }

  Inverter inverter_of(Xml const& element, Action const& action) {
    auto const kind = element["invType"].one_of({"BICGSTAB_INVERTER", "CG_INVERTER", "QUDA_WILSON_INVERTER"});
    if (kind == 2) return quda_inverter(element, action);
    std::string const suffix = kind == 0 ? "BiCGStab" : "CG";
    return {kind == 0 ? Method::bicgstab : Method::cg, fraction(element["Rsd" + suffix]),
            element["Max" + suffix].integer(1, most_iterations)};
  }

  Inverter quda_inverter(Xml const& element, Action const& action) {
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
      if (std::abs(theirs.mass - action.mass) + std::abs(theirs.anisotropy - action.anisotropy) > 1e-6)
        warn(*repeated, "<WilsonParams> disagrees with <FermionAction>, whose values are used");
    }
    if (auto const sign = element.find("AntiPeriodicT"); sign && sign->truth() != (action.boundary[3] == -1))
      warn(*sign, "<AntiPeriodicT> disagrees with <boundary>, which is used");
    return inverter;
  }

  std::string path_;
  std::map<std::string, Source> sources_;
};

}  // namespace

bool is_lattice_input(std::string const& path) {
  if (!std::filesystem::is_regular_file(path) || hdf5::is_hdf5(path)) return false;
  if (is_gauge_file(path)) return true;
  pugi::xml_document document;
  return std::filesystem::file_size(path) <= largest_input && document.load_file(path.c_str()) &&
         document.child("chroma").child("Param");
}

ChromaInput read_chroma_input(std::string const& path) {
  return std::move(Reader(path).input);
}

}  // namespace granary::io
