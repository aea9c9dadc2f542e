#include "io/amplitude/cfg_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <granary/error.hpp>
#include <map>
#include <set>
#include <utility>

#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t deepest = 32;
constexpr std::size_t most_files = 1000;
constexpr std::size_t most_bytes = 16'000'000;

/// Counts the text that reading, and then each expansion, gives.
class Budget {
 public:
  void spend(Line const& line, std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > most_bytes)
      line.fail(
          fmt::format("the cfg grows beyond {} MB here, with its includes, defines and loops", most_bytes / 1'000'000));
  }
  void spend(Line const& line) {
    spend(line, line.place.size());
    for (auto const& word : line.words) spend(line, word.size() + 1);
  }

 private:
  std::size_t spent_ = 0;
};

/// No keyword for an empty line or a comment.
void split_into(Line& line, std::string_view text) {
  std::string plain = with_plain_spaces(text);
  for (auto at = plain.find("::"); at != std::string::npos; at = plain.find("::", at)) plain[at] = plain[at + 1] = ' ';
  auto const words = split(plain, " \t\v\f\x1a");
  if (words.empty() || words.front().starts_with('#')) return;
  for (auto const word : words) {
    if (word.starts_with('#')) line.fail("a comment needs a line of its own; AmpTools would take it for arguments");
    if (std::any_of(word.begin(), word.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }))
      line.fail(fmt::format("'{}' holds a control character", excerpt(word)));
  }
  line.keyword = words.front();
  line.words.assign(words.begin() + 1, words.end());
}

bool is(Line const& line, std::string const& keyword) {
  return lower_case(line.keyword) == keyword;
}

class Reader {
 public:
  CfgLines all;
  bool looks_beside_first = false;

  void read(std::string const& path, std::string const& included_at) {
    require_readable(path);
    if (!fs::is_regular_file(path) || fs::file_size(path) > most_bytes)
      throw InputError(fmt::format("{}: a plain file of at most {} MB is wanted", path, most_bytes / 1'000'000));
    all.files.push_back(path);
    open_.push_back(path);
    std::string const text = read_text(path);
    for (Lines lines(text); auto const next = lines.next();) {
      Line line{path, fmt::format("{}, line {}{}", path, lines.number(), included_at), {}, {}, looks_beside_first};
      budget_.spend(line, next->size() + 1);
      split_into(line, *next);
      if (line.keyword.empty()) continue;
      budget_.spend(line, line.place.size());
      if (is(line, "include")) {
        include(line);
      } else {
        all.lines.push_back(std::move(line));
      }
    }
    open_.pop_back();
  }

 private:
  void include(Line const& line) {
    line.require_words(1, 1);
    auto const path = line.locate(line.words[0]);
    if (!path) line.fail(fmt::format("there is no file {} to include", excerpt(line.words[0], 200)));
    if (std::any_of(open_.begin(), open_.end(), [&](auto const& other) { return same_file(other, *path); }))
      line.fail(*path + " includes itself");
    if (open_.size() > deepest || all.files.size() > most_files)
      line.fail(fmt::format("a cfg may include {} files, at most {} deep", most_files, deepest));
    if (!fs::is_regular_file(*path)) line.fail(*path + " is not a plain file");
    read(*path, fmt::format(" (included from {})", line.place));
  }

  Words open_;
  Budget budget_;
};

/// Takes the lines with this keyword out, and returns their words by the first one.
std::map<std::string, Words> take(CfgLines& cfg, std::string const& keyword, Index least, bool first_wins) {
  auto& lines = cfg.lines;
  std::map<std::string, Words> found;
  std::set<std::string> contradicted;
  for (auto const& line : lines) {
    if (!is(line, keyword)) continue;
    line.require_words(least, std::numeric_limits<Index>::max());
    Words const values(line.words.begin() + 1, line.words.end());
    auto& kept = found.try_emplace(line.words[0], values).first->second;
    if (kept != values && contradicted.insert(line.words[0]).second)
      cfg.warnings.push_back(fmt::format("{}: `{} {}` is given again with other values; the {} holds, as in AmpTools",
                                         line.place, keyword, excerpt(line.words[0]), first_wins ? "first" : "last"));
    if (!first_wins) kept = values;
  }
  std::erase_if(lines, [&](Line const& line) { return is(line, keyword); });
  return found;
}

