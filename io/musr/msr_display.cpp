#include "io/musr/msr_display.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/musr/msr_lines.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

/// A letter for each argument: r for a rate, f for a frequency, d for degrees, t for a time, and . for no unit.
std::string_view kinds_of_arguments(std::string_view function) {
  static std::map<std::string_view, std::string_view> const kinds{
      {"simplExpo", "r"},       {"generExpo", "r."},       {"simpleGss", "r"},     {"statGssKT", "r"},
      {"statGssKTLF", "fr"},    {"dynGssKTLF", "frr"},     {"statExpKT", "r"},     {"statExpKTLF", "fr"},
      {"dynExpKTLF", "frr"},    {"combiLGKT", "rr"},       {"strKT", "r."},        {"spinGlass", "rr."},
      {"rdAnisoHf", "fr"},      {"abragam", "rr"},         {"TFieldCos", "df"},    {"internFld", ".dfrr"},
      {"internFldGK", ".frr."}, {"internFldLL", ".frr."},  {"bessel", "df"},       {"internBsl", ".dfrr"},
      {"skewedGss", "dfrr"},    {"staticNKZF", "r."},      {"staticNKTF", "dfr."}, {"dynamicNKZF", "r.r"},
      {"dynamicNKTF", "dfr.r"}, {"muMinusExpTF", ".t.rdf"}};
  return kinds.contains(function) ? kinds.at(function) : "";
}

/// For a function that is gamma_mu times one parameter or map, which is then a field in gauss.
std::optional<musr::Reference> field_in(std::string formula) {
  std::erase(formula, ' ');
  auto factors = split(formula, "*");
  if (factors.size() != 2 || std::erase(factors, "0.01355388094") != 1 || factors.front().size() < 4) return {};
  auto const number = parse_integer(factors.front().substr(3));
  if (!number) return {};
  using Kind = musr::Reference::Kind;
  return musr::Reference{factors.front().starts_with("map") ? Kind::map : Kind::parameter, *number};
}

class UnitFinder {
 public:
  UnitFinder(musr::Setup const& setup, bool in_seconds) : setup_(setup), in_seconds_(in_seconds) {}

  std::map<std::string, std::string> run() {
    for (auto const& line : setup_.theory) {
      std::string kinds(kinds_of_arguments(line.function->name));
      if (!kinds.empty()) kinds += 't';  // one more argument shifts the time
      for (std::size_t k = 0; k < std::min(kinds.size(), line.arguments.size()); ++k) note(line.arguments[k], kinds[k]);
    }
    for (auto const& block : setup_.runs)
      if (block.references.contains("lifetime")) note(block.references.at("lifetime").value, 't');
    std::erase_if(units_, [](auto const& entry) { return entry.second.empty(); });
    return units_;
  }

 private:
  [[nodiscard]] std::string unit_of(char kind) const {
    switch (kind) {
      case 'r': return in_seconds_ ? "1/s" : "1/µs";
      case 'f': return in_seconds_ ? "Hz" : "MHz";
      case 't': return in_seconds_ ? "s" : "µs";
      case 'd': return "deg";
      case 'g': return in_seconds_ ? "" : "G";
      default: return "";
    }
  }

  void note(musr::Reference const& reference, char kind) {
    using Kind = musr::Reference::Kind;
    Index const number = reference.number;
    if (reference.kind == Kind::function) {
      if (auto const field = field_in(setup_.functions.at(number).value); field && kind == 'f') note(*field, 'g');
    } else if (reference.kind == Kind::map) {
      for (auto const& block : setup_.runs)
        if (number >= 1 && number <= std::ssize(block.map.value))
          note({Kind::parameter, block.map.value[number - 1]}, kind);
    } else if (number >= 1 && number <= std::ssize(setup_.parameters)) {
      // A parameter that serves in two ways gets no unit.
      auto& unit = units_.try_emplace(setup_.parameters[number - 1].name, unit_of(kind)).first->second;
      if (unit != unit_of(kind)) unit.clear();
    }
  }

  musr::Setup const& setup_;
  bool in_seconds_;
  std::map<std::string, std::string> units_;
};

