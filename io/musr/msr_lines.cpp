#include "io/musr/msr_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::io::msr {

std::vector<std::string> Line::words(char const* separators) const {
  auto const pieces = split(std::string_view(text).substr(0, text.find('(', 1)), separators);
  return {pieces.begin(), pieces.end()};
}

std::string Line::key() const {
  return lower_case(text.substr(0, text.find_first_of(" \t(", 1)));
}

void Line::fail(std::string const& why) const {
  throw musr::at_line(number, why);
}

void Line::unexpected(std::string_view found, std::string const& wanted) const {
  fail(fmt::format("found '{}', but {} is wanted", excerpt(found), wanted));
}

double Line::real(std::string_view word) const {
  auto const value = parse_number(word);
  if (!value || !std::isfinite(*value))
    unexpected(word, word.find(',') == std::string_view::npos ? "a finite number"
                                                              : "a number with a decimal point and no comma");
  return *value;
}

Index Line::integer(std::string_view word, Index least, Index most) const {
  auto const value = parse_integer(word);
  if (!value || *value < least || *value > most)
    unexpected(word, fmt::format("a whole number from {} to {}", least, most));
  return *value;
}

musr::Reference Line::reference(std::string_view word, musr::Setup const& setup) const {
  using Kind = musr::Reference::Kind;
  auto const stem = lower_case(word.substr(0, 3));
  Kind const kind = stem == "map" ? Kind::map : stem == "fun" ? Kind::function : Kind::parameter;
  Index const which = parse_integer(word.substr(kind == Kind::parameter ? 0 : 3)).value_or(0);
  if (which < 1 || (kind == Kind::parameter && which > std::ssize(setup.parameters)))
    unexpected(word, fmt::format("mapN, funN or a parameter's number from 1 to {}", setup.parameters.size()));
  if (kind == Kind::function && !setup.functions.contains(which))
    fail(fmt::format("the FUNCTIONS block does not define fun{}", which));
  return {kind, which};
}

musr::Range Line::range(std::string_view begin, std::string_view end) const {
  using From = musr::Bound::From;
  auto const bound = [&](std::string_view word, std::string_view name, From from) {
    if (lower_case(word.substr(0, 3)) != name) return musr::Bound{From::zero, real(word)};
    return musr::Bound{from, word.size() == 3 ? 0 : static_cast<double>(integer(word.substr(3), -(Index{1} << 30)))};
  };
  return {bound(begin, "fgb", From::first_good_bin), bound(end, "lgb", From::last_good_bin), number};
}

namespace {

class Sorter {
 public:
  explicit Sorter(MsrFile& file) : file_(file) {}

  Blocks run() {
    bool after_rule = false;  // after an empty line, or one of #s
    for (Lines lines(file_.text); auto const whole = lines.next();) {
      if (whole->size() > 100000) throw musr::at_line(lines.number(), "a line may have up to 100000 characters");
      Line const line{lines.number(), with_plain_spaces(trimmed(whole->substr(0, whole->find('#'))))};
      if (!line.text.empty()) take(line, after_rule);
      if (block_.empty() && blocks_.title.empty() && !line.text.empty()) blocks_.title = trimmed(*whole);
      after_rule = line.text.empty() && (after_rule || trimmed(*whole).empty() || trimmed(*whole).starts_with("###"));
    }
    return std::move(blocks_);
  }

 private:
  void take(Line const& line, bool after_rule) {
    std::string const key = line.key();
    bool const upper = line.text.starts_with(upper_case(key));
    bool const alone = line.text.size() == key.size();
    // In a title and in the blocks that are only kept, such words can also begin ordinary lines.
    bool const may_open = into_ != nullptr || alone || (upper && !(block_.empty() && blocks_.title.empty()));
    if (may_open && open(key, line)) return;
    if (unknown_ && belongs(key))
      unknown_->fail(fmt::format("'{}' is not known in a {} block", excerpt(unknown_->text), upper_case(block_)));
    bool const is_name = key.size() > 2 && std::all_of(key.begin(), key.end(), [](unsigned char c) {
                           return std::isalpha(c) != 0 || c == '_';
                         });
    if (after_rule && upper && is_name && !block_.empty() && !belongs(key) && (block_ != "theory" || alone)) {
      file_.warnings.push_back(
          fmt::format("line {}: the block {} is unknown, and plays no part in the fit", line.number, upper_case(key)));
      unknown_ = line;
      into_ = nullptr;
    }
    if (into_ != nullptr) into_->push_back(line);
    if (block_ == "fourier" && !unknown_) blocks_.fourier.push_back(line);
    if (block_ == "plot" && !unknown_) blocks_.plots.back().push_back(line);
    if (block_ == "statistic" && !unknown_) file_.statistic_lines.push_back(line.number);
  }

  /// Whether the block that is open, or was before an unknown one, has lines that begin so.
  [[nodiscard]] bool belongs(std::string const& key) const {
    return block_ == "commands" ? is_command(key) : (block_ == "run" || block_ == "global") && is_run_key(key);
  }

  bool open(std::string const& key, Line const& line) {
    std::map<std::string, BlockLines*> const known{{"fitparameter", &blocks_.parameters},
                                                   {"theory", &blocks_.theory},
                                                   {"functions", &blocks_.functions},
                                                   {"global", &blocks_.global},
                                                   {"commands", &blocks_.commands},
                                                   {"run", nullptr},
                                                   {"fourier", nullptr},
                                                   {"plot", nullptr},
                                                   {"statistic", nullptr}};
    if (!known.contains(key)) return false;
    block_ = key;
    unknown_.reset();
    into_ = key == "run" ? &blocks_.runs.emplace_back(1, line) : known.at(key);
    if (key == "fourier" || key == "plot") file_.without_effect.insert(upper_case(key));
    if (key == "plot") blocks_.plots.emplace_back(1, line);
    if (key == "statistic") file_.statistic_lines.push_back(line.number);
    return true;
  }

  MsrFile& file_;
  Blocks blocks_;
  std::string block_;
  BlockLines* into_ = nullptr;
  std::optional<Line> unknown_;
};

}  // namespace

Blocks blocks_of(MsrFile& file) {
  return Sorter(file).run();
}

}  // namespace granary::io::msr
