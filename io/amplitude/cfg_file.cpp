#include "io/amplitude/cfg_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/amplitude/cfg_model.hpp"
#include "io/amplitude/cfg_syntax.hpp"
#include "io/amplitude/event_file.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

using amplitude::Role;

std::string text_of(std::vector<Line> const& lines, std::string name) {
  std::replace(name.begin(), name.end(), ' ', '_');  // a file's name may be several words, but not a fit's
  std::string text = "fit " + name + '\n';
  if (std::any_of(lines.begin(), lines.end(), [](Line const& line) { return line.keyword == "formula"; }))
    text += "keyword formula 1 20000\n";  // for AmpTools, which reads this text from a .fit file
  for (auto const& [file, place, keyword, words, looks_beside_first] : lines) {
    if (keyword == "fit" || (keyword == "keyword" && words[0] == "formula")) continue;
    bool const names_amplitude =
        keyword == "amplitude" || keyword == "initialize" || keyword == "permute" || keyword == "scale";
    std::size_t const joined = keyword == "constrain" ? words.size() : names_amplitude ? 3 : 0;
    text += keyword == "neg2lnlikcontrib" ? "neg2LnLikContrib" : keyword;
    for (std::size_t i = 0; i < words.size(); ++i) text += (i < joined && i % 3 != 0 ? "::" : " ") + words[i];
    text += '\n';
  }
  return text;
}

/// The lines that name a reaction's files.
struct Files {
  Line const* declaration = nullptr;
  std::array<Line const*, 4> samples = {};
  Line const* integrals = nullptr;

  [[nodiscard]] bool reads_integrals() const { return integrals != nullptr && integrals->words.size() == 3; }
};

std::vector<Files> files_of(std::vector<Line> const& lines, ModelReader const& reader, std::size_t reactions) {
  std::vector<Files> files(reactions);
  for (auto const& line : lines) {
    auto const role = std::find(sample_keywords.begin(), sample_keywords.end(), line.keyword);
    if (line.keyword == "reaction") files[reader.reaction(line)].declaration = &line;
    if (role == sample_keywords.end() && line.keyword != "normintfile") continue;
    Files& own = files[reader.reaction(line)];
    Line const*& slot = role == sample_keywords.end() ? own.integrals : own.samples[role - sample_keywords.begin()];
    if (slot != nullptr && slot->words != line.words)
      line.fail(fmt::format("a reaction takes one `{}` line, and there is another at {}", line.keyword, slot->place));
    slot = &line;
    if (slot == own.integrals && own.reads_integrals() && lower_case(line.words[2]) != "input") line.refuse(2, "input");
  }
  return files;
}

void open_events(Files const& files, amplitude::Reaction& reaction, EventFiles& events, Config& config) {
  auto& sources = config.sources.emplace_back();
  for (int role = 0; role < 4; ++role) {
    Line const* const line = files.samples[role];
    if (role >= Role::accepted && files.reads_integrals()) {
      // Unread, but no output may replace it.
      if (auto const path = line != nullptr && line->words.size() > 2 ? line->locate(line->words[2]) : std::nullopt)
        config.inputs.push_back(*path);
    } else if (line != nullptr) {
      sources[role] = events.open(*line, static_cast<int>(reaction.particles.size()));
    } else if (role != Role::background) {
      files.declaration->fail(fmt::format("reaction {} has no `{}` line", reaction.name, sample_keywords[role]));
    }
  }
  reaction.has_beam =
      lower_case(reaction.particles.front()) == "beam" || DataReader(*files.samples[Role::data]).has_beam();
}

/// A loop over reactions often gives them all one file. AmpTools writes it for each in turn.
void add_integral_file(Line const& line, Config& config) {
  auto const& path = line.words[1];
  auto& paths = config.integral_files;
  if (auto const earlier = std::find(paths.begin(), paths.end(), path); earlier != paths.end()) {
    earlier->clear();
    auto const warning =
        fmt::format("{}: several reactions name {} for their integrals, so it gets only those of the last", line.place,
                    excerpt(path, 200));
    if (std::count(config.warnings.begin(), config.warnings.end(), warning) == 0) config.warnings.push_back(warning);
  }
  paths.push_back(path);
}