std::vector<std::string> theory_in_words(musr::Setup const& setup, msr::BlockLines const& functions) {
  using Kind = musr::Reference::Kind;
  std::vector<std::string> lines;
  for (auto const& line : setup.theory) {
    std::vector<std::string> arguments;
    arguments.reserve(line.arguments.size());
    for (auto const& [kind, number] : line.arguments)
      arguments.push_back(kind == Kind::parameter ? setup.parameters[number - 1].name
                                                  : fmt::format("{}{}", kind == Kind::map ? "map" : "fun", number));
    char const* const joint = line.begins_summand ? "+ " : "× ";
    lines.push_back(fmt::format("{}{}({})", lines.empty() ? "  " : joint,
                                line.is_users() ? line.user_class : std::string(line.function->name),
                                fmt::join(arguments, ", ")));
  }
  for (auto const& line : functions) {
    std::string text = line.text;
    for (Index number = std::ssize(setup.parameters); number > 0; --number) {
      auto const word = fmt::format("par{}", number);
      auto const& name = setup.parameters[number - 1].name;
      if (name.find("par") != std::string::npos) continue;
      for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
        if (text.find_first_of("0123456789", at + word.size()) != at + word.size()) text.replace(at, word.size(), name);
    }
    lines.push_back(text);
  }
  return lines;
}

/// Two rising numbers, from this word on.
MsrDisplay::Limits limits_at(std::vector<std::string> const& words, std::size_t first) {
  if (first + 1 >= words.size()) return {};
  double const from = parse_number(words[first]).value_or(std::nan(""));
  double const to = parse_number(words[first + 1]).value_or(std::nan(""));
  return from < to && std::isfinite(to - from) ? MsrDisplay::Limits({from, to}) : std::nullopt;
}

/// The words are numbers from 1, or stretches such as 3-6.
std::vector<std::size_t> plotted_runs(std::vector<std::string> const& words, Index count) {
  std::vector<std::size_t> runs;
  for (std::size_t k = 1; k < words.size(); ++k) {
    auto const ends = split(words[k], "-");
    if (ends.empty()) continue;
    Index const last = std::min(count, parse_integer(ends.back()).value_or(0));
    for (Index run = std::max<Index>(1, parse_integer(ends.front()).value_or(1)); run <= last; ++run)
      runs.push_back(run - 1);
  }
  return runs;
}

void read_plot(msr::BlockLines const& block, Index run_count, MsrDisplay& display) {
  std::map<std::string, std::vector<std::string>> lines;
  for (auto const& line : block) lines[line.key()] = line.words(" \t,");
  auto const& opening = lines["plot"];
  bool const of_histograms = opening.size() < 2 || opening[1] == "0" || opening[1] == "4";
  bool const has_our_y = !lines.contains("logy") && (!of_histograms || lines.contains("lifetimecorrection"));
  auto const runs = plotted_runs(lines["runs"], run_count);
  for (std::size_t k = 0; k < runs.size(); ++k) {
    MsrDisplay::Plot plot{limits_at(lines["range"], 1), limits_at(lines["range"], 3)};
    if (lines.contains("sub_ranges"))
      plot = {limits_at(lines["sub_ranges"], 1 + 2 * k), limits_at(lines["sub_ranges"], 1 + 2 * runs.size())};
    if (lines.contains("use_fit_ranges")) plot = {std::nullopt, limits_at(lines["use_fit_ranges"], 1)};
    if (!has_our_y) plot.y.reset();
    display.plots.try_emplace(runs[k], plot);
  }
}

}  // namespace

bool is_timed_in_seconds(musr::RunBlock const& run) {
  auto const beamline = lower_case(run.sources.front().beamline);
  return run.type == musr::FitType::beta_nmr || beamline == "bnmr" || beamline == "bnqr";
}

MsrDisplay msr_display(std::string text) {
  try {
    MsrFile file = parse_msr(std::move(text));
    auto const blocks = msr::blocks_of(file);
    auto const& runs = file.setup.runs;
    MsrDisplay display{.theory = theory_in_words(file.setup, blocks.functions),
                       .is_timed_in_seconds = std::any_of(runs.begin(), runs.end(), is_timed_in_seconds)};
    display.has_times = std::none_of(runs.begin(), runs.end(), [](auto& run) { return run.type == musr::FitType::xy; });
    if (display.has_times) display.units = UnitFinder(file.setup, display.is_timed_in_seconds).run();
    for (auto const& block : blocks.plots) read_plot(block, std::ssize(runs), display);
    return display;
  } catch (InputError const&) {
    return {};
  }
}

}  // namespace granary::io
