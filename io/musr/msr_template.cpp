#include "io/musr/msr_template.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/musr/spectra.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

constexpr char const* decimal_digits = "0123456789";

/// The first place and the length of each whole number in the last part of a path.
std::vector<std::pair<std::size_t, std::size_t>> numbers_in_name(std::string const& path) {
  std::vector<std::pair<std::size_t, std::size_t>> found;
  for (auto first = path.find_first_of(decimal_digits, path.rfind('/') + 1); first != std::string::npos;) {
    auto const end = std::min(path.find_first_not_of(decimal_digits, first), path.size());
    found.emplace_back(first, end - first);
    first = path.find_first_of(decimal_digits, end);
  }
  return found;
}

/// Puts change(number, line) in the place of each line.
template <class Change>
std::string with_changed_lines(std::string const& text, Change const& change) {
  std::string const end = text.find("\r\n") != std::string::npos ? "\r\n" : "\n";
  std::string changed;
  for (Lines lines(text); auto const line = lines.next();) changed += change(lines.number(), std::string(*line)) + end;
  return changed;
}

/// Of the words before any comment, those that `names` has in any letter case.
std::string with_other_words(std::string const& line, std::map<std::string, std::string> const& names) {
  auto const plain = with_plain_spaces(line);
  std::string changed;
  std::size_t copied = 0;
  for (auto const word : split(std::string_view(plain).substr(0, plain.find('#')), " \t,")) {
    auto found = names.find(std::string(word));
    if (found == names.end())
      found = std::find_if(names.begin(), names.end(),
                           [&](auto& entry) { return lower_case(entry.first) == lower_case(word); });
    if (found == names.end()) continue;
    auto const first = static_cast<std::size_t>(word.data() - plain.data());
    changed += plain.substr(copied, first - copied) + found->second;
    copied = first + word.size();
  }
  return changed + plain.substr(copied);
}

/// For each line, the words to replace.
using Replacements = std::map<Index, std::map<std::string, std::string>>;

std::string with_replacements(std::string const& text, Replacements const& replacements) {
  return with_changed_lines(text, [&](Index number, std::string const& line) {
    return replacements.contains(number) ? with_other_words(line, replacements.at(number)) : line;
  });
}

}  // namespace

std::vector<Index> parse_run_list(std::vector<std::string> const& items) {
  constexpr Index most_runs = 10000;
  std::vector<Index> runs;
  std::set<Index> seen;
  for (std::string_view const item : items) {
    auto const dash = item.find('-');
    auto const first = parse_integer(trimmed(item.substr(0, dash)));
    auto const last = dash == std::string_view::npos ? first : parse_integer(trimmed(item.substr(dash + 1)));
    if (!first || !last || *last < 0)
      throw InputError(
          fmt::format("--runs: found '{}', but numbers and ranges are wanted, as in 3110-3125,3130", excerpt(item)));
    if (std::abs(*last - *first) >= most_runs - std::ssize(runs))
      throw InputError(fmt::format("--runs: there may be {} runs", most_runs));
    for (Index step = 0; step <= std::abs(*last - *first); ++step) {
      runs.push_back(*last < *first ? *first - step : *first + step);
      if (!seen.insert(runs.back()).second) throw InputError(fmt::format("--runs: {} is given twice", runs.back()));
    }
  }
  if (runs.empty()) throw InputError("--runs: the list is empty");
  return runs;
}

MsrTemplate::MsrTemplate(MsrFile file) : file_(std::move(file)) {
  auto const& source = file_.setup.runs.front().sources.front();
  for (auto const& [first, length] : numbers_in_name(source.name))
    if (length <= 18 && (length >= 3 || digits_.size() < 3)) digits_ = source.name.substr(first, length);
  if (digits_.empty())
    throw musr::at_line(source.line, fmt::format("--runs needs a run number in the name {}", excerpt(source.name)));
}

std::string MsrTemplate::padded(Index run) const {
  return fmt::format("{:0{}}", run, digits_.size());
}

std::string MsrTemplate::renumbered(std::string const& data_name, Index run) const {
  auto const numbers = numbers_in_name(data_name);
  for (auto number = numbers.rbegin(); number != numbers.rend(); ++number) {
    auto const [first, length] = *number;
    if (parse_integer(data_name.substr(first, length)) == own_run())
      return fmt::format("{}{:0{}}{}", data_name.substr(0, first), run, length, data_name.substr(first + length));
  }
  return data_name;
}

std::vector<Index> MsrTemplate::lines_of_other_runs() const {
  std::vector<Index> lines;
  for (auto const& block : file_.setup.runs)
    for (auto const& source : block.sources)
      if (renumbered(source.name, own_run() + 1) == source.name) lines.push_back(source.line);
  return lines;
}

std::optional<std::string> MsrTemplate::stem_of(std::string const& parameter) const {
  auto const last_letter = parameter.find_last_not_of(decimal_digits);
  if (last_letter == std::string::npos) return std::nullopt;
  if (parse_integer(parameter.substr(last_letter + 1)) == own_run()) return parameter.substr(0, last_letter + 1);
  if (digits_.size() >= 3 && parameter.ends_with(digits_))
    return parameter.substr(0, parameter.size() - digits_.size());
  return std::nullopt;
}

std::string MsrTemplate::text_for(Index run) const {
  auto const& setup = file_.setup;
  Replacements replacements;
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < setup.parameters.size(); ++i) {
    auto const& name = setup.parameters[i].name;
    auto const stem = stem_of(name);
    names[name] = stem ? fmt::format("{}{:0{}}", *stem, run, name.size() - stem->size()) : name;
    if (stem) replacements[file_.parameter_lines[i]][name] = names[name];
  }
  for (auto const& command : setup.commands)
    if (!command.parameters.empty()) replacements[command.line] = names;
  for (auto const& block : setup.runs)
    for (auto const& source : block.sources) replacements[source.line][source.name] = renumbered(source.name, run);
  return with_replacements(file_.text, replacements);
}

std::string MsrTemplate::file_name_for(std::filesystem::path const& own, Index run) const {
  auto const stem = own.stem().string();
  bool const has_number = renumbered(stem, own_run() + 1) != stem;
  return (has_number ? renumbered(stem, run) : stem + '_' + padded(run)) + ".msr";
}

std::string moved_msr(std::string const& text, musr::Setup const& setup, std::filesystem::path const& template_path,
                      std::filesystem::path const& folder, std::string const& title) {
  using std::filesystem::path;
  Replacements replacements;
  for (auto const& block : setup.runs)
    for (auto const& source : block.sources) {
      path const name(source.name);
      path const found = find_data_file(source, template_path).parent_path();
      if (name.is_absolute() ||
          (found != name.parent_path() && found != (template_path.parent_path() / name).parent_path()))
        continue;
      std::error_code failed;
      auto const way = relative(absolute(found / "."), absolute(folder), failed);
      auto const moved = (way / name.filename()).lexically_normal().string();
      if (!failed && moved.find_first_of(" \t#") == std::string::npos) replacements[source.line][source.name] = moved;
    }
  bool has_title = setup.title.empty();
  return with_changed_lines(with_replacements(text, replacements), [&](Index /*number*/, std::string const& line) {
    if (has_title || trimmed(line) != setup.title) return line;
    has_title = true;
    return title;
  });
}

}  // namespace granary::io
