#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <granary/error.hpp>
#include <map>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/chroma_parameters.hpp"
#include "io/wilson/gauge_file.hpp"

namespace granary::io {
namespace {

using namespace wilson;

constexpr std::uintmax_t largest_input = 64 << 20;
constexpr Index largest_momentum_square = 100;

/// Elements that granary need not read, since they change none of its results. In lower case.
bool changes_nothing(std::string const& name) {
  static std::set<std::string> const names{"annotation",
                                           "version",
                                           "frequency",
                                           "rng",
                                           "cfg_file",
                                           "parallel_io",
                                           "obsvp",
                                           "numretries",
                                           "j_decay",
                                           "t_source",
                                           "disp_dir",
                                           "quark_smear_lastp",
                                           "quark_smear_firstp",
                                           "time_rev",
                                           "asymmetriclinop",
                                           "autotunedslash",
                                           "axialgaugefix",
                                           "cudareconstruct",
                                           "cudasloppyreconstruct",
                                           "pipeline",
                                           "rsdtolerancefactor",
                                           "silentfail",
                                           "verbose"};
  return names.contains(name);
}

bool has_word(std::string const& keyword, std::string const& word) {
  return ('_' + keyword + '_').find('_' + word + '_') != std::string::npos;
}

/// The first few, and how many more there are.
std::string short_list(std::vector<std::string> items) {
  constexpr std::size_t most = 8;
  if (items.size() > most + 1) {
    items[most] = fmt::format("and {} more", items.size() - most);
    items.resize(most + 1);
  }
  return fmt::format("{}", fmt::join(items, ", "));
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
    input.extents = read_coordinates(root["Param"]["nrow"], 1);
    read_gauge(root);
    for (Xml const& measurement : root["Param"]["InlineMeasurements"].all("elem")) read_measurement(measurement);
    auto const solves = [](ChromaStep const& step) { return std::holds_alternative<PropagatorStep>(step.work); };
    if (std::none_of(input.steps.begin(), input.steps.end(), solves))
      warn(root, "there is no PROPAGATOR, so nothing is solved");
    name_what_is_ignored(root);
  }

  ChromaInput input;

 private:
  void warn(Xml const& element, std::string const& what) { input.warnings.push_back(element.place() + ": " + what); }

  void read_gauge(Xml const& root) {
    Xml const type = root["Cfg"]["cfg_type"];
    auto const kind = type.one_of({"UNIT", "WEAK_FIELD", "DISORDERED", "NERSC", "SCIDAC", "SZINQIO", "ILDG"});
    std::error_code absent;
    if (kind > 2) {
      Xml const file = root["Cfg"]["cfg_file"];
      input.gauge_file = file.text();
      auto const beside = std::filesystem::path(path_).parent_path() / file.text();
      if (!std::filesystem::exists(file.text(), absent)) input.gauge_file = beside;
      if (!std::filesystem::is_regular_file(*input.gauge_file, absent))
        file.fail(fmt::format("is '{}', but there is no such file in the working folder or beside the input",
                              excerpt(file.text(), 300)));
      return;
    }
    for (Xml const& file : root["Cfg"].all("cfg_file"))
      if (std::filesystem::is_regular_file(file.text(), absent) ||
          std::filesystem::is_regular_file(std::filesystem::path(path_).parent_path() / file.text(), absent))
        warn(file, fmt::format("{} is not read, since <cfg_type> is {}", excerpt(file.text(), 300), type.keyword()));
    input.start.roughness = std::array{Start::unit, Start::weak, Start::disordered}[kind];
    if (kind == 0) return;
    warn(type,
         type.keyword() + " is drawn with another generator than Chroma's, so the results will differ from Chroma's");
    if (auto const generator = root.find("RNG"))
      for (Xml const& part : (*generator)["Seed"].all("elem"))
        input.start.seed =
            input.start.seed * 4099 + static_cast<std::uint32_t>(part.integer(-0x80000000LL, 0xFFFFFFFF));
  }

  void name_what_is_ignored(Xml const& root) {
    std::vector<std::string> ignored;
    for (Xml const& element : root.unread())
      if (!changes_nothing(lower_case(element.name())))
        ignored.push_back(fmt::format("<{}> on line {}", excerpt(element.name()), element.line()));
    if (!ignored.empty())
      input.warnings.push_back(
          fmt::format("{}: ignored, as unknown or of no use in that place: {}", path_, short_list(ignored)));
  }

