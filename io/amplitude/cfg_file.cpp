#include "io/amplitude/cfg_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "io/amplitude/cfg_model.hpp"
#include "io/amplitude/event_file.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

using amplitude::Role;

constexpr Index any = std::numeric_limits<Index>::max();
/// In the order of the roles.
constexpr std::array sample_keywords{"data", "bkgnd", "accmc", "genmc"};

struct Counts {
  Index least, most;
};

std::map<std::string, Counts> const keywords{
    {"accmc", {2, any}},    {"amplitude", {4, any}}, {"bkgnd", {2, any}},     {"constrain", {6, any}},
    {"data", {2, any}},     {"fit", {1, 1}},         {"genmc", {2, any}},     {"gpudevice", {2, 2}},
    {"initialize", {6, 8}}, {"keyword", {3, 3}},     {"normintfile", {2, 3}}, {"parameter", {2, 5}},
    {"permute", {5, any}},  {"reaction", {3, any}},  {"scale", {4, 4}},       {"sum", {2, any}}};

[[noreturn]] void refuse_keyword(Line const& line) {
  auto const word = lower_case(line.keyword);
  if (word == "datafile" || word == "genmcfile" || word == "accmcfile")
    line.fail(fmt::format("`{}` is no longer part of the language; write `{} REACTION READER FILE`", word,
                          word.substr(0, word.size() - 4)));
  if (word.starts_with("pdf")) line.fail("the pdf keywords are not supported, as in AmpTools");
  if (word == "neg2lnlikcontrib")
    line.fail(
        "there are no classes for neg2LnLikContrib; `parameter NAME x gaussian MEAN SIGMA` constrains a parameter");
  std::vector<std::string> known{"define", "include", "loop"};
  for (auto const& entry : keywords) known.push_back(entry.first);
  std::sort(known.begin(), known.end());
  line.fail(fmt::format("'{}' is not a keyword. Those are {}, and any that a `keyword` line above allows.",
                        excerpt(line.keyword), fmt::join(known, ", ")));
}

/// Also puts the keywords of the language into lower case.
void check_syntax(std::vector<Line>& lines) {
  std::map<std::string, Counts> allowed;
  for (auto& line : lines) {
    auto found = allowed.find(line.keyword);
    if (found == allowed.end() && !keywords.contains(lower_case(line.keyword))) refuse_keyword(line);
    if (found == allowed.end()) line.keyword = lower_case(line.keyword);
    Counts const counts = found != allowed.end() ? found->second : keywords.at(line.keyword);
    line.require_words(counts.least, counts.most);
    if (line.keyword != "keyword") continue;
    if (keywords.contains(line.words[0])) line.refuse(0, "a new keyword");
    auto const count = [&](std::size_t word) {
      auto const value = parse_integer(line.words[word]);
      if (!(value >= 0)) line.refuse(word, "a number of arguments");
      return *value;
    };
    allowed[line.words[0]] = {count(1), count(2)};
  }
}

std::string text_of(std::vector<Line> const& lines, std::string name) {
  std::replace(name.begin(), name.end(), ' ', '_');  // a file's name may be several words, but not a fit's
  std::string text = "fit " + name + '\n';
  for (auto const& [file, place, keyword, words] : lines) {
    if (keyword == "fit") continue;
    bool const names_amplitude =
        keyword == "amplitude" || keyword == "initialize" || keyword == "permute" || keyword == "scale";
    std::size_t const joined = keyword == "constrain" ? words.size() : names_amplitude ? 3 : 0;
    text += keyword;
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
      lower_case(reaction.particles.front()) == "beam" || files.samples[Role::data]->words[1] == root_reader;
}

void open_integrals(Files const& files, amplitude::Reaction& reaction, Config& config) {
  config.integral_files.push_back(files.integrals == nullptr || files.reads_integrals() ? ""
                                                                                        : files.integrals->words[1]);
  if (!files.reads_integrals()) return;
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
      why = fmt::format("no amplitude or scale uses [{}], so that parameter is not fitted", excerpt(line.words[0]));
    } else if (line.keyword != "parRange" && !keywords.contains(line.keyword)) {
      why = fmt::format("`{}` lines are ignored; of the keywords that a cfg adds, only parRange has an effect",
                        excerpt(line.keyword));
    }
    if (!why.empty() && said.insert(why).second) config.warnings.push_back(fmt::format("{}: {}", line.place, why));
  }
}

}  // namespace

Config read_cfg(std::string const& path) {
  auto [lines, inputs, warnings] = read_cfg_lines(path);
  check_syntax(lines);
  Config config{
      .name = std::filesystem::path(path).stem(), .inputs = std::move(inputs), .warnings = std::move(warnings)};
  EventFiles events(config);
  ModelReader const reader(lines, events);
  config.model = reader.model();
  if (config.model.reactions.empty()) throw InputError(path + ": there is no `reaction` line");
  for (auto const& line : lines) {
    if (line.keyword == "fit") config.name = line.words[0];
    if (line.keyword == "parRange") reader.add_range(line, config.ranges);
  }
  warn_of_ignored_lines(lines, reader, config);
  config.text = text_of(lines, config.name);

  auto const files = files_of(lines, reader, config.model.reactions.size());
  for (std::size_t r = 0; r < files.size(); ++r)
    if (auto const& reaction = config.model.reactions[r]; reaction.amplitudes.empty())
      files[r].declaration->fail(fmt::format("reaction {} has no amplitude", reaction.name));
  for (std::size_t r = 0; r < files.size(); ++r) open_integrals(files[r], config.model.reactions[r], config);
  amplitude::require_valid(config.model);  // a fault in the model is told before one in the events
  for (std::size_t r = 0; r < files.size(); ++r) open_events(files[r], config.model.reactions[r], events, config);
  return config;
}

}  // namespace granary::io::amptools
