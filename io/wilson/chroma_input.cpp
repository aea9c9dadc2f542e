#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <granary/error.hpp>
#include <set>
#include <utility>

#include "io/hdf5/hdf5.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/chroma_parameters.hpp"
#include "io/wilson/field_file.hpp"
#include "io/wilson/named_objects.hpp"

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
    if (is_field_file(path) || hdf5::is_hdf5(path))
      throw InputError(path + ": Chroma's input XML is wanted here. A gauge field is named in its <cfg_file>.");
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_input)
      throw InputError(fmt::format("{}: an input may have up to {} MiB", path, largest_input >> 20));
    input.text = read_text(path);
    Xml const root = Xml::parse(input.text, path);
    if (lower_case(root.name()) != "chroma") root.fail("is the outermost element, but <chroma> is wanted");
    input.extents = read_coordinates(root["Param"]["nrow"], 1);
    try {
      read_gauge_type(root);
      for (Xml const& measurement : root["Param"]["InlineMeasurements"].all("elem")) read_measurement(measurement);
      find_gauge_file(root);
    } catch (InputError const& error) {
      if (refused_) throw InputError(fmt::format("{}. Besides, {}", refusal(), error.what()));
      throw;
    }
    if (refused_) throw InputError(refusal());
    auto const solves = [](ChromaStep const& step) {
      return std::holds_alternative<PropagatorStep>(step.work) || std::holds_alternative<ReadStep>(step.work);
    };
    if (std::none_of(input.steps.begin(), input.steps.end(), solves))
      findings_.warn(root, "there is no PROPAGATOR, so nothing is solved");
    name_what_is_ignored(root);
    input.warnings = findings_.warnings;
  }

  ChromaInput input;

 private:
  /// All that granary does not do, with each kind of thing once.
  [[nodiscard]] std::string refusal() const {
    std::vector<std::string> kinds;
    std::set<std::string> named;
    for (std::string const& reason : unsupported_)
      if (named.insert(reason.substr(std::min(reason.find(": <"), reason.size()))).second) kinds.push_back(reason);
    if (kinds.size() == 1) return kinds.front();
    for (std::size_t k = 0; k < kinds.size(); ++k) kinds[k] = fmt::format("({}) {}", k + 1, kinds[k]);
    return fmt::format("this input asks for {} things that granary does not do. {}", kinds.size(),
                       fmt::join(kinds, ". "));
  }

  /// What has been found unsupported since the last call.
  std::vector<std::string> take_unsupported() {
    unsupported_.insert(unsupported_.end(), findings_.unsupported.begin(), findings_.unsupported.end());
    return std::exchange(findings_.unsupported, {});
  }

  /// From the working folder or, failing that, from the input's.
  [[nodiscard]] std::optional<std::string> existing_file(Xml const& name) const {
    std::error_code absent;
    for (auto const& path :
         {std::filesystem::path(name.text()), std::filesystem::path(path_).parent_path() / name.text()})
      if (std::filesystem::is_regular_file(path, absent)) return path;
    return std::nullopt;
  }

  [[nodiscard]] std::string required_file(Xml const& name) const {
    auto const path = existing_file(name);
    if (!path)
      name.fail(fmt::format("is '{}', but there is no such file in the working folder or beside the input",
                            excerpt(name.text(), 300)));
    return *path;
  }

  void read_gauge_type(Xml const& root) {
    std::size_t kind = 0;
    findings_.attempt([&] {
      kind = root["Cfg"]["cfg_type"].one_of(
          {"UNIT", "WEAK_FIELD", "DISORDERED", "NERSC", "SCIDAC", "SZINQIO", "ILDG", "MILC"});
    });
    refused_ = !take_unsupported().empty();
    reads_gauge_file_ = kind > 2;
    if (kind == 0 || kind > 2) return;
    input.start.kind = kind == 1 ? Start::weak : Start::disordered;
    auto const generator = root.find("RNG");
    if (!generator) return;
    Xml const seed = (*generator)["Seed"];
    auto const digits = seed.all("elem");
    if (digits.size() != 4) seed.fail(fmt::format("has {} <elem>, but 4 are wanted", digits.size()));
    input.start.seed = 0;
    for (int k = 0; k < 4; ++k)
      input.start.seed += static_cast<std::uint64_t>(digits[k].integer(-0x80000000LL, 0xFFFFFFFF)) << 12 * k;
    if (input.start.seed % (std::uint64_t{1} << 47) == 0)
      seed.fail("is 0, from which Chroma's generator draws nothing but zeros");
  }

  void find_gauge_file(Xml const& root) {
    Xml const group = root["Cfg"];
    if (reads_gauge_file_) {
      input.gauge_file = required_file(group["cfg_file"]);
      return;
    }
    for (Xml const& file : group.all("cfg_file"))
      if (existing_file(file))
        findings_.warn(file, fmt::format("{} is not read, since <cfg_type> is {}", excerpt(file.text(), 300),
                                         group["cfg_type"].keyword()));
  }

  void name_what_is_ignored(Xml const& root) {
    std::vector<std::string> ignored;
    for (Xml const& element : root.unread())
      if (!changes_nothing(lower_case(element.name())))
        ignored.push_back(fmt::format("<{}> on line {}", excerpt(element.name()), element.line()));
    if (!ignored.empty())
      findings_.warnings.push_back(
          fmt::format("{}: ignored, as unknown or of no use in that place: {}", path_, short_list(ignored)));
  }

  void read_measurement(Xml const& element) {
    ChromaStep step;
    step.element = element;
    if (auto const file = element.find("xml_file"); file && !file->text().empty()) step.xml_file = file->text();
    std::string const name = element["Name"].keyword();
    bool lacks_an_object = false;
    findings_.attempt([&] {
      try {
        read_step(step, name);
      } catch (UnmadeObject const&) {
        // A refusal names the step that would have made it, which is the cause.
        lacks_an_object = findings_.unsupported.empty();
        throw;
      }
    });
    std::vector<std::string> const reasons = take_unsupported();
    if (lacks_an_object && unsupported_.size() > 1) unsupported_.pop_back();
    if (!reasons.empty()) {
      // Without its sources and propagators a job has nothing left.
      refused_ = refused_ || name == "MAKE_SOURCE" || name == "PROPAGATOR";
      step.work = OmittedStep();
      omit(step, name, fmt::format("{}", fmt::join(reasons, ". ")));
    } else if (!step.quark.name.empty()) {
      objects_.note_quark(step.quark.name, input.steps.size(), step.quark.stage);
    }
    input.steps.push_back(std::move(step));
  }

  void read_step(ChromaStep& step, std::string const& name) {
    if (name == "MAKE_SOURCE") return read_source(step);
    if (name == "PROPAGATOR") return read_propagator(step);
    if (name == "SINK_SMEAR") return read_sink(step);
    if (name == "HADRON_SPECTRUM") return read_spectrum(step);
    if (name == "LINK_SMEAR") return read_link_step(step);
    if (name == "QIO_WRITE_NAMED_OBJECT") return read_write_step(step, false);
    if (name == "QIO_WRITE_ERASE_NAMED_OBJECT") return read_write_step(step, true);
    if (name == "QIO_READ_NAMED_OBJECT") return read_read_step(step);
    Xml const& element = *step.element;
    if (auto const objects = element.find("NamedObject"); objects && has_word(name, "ERASE"))
      for (Xml const& object : objects->all("object_id")) objects_.erase(object.text());
    if (!name.starts_with("ERASE_") && name != "SET_RNG" && name != "LIST_NAMED_OBJECT")
      element["Name"].unsupported(fmt::format("is {}, which granary does not do", excerpt(name)));
    element.dismiss();
    step.work = IdleStep();
  }

  void omit(ChromaStep const& step, std::string const& name, std::string reason) {
    Xml const& element = *step.element;
    element.dismiss();
    bool const fills = has_word(name, "READ") || name == "GAUSSIAN_INIT_NAMED_OBJECT";
    objects_.note_unmade(element, fills);
    // It has no result of its own, so it is missed only if a later step needs its object.
    if (fills) return findings_.warnings.push_back(reason + ". The step is skipped.");
    std::vector<std::string> files;
    if (step.xml_file) files.push_back(excerpt(*step.xml_file, 300));
    for (Xml const& group : element.all("File"))
      for (Xml const& file : group.all("file_name")) files.push_back(excerpt(file.text(), 300));
    reason += files.empty() ? fmt::format(". The result of {} is missing.", excerpt(name))
                            : fmt::format(". So {} is not written.", short_list(files));
    input.omissions.push_back({excerpt(name), reason});
  }

  /// Sets the step's links. A fault there is noted, so that the step's parameters are still looked through.
  Xml objects_of(ChromaStep& step) {
    Xml objects = (*step.element)["NamedObject"];
    findings_.attempt([&] { step.links = objects_.gauge_field(objects); });
    return objects;
  }

  /// Takes over the history of the quark that an object names, and returns the step that made it.
  StepNumber build_on(ChromaStep& step, Xml const& object, Quark::Stage stage, Xml const& made) const {
    StepNumber const maker = objects_.maker_of(object, stage);
    step.quark = input.steps[maker].quark;
    step.quark.name = made.text();
    return maker;
  }

  void read_source(ChromaStep& step) {
    Xml const parameters = (*step.element)["Param"];
    step.quark.name = objects_of(step)["source_id"].text();
    bool const shell = parameters["Source"]["SourceType"].one_of({"POINT_SOURCE", "SHELL_SOURCE"}) == 1;
    Source source = read_source_place(parameters["Source"], input.extents);
    source.smearing = read_smearing(parameters["Source"], shell, step.links, findings_);
    step.quark.note_source(parameters, input.extents);
    step.work = SourceStep{source};
  }

  void read_propagator(ChromaStep& step) {
    Xml const objects = objects_of(step);
    Xml const parameters = (*step.element)["Param"];
    Task task;
    task.name = objects["prop_id"].text();
    task.links = step.links;
    read_action(parameters["FermionAction"], task, findings_);
    findings_.attempt([&] { task.inverter = read_inverter(parameters["InvertParam"], task.action, findings_); });
    if (auto const spin_type = parameters.find("quarkSpinType")) spin_type->one_of({"FULL"});
    if (!findings_.unsupported.empty()) return;
    StepNumber const source = build_on(step, objects["source_id"], Quark::source, objects["prop_id"]);
    auto const* const described = std::get_if<SourceStep>(&input.steps[source].work);
    task.source = described != nullptr ? described->source : step.quark.origin;
    step.quark.note_propagator(parameters);
    step.work = PropagatorStep{source, task};
  }

  void read_sink(ChromaStep& step) {
    Xml const objects = objects_of(step);
    Xml const parameters = (*step.element)["Param"];
    bool const shell = parameters["Sink"]["SinkType"].one_of({"POINT_SINK", "SHELL_SINK"}) == 1;
    Smearing const smearing = read_smearing(parameters["Sink"], shell, step.links, findings_);
    if (!findings_.unsupported.empty()) return;
    step.work = SinkStep{build_on(step, objects["prop_id"], Quark::propagator, objects["smeared_prop_id"]), smearing};
    step.quark.note_sink(parameters);
  }

  void read_link_step(ChromaStep& step) {
    Xml const made = objects_of(step)["linksmear_id"];
    LinkRecipe smeared = step.links;
    Xml const parameters = (*step.element)["Param"];
    read_link_smearing(parameters.find("LinkSmearing").value_or(parameters), smeared);
    if (!findings_.unsupported.empty()) return;
    objects_.note_gauge_field(made.text(), smeared);
    step.work = LinkStep{smeared};
  }

  /// The bytes of a real number in its file.
  static int propagator_precision(Xml const& objects) {
    return objects["object_type"].one_of({"LATTICEPROPAGATOR", "LATTICEPROPAGATORD", "LATTICEPROPAGATORF"}) == 2 ? 4
                                                                                                                 : 8;
  }

  void read_write_step(ChromaStep& step, bool erases) {
    Xml const objects = (*step.element)["NamedObject"];
    Xml const file = (*step.element)["File"];
    int const real_bytes = propagator_precision(objects);
    if (file["file_name"].text().empty()) file["file_name"].fail("is empty, but a path is wanted");
    step.work = WriteStep{objects_.maker_of(objects["object_id"], std::nullopt), file["file_name"].text(), real_bytes};
    if (auto const parts = file.find("file_volfmt");
        parts && parts->one_of({"SINGLEFILE", "MULTIFILE", "PARTFILE"}) > 0)
      findings_.warn(*parts, fmt::format("{} is written as a SINGLEFILE, which QIO reads on any number of ranks",
                                         excerpt(file["file_name"].text(), 300)));
    if (erases) objects_.erase(objects["object_id"].text());
  }

  void read_read_step(ChromaStep& step) {
    Xml const objects = (*step.element)["NamedObject"];
    Xml const name = (*step.element)["File"]["file_name"];
    propagator_precision(objects);  // the file tells its own
    ReadStep read{name.text()};
    for (StepNumber k = 0; k < input.steps.size(); ++k)
      if (auto const* write = std::get_if<WriteStep>(&input.steps[k].work);
          write && same_file(write->path, read.path)) {
        read.writer = k;
        step.quark = input.steps[write->object].quark;
      }
    if (!read.writer) {
      if (objects_.is_unwritten(read.path))
        throw UnmadeObject(name.place() + ": <file_name> is that of a step that granary does not do");
      read.path = required_file(name);
      std::string const record = read_propagator_header(read.path, input.extents).record;
      step.quark = Quark::from_record(Xml::parse(record, read.path + ", record scidac-record-xml"), input.extents);
    }
    step.quark.name = objects["object_id"].text();
    step.work = read;
  }

  void read_spectrum(ChromaStep& step) {
    Xml const parameters = (*step.element)["Param"];
    Xml const pairs = objects_of(step)["sink_pairs"];
    auto const asks = [&](char const* flag) { return parameters.find(flag) && parameters[flag].truth(); };
    SpectrumRequest const request{parameters["MesonP"].truth(), asks("BaryonP"), asks("CurrentP"), asks("time_rev")};
    SpectrumStep spectrum{{},
                          static_cast<int>(parameters["mom2_max"].integer(0, largest_momentum_square)),
                          parameters["avg_equiv_mom"].truth()};
    if (!request.mesons && !request.baryons && !request.currents)
      findings_.warn(parameters["MesonP"],
                     "<MesonP>, <BaryonP> and <CurrentP> are false, so this spectrum has no hadrons");
    for (Xml const& pair : pairs.all("elem")) {
      try {
        spectrum.sink_pairs.emplace_back(sink_pair(pair, request));
      } catch (Unsupported const& error) {
        pair.dismiss();
        spectrum.sink_pairs.emplace_back();
        input.omissions.push_back(
            {"a pair of sinks", std::string(error.what()) + ". This pair's hadrons are missing."});
      }
    }
    if (spectrum.sink_pairs.empty()) pairs.fail("has no <elem>, but at least one pair of sinks is wanted");
    step.work = spectrum;
  }

  SinkPair sink_pair(Xml const& element, SpectrumRequest const& request) {
    SinkPair pair{objects_.maker_of(element["first_id"], Quark::sink),
                  objects_.maker_of(element["second_id"], Quark::sink), request};
    Quark const& one = input.steps[pair.first].quark;
    Quark const& other = input.steps[pair.second].quark;
    int const decay = one.origin.decay;
    if (other.origin.decay != decay || other.origin.position[decay] != one.origin.position[decay])
      element.fail("joins propagators whose sources differ in <j_decay> or lie on different slices");
    if (one.source_shape() != other.source_shape() || one.sink_shape() != other.sink_shape())
      element.fail("joins a point with a shell, but both sources must be of one type, and both sinks");
    if (request.baryons && (one.boundary[decay] < 0) != (other.boundary[decay] < 0))
      element.fail("joins propagators whose boundaries in time differ, which gives baryons no definite sign");
    if (Xml const source = (*one.parameters[Quark::source])["Source"]; !source.find("j_decay"))
      findings_.warn(source, "<Source> has no <j_decay>, so its hadrons are taken along t");
    if (one.origin.position != other.origin.position)
      findings_.warn(element,
                     "the sources of this pair lie at different sites, so its hadrons depend on the gauge. The phases "
                     "of their momenta start from the first.");
    pair.request.currents = request.currents && one.sink_shape() == "Point";
    pair.request.antiperiodic = one.boundary[decay] < 0;
    pair.request.time_reversal = request.baryons && request.time_reversal && one.boundary[decay] != 0;
    if (request.baryons && request.time_reversal && !pair.request.time_reversal)
      findings_.warn(element,
                     "as in Chroma, <time_rev> is ignored, since the action has no <boundary> of 1 or -1 in time");
    return pair;
  }

  std::string path_;
  NamedObjects objects_;
  Findings findings_;
  std::vector<std::string> unsupported_;  ///< in all steps so far
  bool refused_ = false;
  bool reads_gauge_file_ = false;
};

}  // namespace

bool is_lattice_input(std::string const& path) {
  if (!std::filesystem::is_regular_file(path) || hdf5::is_hdf5(path)) return false;
  if (is_field_file(path)) return true;
  pugi::xml_document document;
  return std::filesystem::file_size(path) <= largest_input && document.load_file(path.c_str()) &&
         document.child("chroma").child("Param");
}

ChromaInput read_chroma_input(std::string const& path) {
  return std::move(Reader(path).input);
}

}  // namespace granary::io