  void read_measurement(Xml const& element) {
    ChromaStep step{OmittedStep(), element};
    if (auto const file = element.find("xml_file"); file && !file->text().empty()) step.xml_file = file->text();
    std::string const name = element["Name"].keyword();
    // Without its sources and propagators a job has nothing left, so what granary cannot do of those is refused.
    if (name == "MAKE_SOURCE") {
      step.work = source_step(element);
    } else if (name == "PROPAGATOR") {
      step.work = propagator_step(element);
    } else {
      try {
        read_other_step(step, name);
      } catch (Unsupported const& error) {
        omit(step, name, error.what());
      }
    }
    input.steps.push_back(std::move(step));
  }

  void read_other_step(ChromaStep& step, std::string const& name) {
    Xml const& element = *step.element;
    if (name == "SINK_SMEAR") {
      step.work = sink_step(element);
      return;
    }
    if (name == "HADRON_SPECTRUM") {
      step.work = spectrum_step(element);
      return;
    }
    bool const erases = has_word(name, "ERASE");
    bool const fills = has_word(name, "READ") || name == "GAUSSIAN_INIT_NAMED_OBJECT";
    if (auto const objects = element.find("NamedObject"); objects && (erases || fills))
      for (Xml const& object : objects->all("object_id")) forget(object);
    bool const idle = name.starts_with("ERASE_") || name == "SET_RNG" || name == "LIST_NAMED_OBJECT";
    if (!idle && !fills) element["Name"].unsupported(fmt::format("is {}, which granary does not do", excerpt(name)));
    if (fills) {
      warn(element["Name"], fmt::format("granary does not do {}, and skips it", excerpt(name)));
      note_unmade_objects(element);
    }
    element.dismiss();
    step.work = IdleStep();
  }

  void omit(ChromaStep const& step, std::string const& name, std::string reason) {
    Xml const& element = *step.element;
    element.dismiss();
    note_unmade_objects(element);
    std::vector<std::string> files;
    if (step.xml_file) files.push_back(excerpt(*step.xml_file, 300));
    for (Xml const& group : element.all("File"))
      for (Xml const& file : group.all("file_name")) files.push_back(excerpt(file.text(), 300));
    reason += files.empty() ? fmt::format(". The result of {} is missing.", excerpt(name))
                            : fmt::format(". So {} is not written.", short_list(files));
    if (name.starts_with("QIO_WRITE")) reason += " --propagator writes propagators to HDF5.";
    input.omissions.push_back({excerpt(name), reason});
  }

  /// Any name in a step that is skipped may be one that it would have made.
  void note_unmade_objects(Xml const& element) {
    for (Xml const& objects : element.all("NamedObject"))
      for (Xml const& object : objects.children()) unmade_.insert(object.text());
  }

  void forget(Xml const& object) {
    objects_.erase(object.text());
    if (lower_case(object.text()) == "default_gauge_field") gauge_is_gone_ = true;
  }

  /// Its <NamedObject>, if it works on the gauge field that granary has.
  [[nodiscard]] Xml objects_of(Xml const& element) const {
    Xml objects = element["NamedObject"];
    if (auto const gauge = objects.find("gauge_id"); gauge && lower_case(gauge->text()) != "default_gauge_field")
      gauge->unsupported(fmt::format("is '{}', but granary has only default_gauge_field", excerpt(gauge->text())));
    if (gauge_is_gone_) objects.unsupported("needs default_gauge_field, which was erased or replaced before it");
    return objects;
  }

  /// The step that made the object, which must be of the kind that `maker` names.
  template <class Work>
  [[nodiscard]] StepNumber maker_of(Xml const& object, char const* maker) const {
    auto const found = objects_.find(object.text());
    if (found != objects_.end() && std::holds_alternative<Work>(input.steps[found->second].work)) return found->second;
    std::string const what = fmt::format("is '{}', which no {} before it makes", excerpt(object.text()), maker);
    if (found == objects_.end() && unmade_.contains(object.text())) object.unsupported(what + " in granary");
    object.fail(what);
  }

