// The GLOBAL and RUN blocks.
#include <fmt/format.h>

#include <set>

#include "io/musr/msr_lines.hpp"
#include "io/text/text.hpp"

namespace granary::io::msr {
namespace {

using musr::FitType;
using musr::Format;
using musr::RunBlock;

musr::Source read_source(Line const& line) {
  static std::map<std::string, std::pair<Format, char const*>> const formats{{"psi-bin", {Format::psi, "bin"}},
                                                                             {"psi-mdu", {Format::psi, "mdu"}},
                                                                             {"musr-root", {Format::musr_root, "root"}},
                                                                             {"root-npp", {Format::musr_root, "root"}},
                                                                             {"root-ppc", {Format::musr_root, "root"}},
                                                                             {"nexus", {Format::nexus, "nxs"}},
                                                                             {"mud", {Format::mud, "msr"}},
                                                                             {"ascii", {Format::ascii, "dat"}},
                                                                             {"dat", {Format::dat, "dat"}},
                                                                             {"wkm", {Format::wkm, "nemu"}}};
  auto const words = split(line.text, " \t");
  if (words.size() < 5 || words[4].starts_with('(')) line.unexpected(line.text, "RUN name beamline institute format");
  auto const found = formats.find(lower_case(words[4].substr(0, words[4].find('('))));
  if (found == formats.end())
    line.fail(fmt::format(
        "the data format {} is not supported; PSI-BIN, PSI-MDU, MUSR-ROOT, MUD, NEXUS, WKM, ASCII and DAT are",
        excerpt(words[4])));
  auto const [format, extension] = found->second;
  auto const beamline = lower_case(words[2]);
  return {std::string(words[1]),
          beamline,
          std::string(words[3]),
          format,
          format == Format::wkm && beamline != "mue4" ? beamline : extension,
          line.number};
}

/// As in "1 5" or "1-16".
std::vector<Index> histogram_numbers(Line const& line) {
  constexpr Index most = 65536;
  auto const words = line.words(" \t,");
  std::string joined;
  for (std::size_t k = 1; k < words.size(); ++k)
    joined += (joined.ends_with('-') || words[k].starts_with('-') ? "" : " ") + words[k];
  std::vector<Index> numbers;
  for (auto const word : split(joined, " ")) {
    auto const dash = word.find('-', 1);
    Index const first = line.integer(word.substr(0, dash), 1, most);
    Index const last = dash == std::string_view::npos ? first : line.integer(word.substr(dash + 1), first, most);
    for (Index number = first; number <= last; ++number) numbers.push_back(number);
    if (std::ssize(numbers) > 4096) line.fail("a group may have up to 4096 histograms");
  }
  return numbers;
}

class Values {
 public:
  explicit Values(Line const& line) : line_(line), words_(line.words(line.key() == "map" ? " \t," : " \t")) {
    words_.erase(words_.begin());
  }

  [[nodiscard]] std::vector<std::string> const& exactly(std::size_t count) const {
    if (words_.size() != count)
      line_.fail(fmt::format("{} takes {} value(s), not {}", line_.key(), count, words_.size()));
    return words_;
  }
  [[nodiscard]] musr::Given<std::vector<double>> reals() const {
    musr::Given<std::vector<double>> values{{}, line_.number};
    for (auto const& word : words_) values.value.push_back(line_.real(word));
    return values;
  }
  [[nodiscard]] musr::Given<std::vector<Index>> integers(Index most = Index{1} << 30) const {
    musr::Given<std::vector<Index>> values{{}, line_.number};
    for (auto const& word : words_) values.value.push_back(line_.integer(word, 0, most));
    return values;
  }
  [[nodiscard]] musr::Given<std::vector<Index>> bin_pairs() const {
    if (words_.empty() || words_.size() % 2 != 0)
      line_.fail(line_.key() + " takes a first and a last bin for each side");
    return integers();
  }