void open_integrals(Files const& files, amplitude::Reaction& reaction, Config& config) {
  if (files.integrals != nullptr && !files.reads_integrals()) return add_integral_file(*files.integrals, config);
  config.integral_files.emplace_back();
  if (files.integrals == nullptr) return;
  auto const path = files.integrals->locate(files.integrals->words[1]);
  if (!path) files.integrals->fail("there is no file " + excerpt(files.integrals->words[1], 200));
  reaction.integrals = read_integrals(*path, reaction);
  config.inputs.push_back(*path);
  config.data_files.push_back(*path);
}

/// Once for each keyword or name.
void warn_of_ignored_lines(std::vector<Line> const& lines, ModelReader const& reader, Config& config) {
  std::set<std::string> said;
  for (auto const& line : lines) {
    std::string why;
    if (line.keyword == "gpudevice") {
      why = "gpudevice is ignored; every reaction runs on the device of --kokkos-device-id";
    } else if (line.keyword == "fit" && line.words[0] != config.name) {
      why = fmt::format("`fit {}` is ignored; the last such line names the results", excerpt(line.words[0]));
    } else if (line.keyword == "parameter" && reader.floats_unused(line)) {
      why = fmt::format("no amplitude, scale or penalty uses [{}], so that parameter is not fitted",
                        excerpt(line.words[0]));
    } else if (line.keyword == "amplitude" && line.words[3] == "Vec_ps_refl" && line.words.back() == "rad") {
      why =
          "Vec_ps_refl's `rad` has no effect, as in the halld_sim that took it, so the vector decays as to two "
          "pseudoscalars. For omega -> gamma pi0, write `omegagpi0 1` and `omegagpi0 -1` in separate sums";
    } else if (line.keyword == "parSDME") {
      if (!config.density_matrix)
        why = "the parSDME lines are ignored; there must be nine, which name the parameters of TwoPiAngles in turn";
    } else if (line.keyword != "parRange" && line.keyword != "parScan" && !is_keyword(line.keyword)) {
      why = fmt::format(
          "`{}` lines are ignored; of the keywords that a cfg adds, only parRange, parScan and parSDME have an effect",
          excerpt(line.keyword));
    }
    if (!why.empty() && said.insert(why).second) config.warnings.push_back(fmt::format("{}: {}", line.place, why));
  }
}

}  // namespace

Config read_cfg(std::string const& path, CfgOptions const& options) {
  auto [lines, inputs, warnings] = read_cfg_lines(path, options.looks_beside_first);
  check_syntax(lines);
  Config config{
      .name = std::filesystem::path(path).stem(), .inputs = std::move(inputs), .warnings = std::move(warnings)};
  EventFiles events(config, options);
  ModelReader const reader(lines, events);
  config.model = reader.model();
  if (config.model.reactions.empty()) throw InputError(path + ": there is no `reaction` line");
  for (auto const& line : lines) {
    if (line.keyword == "fit") config.name = line.words[0];
    if (line.keyword == "parRange") reader.add_range(line, config.ranges);
    if (line.keyword == "parScan" && !line.words.empty() && line.words[0] == options.scanned && !config.scan)
      config.scan = reader.scan(line);
  }
  if (options.scanned && !config.scan)
    throw InputError(
        fmt::format("{0}: a scan of {1} needs the lines `keyword parScan 4 4` and `parScan {1} FIRST LAST STEP`", path,
                    excerpt(*options.scanned)));
  config.density_matrix = reader.density_matrix(lines);
  warn_of_ignored_lines(lines, reader, config);
  config.text = text_of(lines, config.name);

  auto const files = files_of(lines, reader, config.model.reactions.size());
  for (std::size_t r = 0; r < files.size(); ++r)
    if (auto const& reaction = config.model.reactions[r]; reaction.amplitudes.empty())
      files[r].declaration->fail(fmt::format("reaction {} has no amplitude", reaction.name));
  for (std::size_t r = 0; r < files.size(); ++r) open_integrals(files[r], config.model.reactions[r], config);
  amplitude::require_valid(config.model);  // a fault in the model is told before one in the events
  std::vector<Line const*> samples;
  for (auto const& own : files)
    std::copy_if(own.samples.begin(), own.samples.begin() + (own.reads_integrals() ? Role::accepted : 4),
                 std::back_inserter(samples), [](Line const* line) { return line != nullptr; });
  events.convert_for(samples);
  for (std::size_t r = 0; r < files.size(); ++r) open_events(files[r], config.model.reactions[r], events, config);
  return config;
}

}  // namespace granary::io::amptools