/// A definition may use others, but within itself its own word stays as it is.
struct Definitions {
  std::map<std::string, Words> all;
  Words open = {};
  Budget budget = {};

  void expand(Line& line, Words const& words) {
    if (open.size() > deepest) line.fail(fmt::format("its defines are nested more than {} deep", deepest));
    for (auto const& word : words) {
      budget.spend(line, word.size() + 8);
      auto const found = all.find(word);
      if (found == all.end() || std::find(open.begin(), open.end(), word) != open.end()) {
        line.words.push_back(word);
        continue;
      }
      open.push_back(word);
      expand(line, found->second);
      open.pop_back();
    }
  }
};

struct Loops {
  std::map<std::string, Words> all;
  std::vector<Line> expanded = {};
  Budget budget = {};

  /// A loop's value may be another loop's word.
  void expand(Line const& line, std::size_t depth) {
    budget.spend(line);
    if (depth > deepest)
      line.fail(fmt::format("its loops are nested more than {} deep, or contain themselves", deepest));
    auto const first =
        std::find_if(line.words.begin(), line.words.end(), [&](auto const& word) { return all.contains(word); });
    if (line.words.size() < 2 || first == line.words.end()) return expanded.push_back(line);
    std::size_t const turns = all[*first].size();
    for (std::size_t turn = 0; turn < turns; ++turn) {
      Line copy = line;
      for (auto& word : copy.words) {
        auto const loop = all.find(word);
        if (loop == all.end()) continue;
        if (loop->second.size() != turns)
          line.fail(fmt::format("loops on one line advance together, but {} has {} values and {} has {}",
                                excerpt(*first), turns, excerpt(word), loop->second.size()));
        budget.spend(line, loop->second[turn].size());
        word = loop->second[turn];
      }
      expand(copy, depth + 1);
    }
  }
};

}  // namespace

void Line::fail(std::string const& why) const {
  throw InputError(place + ": " + why);
}

void Line::refuse(std::size_t word, std::string const& wanted) const {
  fail(fmt::format("found '{}', but {} is wanted", excerpt(words[word]), wanted));
}

void Line::require_words(Index least, Index most) const {
  if (std::ssize(words) >= least && std::ssize(words) <= most) return;
  auto const wanted = least == most               ? std::to_string(least)
                      : std::ssize(words) < least ? fmt::format("at least {}", least)
                                                  : fmt::format("at most {}", most);
  fail(fmt::format("`{}` has {} arguments here, but takes {}", excerpt(keyword), words.size(), wanted));
}

double Line::number(std::size_t word) const {
  auto const value = parse_number(words[word]);
  if (!value || !std::isfinite(*value)) refuse(word, "a finite number");
  return *value;
}

std::optional<std::string> Line::locate(std::string const& path) const {
  std::error_code absent;
  std::array candidates{fs::path(path), fs::path(file).parent_path() / path};
  if (looks_beside_first) std::swap(candidates[0], candidates[1]);
  for (auto const& candidate : candidates)
    if (fs::exists(candidate, absent)) return candidate;
  return std::nullopt;
}

CfgLines read_cfg_lines(std::string const& path, bool looks_beside_first) {
  Reader reader;
  reader.looks_beside_first = looks_beside_first;
  reader.read(path, "");
  auto& lines = reader.all.lines;
  Definitions definitions{take(reader.all, "define", 1, true)};
  for (auto& line : lines) definitions.expand(line, std::exchange(line.words, {}));
  Loops loops{take(reader.all, "loop", 3, false)};
  for (auto const& line : lines) loops.expand(line, 0);
  return {std::move(loops.expanded), std::move(reader.all.files), std::move(reader.all.warnings)};
}

}  // namespace granary::io::amptools