  void note_made(Xml const& object) { objects_[object.text()] = input.steps.size(); }

  SourceStep source_step(Xml const& element) {
    note_made(objects_of(element)["source_id"]);
    return read_source(element["Param"]["Source"], input.extents, input.warnings);
  }

  PropagatorStep propagator_step(Xml const& element) {
    Xml const objects = objects_of(element);
    Xml const parameters = element["Param"];
    Action const action = read_action(parameters["FermionAction"]);
    if (auto const spin_type = parameters.find("quarkSpinType")) spin_type->one_of({"FULL"});
    StepNumber const source = maker_of<SourceStep>(objects["source_id"], "MAKE_SOURCE");
    note_made(objects["prop_id"]);
    return {source,
            {objects["prop_id"].text(), input.work<SourceStep>(source).source, action,
             read_inverter(parameters["InvertParam"], action, input.warnings)}};
  }

  SinkStep sink_step(Xml const& element) {
    Xml const made = element["NamedObject"]["smeared_prop_id"];
    try {
      StepNumber const propagator = maker_of<PropagatorStep>(objects_of(element)["prop_id"], "PROPAGATOR");
      SinkStep sink = read_sink(element["Param"]["Sink"], input.warnings);
      sink.propagator = propagator;
      sink.name = made.text();
      note_made(made);
      return sink;
    } catch (Unsupported const&) {
      objects_.erase(made.text());  // so that no older one of that name stands in for it
      throw;
    }
  }

  SpectrumStep spectrum_step(Xml const& element) {
    Xml const parameters = element["Param"];
    Xml const pairs = objects_of(element)["sink_pairs"];
    SpectrumStep spectrum{{},
                          parameters["MesonP"].truth(),
                          static_cast<int>(parameters["mom2_max"].integer(0, largest_momentum_square)),
                          parameters["avg_equiv_mom"].truth()};
    for (auto const& [flag, what] : {std::pair{"BaryonP", "baryons"}, {"CurrentP", "currents"}})
      if (auto const asked = parameters.find(flag); asked && asked->truth())
        input.omissions.push_back(
            {what, fmt::format("{}: <{}> asks for {}, which granary does not do. They are missing from the spectrum.",
                               asked->place(), flag, what)});
    if (!spectrum.mesons) warn(parameters["MesonP"], "<MesonP> is false, so this spectrum has no hadrons");
    for (Xml const& pair : pairs.all("elem")) {
      try {
        spectrum.sink_pairs.emplace_back(sink_pair(pair));
      } catch (Unsupported const& error) {
        pair.dismiss();
        spectrum.sink_pairs.emplace_back();
        input.omissions.push_back(
            {"a pair of sinks", std::string(error.what()) + ". This pair's hadrons are missing."});
      }
    }
    if (spectrum.sink_pairs.empty()) pairs.fail("has no <elem>, but at least one pair of sinks is wanted");
    return spectrum;
  }

  std::array<StepNumber, 2> sink_pair(Xml const& pair) {
    StepNumber const first = maker_of<SinkStep>(pair["first_id"], "SINK_SMEAR");
    StepNumber const second = maker_of<SinkStep>(pair["second_id"], "SINK_SMEAR");
    SourceStep const& one = input.source_of(first);
    SourceStep const& other = input.source_of(second);
    int const decay = one.source.decay;
    if (other.source.decay != decay || other.source.position[decay] != one.source.position[decay])
      pair.fail("joins propagators whose sources differ in <j_decay> or lie on different slices");
    if (one.shell != other.shell || input.work<SinkStep>(first).shell != input.work<SinkStep>(second).shell)
      pair.fail("joins a point with a shell, but both sources must be of one type, and both sinks");
    if (Xml const source = (*input.steps[input.propagator_of(first).source].element)["Param"]["Source"];
        !source.find("j_decay"))
      warn(source, "<Source> has no <j_decay>, so its mesons are taken along t");
    if (one.source.position != other.source.position)
      warn(pair,
           "the sources of this pair lie at different sites, so its mesons depend on the gauge. The phases of "
           "their momenta start from the first.");
    return {first, second};
  }

  std::string path_;
  std::map<std::string, StepNumber> objects_;  ///< the step that last made each named object
  std::set<std::string> unmade_;
  bool gauge_is_gone_ = false;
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
