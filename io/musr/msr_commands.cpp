// The COMMANDS block.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/musr/msr_lines.hpp"
#include "io/text/text.hpp"

namespace granary::io::msr {
namespace {

using Kind = musr::Command::Kind;

std::map<std::string, Kind> const steps{
    {"minimize", Kind::minimize}, {"migrad", Kind::minimize}, {"simplex", Kind::minimize},
    {"hesse", Kind::hesse},       {"minos", Kind::minos},     {"fix", Kind::fix},
    {"release", Kind::release},   {"restore", Kind::restore}, {"fit_range", Kind::fit_range}};
std::set<std::string> const switches{"max_likelihood", "chi_square", "scale_n0_bkg"};
/// They choose musrfit's back end, steer Minuit or write its log, and change no result.
std::set<std::string> const harmless{"cuda",        "opencl-gpu", "opencl-cpu", "openmp", "strategy",
                                     "print_level", "save",       "set",        "end"};
/// Most explore a minimum, or print more about it. None changes where it lies.
std::set<std::string> const unsupported{"scan",
                                        "contours",
                                        "mnplot",
                                        "sector",
                                        "interactive",
                                        "eigen",
                                        "machine_precision",
                                        "user_covariance",
                                        "user_parameter_state"};

std::size_t parameter_called(std::string const& word, Line const& line, musr::Setup const& setup) {
  auto const& all = setup.parameters;
  if (parse_integer(word)) return line.integer(word, 1, std::ssize(all)) - 1;
  auto const exact = std::find_if(all.begin(), all.end(), [&](auto const& p) { return p.name == word; });
  if (exact != all.end()) return exact - all.begin();
  auto const alike = [&](auto const& p) { return lower_case(p.name) == lower_case(word); };
  if (std::count_if(all.begin(), all.end(), alike) != 1)
    line.fail(fmt::format("there is no parameter {}", excerpt(word)));
  return std::find_if(all.begin(), all.end(), alike) - all.begin();
}

musr::Command read_step(Line const& line, musr::Setup const& setup) {
  musr::Command command{steps.at(line.key()), line.number};
  if (command.kind == Kind::fix || command.kind == Kind::release) {
    auto const words = split(line.text, " \t,");
    if (words.size() < 2) line.fail("parameters are wanted, by name or number");
    for (std::size_t k = 1; k < words.size(); ++k)
      command.parameters.push_back(parameter_called(std::string(words[k]), line, setup));
    return command;
  }
  auto const words = line.words();
  if (command.kind != Kind::fit_range) {
    if (words.size() > 1) line.unexpected(words[1], "nothing after " + words[0]);
    return command;
  }
  if (words.size() == 2 && lower_case(words[1]) == "reset") return command;
  if (words.size() != 3 && words.size() != 1 + 2 * setup.runs.size())
    line.fail(fmt::format("FIT_RANGE takes RESET, one pair of ends, or a pair for each of the {} RUN block(s)",
                          setup.runs.size()));
  for (std::size_t k = 1; k < words.size(); k += 2) command.ranges.push_back(line.range(words[k], words[k + 1]));
  return command;
}

/// Whether it is one of Minuit's own SET commands, which may be meant to change the result.
bool sets_minuit(Line const& line) {
  return line.key() == "set" && lower_case(line.words().back()) != "batch";
}

/// RESTORE and FIT_RANGE RESET are often left at the end to tidy up, so they do not count.
void warn_of_late_changes(MsrFile& file) {
  auto const& commands = file.setup.commands;
  std::vector<Index> lines;
  for (auto const& command : commands) {
    if (command.kind <= Kind::minos) lines.clear();
    if (!command.parameters.empty() || !command.ranges.empty()) lines.push_back(command.line);
  }
  auto const computes = [](musr::Command const& command) { return command.kind <= Kind::minos; };
  if (!lines.empty() && std::any_of(commands.begin(), commands.end(), computes))
    file.warnings.push_back(musr::lines_text(lines) + ": no MINIMIZE, HESSE or MINOS follows, so this has no effect");
}

}  // namespace

bool is_command(std::string const& key) {
  return steps.contains(key) || switches.contains(key) || harmless.contains(key) || unsupported.contains(key);
}

void read_commands(BlockLines const& block, MsrFile& file) {
  auto& setup = file.setup;
  for (auto const& line : block) {
    auto const key = line.key();
    if (unsupported.contains(key))
      file.warnings.push_back(fmt::format("line {}: the command {} is not supported, and the fit goes on without it",
                                          line.number, upper_case(key)));
    if (!is_command(key)) line.fail(fmt::format("'{}' is not known in a COMMANDS block", excerpt(line.text)));
    if (steps.contains(key)) setup.commands.push_back(read_step(line, setup));
    if (sets_minuit(line)) {
      file.warnings.push_back(fmt::format("line {}: '{}' is ignored", line.number, excerpt(line.text)));
    } else if (harmless.contains(key) && key != "set" && key != "end") {
      file.without_effect.insert(upper_case(key));
    }
    if (key == "chi_square" && setup.likelihood)
      file.warnings.push_back(
          fmt::format("line {}: CHI_SQUARE holds for the whole file, so MAX_LIKELIHOOD is ignored", line.number));
    if (key == "max_likelihood" || key == "chi_square") setup.likelihood = key == "max_likelihood";
    if (key == "max_likelihood" && !line.text.starts_with("MAX_LIKELIHOOD"))
      file.warnings.push_back(fmt::format("line {}: musrfit heeds MAX_LIKELIHOOD only in upper case", line.number));
    if (key != "scale_n0_bkg") continue;
    auto const choice = lower_case(line.words().back());
    if (line.words().size() != 2 || (choice != "true" && choice != "false"))
      line.fail("SCALE_N0_BKG takes TRUE or FALSE");
    setup.per_nanosecond = choice == "true";
  }
  warn_of_late_changes(file);
}

}  // namespace granary::io::msr