 private:
  Line const& line_;
  std::vector<std::string> words_;
};

FitType fit_type(Line const& line, std::string const& word) {
  Index const type = line.integer(word, 0);
  static std::map<Index, char const*> const others{{1, " (single histogram in a rotating frame)"},
                                                   {3, " (asymmetry in a rotating frame)"}};
  if (type != 0 && type != 2 && type != 4 && type != 5 && type != 8)
    line.fail(fmt::format("fittype {}{} is not supported; 0, 2, 4, 5 and 8 are", type,
                          others.contains(type) ? others.at(type) : ""));
  return static_cast<FitType>(type);
}

/// The keys that GLOBAL may also have. Returns whether it was one of them.
bool read_shared_key(Line const& line, RunBlock& run) {
  auto const key = line.key();
  Values const values(line);
  if (key == "fittype") {
    run.type = fit_type(line, values.exactly(1)[0]);
  } else if (key == "data") {
    run.data = values.bin_pairs();
  } else if (key == "t0") {
    run.t0 = values.reals();
  } else if (key == "addt0") {
    run.added_t0.push_back(values.reals());
  } else if (key == "fit") {
    run.range = line.range(values.exactly(2)[0], values.exactly(2)[1]);
  } else if (key == "packing") {
    run.packing = line.integer(values.exactly(1)[0], 1);
  } else {
    return key == "rrf_freq" || key == "rrf_packing" || key == "rrf_phase";  // for fit types that are refused anyway
  }
  return true;
}

void read_own_key(Line const& line, musr::Setup const& setup, RunBlock& run) {
  auto const key = line.key();
  Values const values(line);
  if (key == "addrun") {
    run.sources.push_back(read_source(line));
  } else if (key == "forward" || key == "backward") {
    auto& side = key == "forward" ? run.forward : run.backward;
    side = {histogram_numbers(line), line.number};
  } else if (key == "map") {
    run.map = values.integers(std::ssize(setup.parameters));
  } else if (key == "background") {
    run.background = values.bin_pairs();
  } else if (key == "backgr.fix") {
    run.fixed_background = values.reals().value;
    if (run.fixed_background.empty()) line.fail("backgr.fix takes a value for each side");
  } else if (key == "xy-data") {
    run.columns = {values.exactly(2), line.number};
  } else if (key == "norm" || key == "lifetime" || key == "alpha" || key == "beta" || key == "backgr.fit") {
    run.references[key] = {line.reference(values.exactly(1)[0], setup), line.number};
    if (run.references[key].value.kind == musr::Reference::Kind::map)
      line.fail(key + " takes a parameter's number or funN");
  } else if (key != "lifetimecorrection") {
    line.fail(fmt::format("'{}' is not known in a RUN block", excerpt(key)));
  }
}

void take_defaults(RunBlock& run, RunBlock const& global) {
  if (!run.type) run.type = global.type;
  if (!run.range) run.range = global.range;
  if (!run.packing) run.packing = global.packing;
  if (run.data.value.empty()) run.data = global.data;
  if (run.t0.value.empty()) run.t0.line = global.t0.line;
  std::size_t const wanted =
      std::min(global.t0.value.size(), 2 * std::max(run.forward.value.size(), run.backward.value.size()));
  for (std::size_t k = run.t0.value.size(); k < wanted; ++k) run.t0.value.push_back(global.t0.value[k]);
  if (run.added_t0.size() >= run.sources.size())
    throw musr::at_line(run.added_t0.back().line, "there are more addt0 lines than ADDRUN lines");
  for (std::size_t k = run.added_t0.size(); k < global.added_t0.size() && k + 1 < run.sources.size(); ++k)
    run.added_t0.push_back(global.added_t0[k]);
}

void require_complete(RunBlock const& run) {
  auto const need = [&](bool present, char const* what) {
    if (!present) throw musr::at_line(run.line(), fmt::format("this RUN block needs {}", what));
  };
  need(run.type.has_value(), "a fittype, here or in GLOBAL");
  need(run.range.has_value(), "a fit range, here or in GLOBAL");
  bool const xy = run.type == FitType::xy;
  for (auto const& source : run.sources)
    if (xy != (source.format == Format::ascii || source.format == Format::dat))
      throw musr::at_line(source.line, "ASCII and DAT files go with fittype 8, and histograms with the other types");
  if (xy) {
    need(!run.columns.value.empty(), "an xy-data line");
    if (run.sources.size() > 1) throw musr::at_line(run.sources[1].line, "x-y data cannot be added with ADDRUN");
    return;
  }
  need(!run.forward.value.empty(), "a forward histogram");
  need(run.type != FitType::histogram || run.references.contains("norm"), "a norm");
  if (!run.has_two_sides()) return;
  need(!run.backward.value.empty(), "a backward histogram");
  bool const has_helicities = run.type == FitType::beta_nmr;
  need(has_helicities || run.references.contains("alpha"), "an alpha");
  need(!has_helicities || (run.forward.value.size() == 2 && run.backward.value.size() == 2),
       "two forward and two backward histograms: for the positive helicity, then the negative");
  need(run.data.value.size() != 2, "four bins in `data`: forward, then backward");
  need(run.background.value.size() != 2 || !run.fixed_background.empty(),
       "four bins in `background`: forward, then backward");
  need(run.fixed_background.size() != 1, "two values in `backgr.fix`: forward, then backward");
}

}  // namespace

bool is_run_key(std::string const& key) {
  static std::set<std::string> const keys{"addrun",     "fittype",           "data",     "t0",          "addt0",
                                          "fit",        "packing",           "rrf_freq", "rrf_packing", "rrf_phase",
                                          "forward",    "backward",          "map",      "background",  "backgr.fix",
                                          "backgr.fit", "xy-data",           "norm",     "lifetime",    "alpha",
                                          "beta",       "lifetimecorrection"};
  return keys.contains(key);
}

void read_runs(Blocks const& blocks, musr::Setup& setup) {
  RunBlock global;
  for (auto const& line : blocks.global) {
    if (!read_shared_key(line, global))
      line.fail(fmt::format("'{}' is not known in the GLOBAL block", excerpt(line.key())));
  }
  for (auto const& block : blocks.runs) {
    if (setup.runs.size() == 10000) block.front().fail("a file may have up to 10000 RUN blocks");
    RunBlock& run = setup.runs.emplace_back();
    run.sources.push_back(read_source(block.front()));
    for (auto line = block.begin() + 1; line != block.end(); ++line)
      if (!read_shared_key(*line, run)) read_own_key(*line, setup, run);
    take_defaults(run, global);
    require_complete(run);
  }
}

}  // namespace granary::io::msr
