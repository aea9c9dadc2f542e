#include "apps/cli/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <granary/error.hpp>
#include <map>
#include <numeric>

#include "apps/cli/manual.hpp"
#include "apps/job/provenance.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// The names of a flag, split into one such as -geom, which CLI11 would read as -g -e -o -m, and the rest.
struct Names {
  std::string single_dash, standard;

  explicit Names(std::string const& all) : standard(all) {
    auto const comma = all.find(',');
    if (comma == std::string::npos || comma <= 2 || all.starts_with("--")) return;
    single_dash = all.substr(0, comma);
    standard = all.substr(comma + 1);
  }
};

class HelpFormatter : public CLI::Formatter {
 public:
  std::map<CLI::Option const*, std::string> names;  ///< as the flags give them

  HelpFormatter() { column_width(36); }
  std::string make_option_name(CLI::Option const* option, bool positional) const override {
    return names.contains(option) ? names.at(option) : Formatter::make_option_name(option, positional);
  }
  std::string make_option_opts(CLI::Option const* option) const override {
    return option->get_type_name().empty() || option->get_positional() ? "" : ' ' + option->get_type_name();
  }
};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char const c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
  }
  return row.back();
}

[[noreturn]] void refuse(std::string const& word, CLI::App const& within, std::string const& usage) {
  std::vector<std::string> known;
  for (auto const* option : within.get_options())
    for (auto const& name : option->get_lnames()) known.push_back("--" + name);
  for (auto const* command : within.get_subcommands({})) known.push_back(command->get_name());
  auto const typed = io::excerpt(word.substr(0, word.find('=')));
  auto const nearest = std::min_element(known.begin(), known.end(), [&](auto const& a, auto const& b) {
    return edit_distance(typed, a) < edit_distance(typed, b);
  });
  auto const hint = edit_distance(typed, *nearest) <= 2 ? fmt::format(" Did you mean {}?", *nearest) : "";
  throw InputError(fmt::format("'{}' is not known here.{} See `{} --help`.", typed, hint, usage));
}

CLI::Option const* add_flag(CLI::App& parser, Flag const& flag) {
  auto const take = [flag](Flag::Words const& words) {
    try {
      flag.take(words);
    } catch (InputError const& error) {
      throw InputError(fmt::format("{}: {}", flag.names.substr(flag.names.rfind(',') + 1), error.what()));
    }
    return true;
  };
  auto const names = Names(flag.names).standard;
  if (flag.most_words == 0)
    return parser.add_flag_callback(
        names, [take] { take({}); }, flag.help);
  auto* const option = parser.add_option(names, CLI::callback_t(take), flag.help)->type_name(flag.value);
  option->expected(flag.least_words, flag.most_words)->allow_extra_args(flag.most_words > 1);
  return option->required(!flag.names.starts_with('-') && !flag.optional);
}

/// Of the command that was named, or else of the program. CLI11 would wrap a footer, and with it the examples.
std::string help_text(CLI::App const& parser, Commands const& commands) {
  std::string text = parser.help();
  text.erase(text.find_last_not_of('\n') + 1);
  for (auto const& command : commands)
    if (auto const about = command->about(); parser.got_subcommand(about.name))
      return fmt::format("{}\n\nExamples:\n  {}\n", text, fmt::join(about.examples, "\n  "));
  return text + "\n\nStart with `granary run`. Each command has its own --help.\n";
}

}  // namespace

Request parse_command_line(Commands const& commands, std::vector<std::string> words) {
  CLI::App parser(program_summary, "granary");
  auto const formatter = std::make_shared<HelpFormatter>();
  parser.formatter(formatter)->allow_extras()->require_subcommand(0, 1);
  parser.set_version_flag("--version", version_line(), "Print the version, commit, back end and architecture");
  bool manual = false;
  bool completion = false;
  parser.add_flag("--man-page", manual, "Print the manual page, for man(1)");
  parser.add_flag("--bash-completion", completion, "Print the completion script for bash");
  for (auto const& command : commands) {
    auto const about = command->about();
    auto* const sub = parser.add_subcommand(about.name, about.summary);
    for (auto const& flag : command->flags()) {
      formatter->names[add_flag(*sub, flag)] = flag.names;
      if (words.empty() || words.front() != about.name) continue;
      auto const dashes = std::find(words.begin(), words.end(), "--");
      Names const names(flag.names);
      for (auto word = words.begin(); word != dashes && !names.single_dash.empty(); ++word)
        if (word->substr(0, word->find('=')) == names.single_dash)
          word->replace(0, names.single_dash.size(), names.standard);
      if (!flag.verbatim || dashes == words.end()) continue;
      flag.take({dashes + 1, words.end()});
      words.erase(dashes, words.end());
    }
  }

  auto const usage = [&] {
    return parser.get_subcommands().empty() ? "granary" : "granary " + parser.get_subcommands().front()->get_name();
  };
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (CLI::CallForHelp const&) {
    return {nullptr, help_text(parser, commands)};
  } catch (CLI::CallForVersion const& version) {
    return {nullptr, std::string(version.what()) + '\n'};
  } catch (CLI::ParseError const& error) {
    throw InputError(fmt::format("{}. See `{} --help`.", error.what(), usage()));
  }
  CLI::App const& chosen = parser.get_subcommands().empty() ? parser : *parser.get_subcommands().front();
  if (!parser.remaining().empty()) refuse(parser.remaining().front(), parser, "granary");
  if (!chosen.remaining().empty()) refuse(chosen.remaining().front(), chosen, usage());
  if (manual || completion) return {nullptr, manual ? manual_page(commands) : bash_completion(commands)};
  for (auto const& command : commands)
    if (command->about().name == chosen.get_name()) return {command.get(), ""};
  throw InputError("a command is wanted.\n\n" + help_text(parser, commands));
}

}  // namespace granary::app
