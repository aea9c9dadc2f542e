#include "io/amplitude/cfg_syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/amplitude/host/model.hpp"
#include "io/amplitude/cfg_factors.hpp"
#include "io/amplitude/data_readers.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

constexpr Index any = std::numeric_limits<Index>::max();

struct Counts {
  Index least, most;
};

std::map<std::string, Counts> const keywords{
    {"accmc", {2, any}},     {"amplitude", {4, any}}, {"bkgnd", {2, any}},   {"constrain", {6, any}},
    {"data", {2, any}},      {"fit", {1, 1}},         {"formula", {1, any}}, {"genmc", {2, any}},
    {"gpudevice", {2, 2}},   {"initialize", {6, 8}},  {"keyword", {3, 3}},   {"neg2lnlikcontrib", {1, any}},
    {"normintfile", {2, 3}}, {"parameter", {2, 5}},   {"permute", {5, any}}, {"reaction", {3, any}},
    {"scale", {4, 4}},       {"sum", {2, any}}};

/// Each thing once, with its first line, and then each piece of advice once.
class Unsupported {
 public:
  void add(Line const& line, std::string const& what, std::string const& advice = "") {
    constexpr std::size_t most_named = 50;
    if (said_.insert(what).second && ++count_ <= most_named) things_.push_back(line.place + ": " + what);
    if (!advice.empty() && said_.insert(advice).second) advice_.push_back(advice);
  }

  void refuse_any() const {
    if (count_ == 1)
      throw InputError(fmt::format("{}{}{}", things_[0], advice_.empty() ? "" : ". ", fmt::join(advice_, "")));
    if (count_ > 1)
      throw InputError(fmt::format("{} things in this cfg are not supported:\n  {}{}{}", count_,
                                   fmt::join(things_, "\n  "), advice_.empty() ? "" : "\n", fmt::join(advice_, "\n")));
  }

 private:
  std::set<std::string> said_;
  std::vector<std::string> things_, advice_;
  std::size_t count_ = 0;
};

void add_unknown_keyword(Line const& line, Unsupported& unsupported) {
  auto const word = lower_case(line.keyword);
  if (word == "datafile" || word == "genmcfile" || word == "accmcfile")
    return unsupported.add(line, fmt::format("`{}` is no longer part of the language; write `{} REACTION READER FILE`",
                                             word, word.substr(0, word.size() - 4)));
  if (word.starts_with("pdf")) return unsupported.add(line, "the pdf keywords are not supported, as in AmpTools");
  std::set<std::string> known{"define", "include", "loop"};
  for (auto const& entry : keywords) known.insert(entry.first == "neg2lnlikcontrib" ? "neg2LnLikContrib" : entry.first);
  unsupported.add(
      line, fmt::format("'{}' is not a keyword", excerpt(line.keyword)),
      fmt::format("The keywords are {}, and any that a `keyword` line above allows.", fmt::join(known, ", ")));
}

void check_keywords(std::vector<Line>& lines, Unsupported& unsupported) {
  std::map<std::string, Counts> allowed;
  for (auto& line : lines) {
    auto found = allowed.find(line.keyword);
    if (found == allowed.end() && !keywords.contains(lower_case(line.keyword))) {
      add_unknown_keyword(line, unsupported);
      continue;
    }
    if (found == allowed.end()) line.keyword = lower_case(line.keyword);
    Counts const counts = found != allowed.end() ? found->second : keywords.at(line.keyword);
    line.require_words(counts.least, counts.most);
    // AmpTools needs a line that allows `formula`.
    if (line.keyword != "keyword" || line.words[0] == "formula") continue;
    if (keywords.contains(line.words[0])) line.refuse(0, "a new keyword");
    auto const count = [&](std::size_t word) {
      auto const value = parse_integer(line.words[word]);
      if (!(value >= 0)) line.refuse(word, "a number of arguments");
      return *value;
    };
    allowed[line.words[0]] = {count(1), count(2)};
  }
}

void check_classes(std::vector<Line> const& lines, Unsupported& unsupported) {
  auto const built_in = amplitude::class_names();
  auto const formulas = formulas_in(lines);
  auto const is_formula = [&](std::string const& name) {
    return name == amplitude::formula_class ||
           (formulas.function(name) != nullptr && formulas.function(name)->name == name);
  };
  for (auto const& line : lines) {
    if (line.keyword == "amplitude" && !built_in.contains(line.words[3]) && !is_formula(line.words[3]))
      unsupported.add(
          line, fmt::format("there is no amplitude class '{}'", excerpt(line.words[3])),
          fmt::format(
              "The classes are {}. A line such as `formula Pole(M, G) = 1/(M^2 - mass(23)^2 - i*M*G)` defines another.",
              fmt::join(built_in, ", ")));
    if (line.keyword == "neg2lnlikcontrib" && !is_formula(line.words[0]))
      unsupported.add(line, fmt::format("there is no penalty class '{}'", excerpt(line.words[0])),
                      "A penalty is a formula, as in `neg2LnLikContrib Formula (([m] - 1.3)/0.01)^2`.");
  }
}

void check_readers(std::vector<Line> const& lines, Unsupported& unsupported) {
  std::set<std::string> without_simulation;
  for (auto const& line : lines)
    if (line.keyword == "normintfile" && line.words.size() == 3) without_simulation.insert(line.words[0]);
  for (auto const& line : lines) {
    auto const role = std::find(sample_keywords.begin(), sample_keywords.end(), line.keyword) - sample_keywords.begin();
    if (role == std::ssize(sample_keywords) ||
        (role >= amplitude::accepted && without_simulation.contains(line.words[0])))
      continue;
    if (std::count(reader_names().begin(), reader_names().end(), line.words[1]) == 0)
      unsupported.add(line, fmt::format("there is no data reader '{}'", excerpt(line.words[1])),
                      fmt::format("The readers are {}.", fmt::join(reader_names(), ", ")));
  }
}

}  // namespace

bool is_keyword(std::string const& word) {
  return keywords.contains(word);
}

void check_syntax(std::vector<Line>& lines) {
  Unsupported unsupported;
  try {
    check_keywords(lines, unsupported);
  } catch (InputError const&) {
    unsupported.refuse_any();  // those came first
    throw;
  }
  check_classes(lines, unsupported);
  check_readers(lines, unsupported);
  unsupported.refuse_any();
}

}  // namespace granary::io::amptools
