#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <granary/error.hpp>
#include <set>
#include <utility>

#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/chroma_parameters.hpp"
#include "io/wilson/chroma_steps.hpp"
#include "io/wilson/field_file.hpp"

namespace granary::io {
namespace {

using namespace wilson;

constexpr std::uintmax_t largest_input = 64 << 20;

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
      if (refused_) throw InputError(fmt::format("{}. Besides, {}", all_unsupported(), error.what()));
      throw;
    }
    if (refused_) throw InputError(all_unsupported());
    auto const solves = [](ChromaStep const& step) {
      return std::holds_alternative<PropagatorStep>(step.work) || std::holds_alternative<ReadStep>(step.work);
    };
    if (std::none_of(input.steps.begin(), input.steps.end(), solves))
      findings_.warn(root, "there is no PROPAGATOR, so nothing is solved");
    name_what_is_ignored(root);
    if (!input.omissions.empty())
      findings_.warnings.push_back(all_unsupported() +
                                   ". So this run will end as a failure, but it does and writes the rest.");
    input.warnings = findings_.warnings;
  }

  ChromaInput input;

 private:
  /// All that granary does not do, with each kind of thing once.
  [[nodiscard]] std::string all_unsupported() const {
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
      input.gauge_file = required_file(path_, group["cfg_file"]);
      return;
    }
    for (Xml const& file : group.all("cfg_file"))
      if (existing_file(path_, file))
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
        StepReader(input, objects_, findings_, path_).read(step, name);
      } catch (UnmadeObject const&) {
        // A refusal names the step that would have made it, which is the cause.
        lacks_an_object = findings_.unsupported.empty();
        throw;
      } catch (Unsupported const&) {
        throw;
      } catch (InputError const&) {
        // What granary does not do may have other parameters than it expects.
        if (findings_.unsupported.empty()) throw;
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
    input.omissions.push_back(reason);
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
