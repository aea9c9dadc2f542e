// The separator is the one under which most lines are rows of numbers. Whatever comes before the first such row is
// title or header; after it, every line must be a row, a comment or blank.
#include "io/text/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

using Cells = std::vector<std::string_view>;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// What a spreadsheet writes for a formula that failed looks like a comment, but stands for a value.
bool begins_with_error_value(std::string_view text) {
  constexpr std::array errors{"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",  "#NUM!",  "#NAME?",
                              "#NULL!", "#NV",     "#WERT!",  "#ZAHL!", "#BEZUG!"};
  return text.starts_with('#') &&
         std::find(errors.begin(), errors.end(), text.substr(0, text.find_first_of(";,\t \""))) != errors.end();
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (begins_with_error_value(line.substr(line.starts_with('"') ? 1 : 0))) return false;
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("//") || line.starts_with("\"#");
}

/// A space stands for any run of spaces and tabs. Separators within quotes do not count, and empty cells at the end of
/// the line are dropped.
Cells cells_of(std::string_view line, char separator) {
  bool const spaces = separator == ' ';
  Cells cells;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || !(line[i] == separator || (spaces && line[i] == '\t')))) continue;
    auto cell = trimmed(line.substr(start, i - start));
    start = i + 1;
    if (spaces && cell.empty()) continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trimmed(cell.substr(1, cell.size() - 2));
    if (spaces && cell.starts_with('#') && !begins_with_error_value(cell)) break;
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// Whether the cell reads as 1,234 or 12,345,678.9 does, with `mark` between thousands.
bool looks_grouped(std::string_view cell, char mark) {
  cell.remove_prefix(std::min(cell.find_first_of("0123456789"), cell.size()));
  cell = cell.substr(0, cell.find(mark == ',' ? '.' : ','));
  if (cell.size() < 5 || cell.size() % 4 == 0 || cell.front() == '0') return false;
  for (std::size_t i = 0; i < cell.size(); ++i)
    if ((cell.size() - i) % 4 == 0 ? cell[i] != mark : !is_digit(cell[i])) return false;
  return true;
}

std::optional<double> number_in(std::string_view cell, char decimal) {
  char const grouping = decimal == ',' ? '.' : ',';
  if (cell.find(',') == std::string_view::npos && decimal == '.') return parse_number(cell);
  if (cell.ends_with(',') || (cell.find(grouping) != std::string_view::npos && !looks_grouped(cell, grouping)))
    return std::nullopt;
  std::string plain(cell);
  std::erase(plain, grouping);
  std::replace(plain.begin(), plain.end(), ',', '.');
  return parse_number(plain);
}

bool is_number(std::string_view cell) {
  return number_in(cell, '.') || number_in(cell, ',');
}

/// As spreadsheets, R, pandas and people mark a value that they lack.
bool marks_missing(std::string_view cell) {
  constexpr std::array marks{"", "-", "--", "\u2013", "\u2014", "?", ".", "na", "n/a", "n.a.", "<na>", "null", "none"};
  return begins_with_error_value(cell) ||
         (cell.size() <= 4 && std::find(marks.begin(), marks.end(), lower_case(cell)) != marks.end());
}

/// How the file reads under one separator.
struct Dialect {
  char separator;
  std::vector<std::size_t> columns;  ///< from 0; empty while the header that names them has not been found
  std::size_t header_cells = 0;
  Index first_line = 0;  ///< of the data
  Index rows = 0;        ///< among the lines looked at

  [[nodiscard]] std::size_t numbers_in(Cells const& cells) const {
    return std::count_if(columns.begin(), columns.end(),
                         [&](std::size_t c) { return c < cells.size() && is_number(cells[c]); });
  }
  [[nodiscard]] bool is_row_with_gaps(Cells const& cells) const {
    auto const gaps = std::count_if(columns.begin(), columns.end(),
                                    [&](std::size_t c) { return c >= cells.size() || marks_missing(cells[c]); });
    if (numbers_in(cells) + gaps != columns.size()) return false;
    if (columns.size() != 1) return numbers_in(cells) > 0;
    return (columns[0] < cells.size() && !cells[columns[0]].empty()) ||
           std::all_of(cells.begin(), cells.end(), [](auto cell) { return cell.empty() || is_number(cell); });
  }
};

/// The wanted columns, or nothing if one of their names is not among the cells.
std::vector<std::size_t> resolve(std::vector<std::string> const& wanted, Cells const& header) {
  std::vector<std::size_t> columns;
  for (auto const& name : wanted) {
    auto const number = parse_integer(name);
    auto found = std::find(header.begin(), header.end(), name);
    if (found == header.end())
      found =
          std::find_if(header.begin(), header.end(), [&](auto cell) { return lower_case(cell) == lower_case(name); });
    if (!number && found == header.end()) return {};
    columns.push_back(number ? *number - 1 : found - header.begin());
  }
  return columns;
}

class ColumnReader {
 public:
  ColumnReader(std::string path, ColumnOptions options, ColumnLeeway leeway)
      : path_(std::move(path)), options_(std::move(options)), leeway_(leeway), text_(read_text(path_)) {}

  ColumnTable read() {
    Dialect dialect = best_dialect(options_.columns);
    if (dialect.rows == 0 && leeway_.allows_lone_column) {
      Dialect const lone = best_dialect({"1"});
      bool is_lone = lone.rows > 0;
      if (is_lone) for_rows(lone, [&](Index /*line*/, Cells const& cells) { is_lone = is_lone && cells.size() == 1; });
      if (is_lone) dialect = lone;
    }
    if (dialect.rows == 0) fail_without_rows(dialect);
    char const decimal = options_.decimal ? *options_.decimal : decimal_mark(dialect);

    Columns result{std::vector<std::vector<double>>(dialect.columns.size()), {}};
    std::size_t const last_wanted = *std::max_element(dialect.columns.begin(), dialect.columns.end());
    std::size_t width = 0;
    bool has_more_numbers = true;
    for_rows(dialect, [&](Index line, Cells const& cells) {
      bool has_gap = false;
      for (std::size_t k = 0; k < dialect.columns.size(); ++k) {
        std::size_t const column = dialect.columns[k];
        std::string_view const cell = column < cells.size() ? cells[column] : "";
        auto const value = number_in(cell, decimal);
        bool const is_gap = value ? !std::isfinite(*value) : marks_missing(cell);
        if (is_gap ? !leeway_.allows_missing : !value)
          fail(line, fmt::format("column {} {}, but a finite number is wanted{}", column + 1,
                                 cell.empty() ? "is empty" : fmt::format("holds '{}'", excerpt(cell)),
                                 is_gap ? leeway_.advice_on_missing : ""));
        result.values[k].push_back(is_gap ? std::nan("") : *value);
        has_gap = has_gap || is_gap;
      }
      result.lines.push_back(line);
      if (has_gap) return;
      // Between spaces, a missing cell would shift the others into its place.
      std::size_t const leading =
          std::find_if_not(cells.begin() + static_cast<Index>(last_wanted), cells.end(), is_number) - cells.begin();
      if (dialect.separator == ' ' && width != 0 && leading != width)
        fail(line, fmt::format("there are {} columns, but {} in the rows above", leading, width));
      width = leading;
      has_more_numbers = has_more_numbers && leading > last_wanted + 1;
    });
    require_plausible_start(dialect, result);
    return {std::move(result), has_more_numbers};
  }

 private:
  [[noreturn]] void fail(Index line, std::string const& why) const {
    throw InputError(fmt::format("{}, line {}: {}", path_, line, why));
  }

  [[noreturn]] void fail_without_rows(Dialect const& dialect) const {
    auto const wanted = fmt::format("{}", fmt::join(options_.columns, ", "));
    auto const where = options_.skip > 0 ? fmt::format(" after line {}", options_.skip) : "";
    if (dialect.columns.empty())
      throw InputError(fmt::format("{}: no header line{} names all of the columns {}", path_, where, wanted));
    throw InputError(fmt::format("{}: no row{} has numbers in all of the columns {}", path_, where, wanted));
  }

  [[nodiscard]] Dialect best_dialect(std::vector<std::string> const& wanted) const {
    Dialect dialect = survey(';', wanted);
    for (char const separator : {'\t', ',', ' '})
      if (Dialect other = survey(separator, wanted);
          other.rows > dialect.rows || (dialect.columns.empty() && dialect.rows == 0))
        dialect = std::move(other);
    return dialect;
  }

  [[nodiscard]] Dialect survey(char separator, std::vector<std::string> const& wanted) const {
    constexpr Index enough = 1000;
    Dialect dialect{separator, resolve(wanted, {})};
    Index gaps_from = 0;  // the line, if rows with gaps come just before the first whole one
    bool const named = dialect.columns.empty();
    // The rows of a single column are numbered, so a gap that passed for a header would shift them all.
    bool const begins_at_gaps = leeway_.allows_missing || (leeway_.has_channels && wanted.size() == 1);
    Lines lines(text_);
    for (auto line = lines.next(); line && (dialect.rows == 0 || lines.number() < dialect.first_line + enough);
         line = lines.next()) {
      bool const comment = is_comment(*line);
      auto const cells = cells_of(comment ? trimmed(*line).substr(1) : *line, separator);
      if (auto columns = named && dialect.rows == 0 ? resolve(wanted, cells) : std::vector<std::size_t>();
          !columns.empty()) {
        dialect.columns = std::move(columns);
        dialect.header_cells = cells.size();
      } else if (!comment && lines.number() > options_.skip && !dialect.columns.empty() &&
                 dialect.numbers_in(cells) == dialect.columns.size()) {
        if (dialect.rows++ == 0) dialect.first_line = gaps_from > 0 ? gaps_from : lines.number();
      } else if (begins_at_gaps && !comment && !cells.empty() && lines.number() > options_.skip) {
        if (gaps_from == 0) gaps_from = lines.number();
        if (!dialect.is_row_with_gaps(cells)) gaps_from = 0;
      }
    }
    return dialect;
  }

  template <class Visit>
  void for_rows(Dialect const& dialect, Visit const& visit) const {
    Lines lines(text_);
    while (auto const line = lines.next()) {
      if (lines.number() < dialect.first_line || is_comment(*line)) continue;
      if (auto const cells = cells_of(*line, dialect.separator); !cells.empty()) visit(lines.number(), cells);
    }
  }

  /// A value such as 1,234 says nothing by itself. It follows the file's other values or, failing that, the custom of
  /// the separator: decimal commas go with semicolons.
  [[nodiscard]] char decimal_mark(Dialect const& dialect) const {
    struct Seen {
      Index line = 0;
      std::string_view cell;
    };
    Seen certain[2];
    Seen doubtful[2];  // for the point and the comma
    for_rows(dialect, [&](Index line, Cells const& cells) {
      for (std::size_t const column : dialect.columns) {
        auto const cell = column < cells.size() ? cells[column] : "";
        auto const last = cell.find_last_of(".,");
        if (last == std::string_view::npos || !is_number(cell)) continue;
        bool const grouped = looks_grouped(cell, cell[last]);
        Seen& seen = (grouped ? doubtful : certain)[cell[last] == ',' ? 1 : 0];
        if (seen.line == 0) seen = {line, cell};
      }
    });
    if (certain[0].line != 0 && certain[1].line != 0)
      fail(certain[1].line,
           fmt::format("'{}' has a decimal comma, but '{}' on line {} has a decimal point; use one of them",
                       excerpt(certain[1].cell), excerpt(certain[0].cell), certain[0].line));
    if (certain[0].line != 0 || certain[1].line != 0) return certain[0].line != 0 ? '.' : ',';
    char const custom = dialect.separator == ';' ? ',' : '.';
    bool const has_no_custom = leeway_.has_channels && dialect.columns.size() == 1;
    bool const doubts_comma = custom == '.' || (has_no_custom && doubtful[0].line == 0);
    if (Seen const& odd = doubtful[doubts_comma ? 1 : 0]; odd.line != 0)
      fail(odd.line,
           fmt::format("'{}' may have a decimal mark or a thousands separator; say which with --decimal point or "
                       "--decimal comma",
                       excerpt(odd.cell)));
    return custom;
  }

  /// What was taken for title and header must not be data with a fault in it.
  void require_plausible_start(Dialect const& dialect, Columns const& result) const {
    Cells above;
    Cells first;
    Index above_line = 0;
    Lines lines(text_);
    for (auto line = lines.next(); lines.number() <= dialect.first_line && line; line = lines.next()) {
      auto cells = cells_of(*line, dialect.separator);
      if (lines.number() == dialect.first_line) {
        first = std::move(cells);
      } else if (lines.number() > options_.skip && !cells.empty() && !is_comment(*line)) {
        above = std::move(cells);
        above_line = lines.number();
      }
    }
    if (above.size() == 1 && std::count(above[0].begin(), above[0].end(), '"') == 1 &&
        dialect.numbers_in(cells_of(above[0].substr(above[0].find('"') + 1), dialect.separator)) > 0)
      fail(above_line, "a cell in quotes goes on from the line before; put each row on one line");
    // Between spaces, "Run 7" is a title, and so is a line with more words than a row has cells.
    bool const like_a_row = dialect.separator != ' ' || (!above.empty() && above.size() <= first.size() &&
                                                         std::any_of(above[0].begin(), above[0].end(), is_digit));
    if (like_a_row && dialect.numbers_in(above) > 0)
      fail(above_line,
           fmt::format("'{}' has numbers in only some of the wanted columns. Mend it or, if it is no data, pass "
                       "it over with --skip {}.",
                       excerpt(fmt::format("{}", fmt::join(above, " "))), above_line));
    if (dialect.header_cells != 0 &&
        (dialect.separator == ' ' ? dialect.header_cells != first.size() : dialect.header_cells < first.size()))
      fail(dialect.first_line,
           fmt::format("there are {} columns, but the header names {}; choose the columns by number", first.size(),
                       dialect.header_cells));
    auto const all_digits = [](std::string_view cell) {
      return cell.find_first_not_of("-0123456789") == std::string_view::npos;
    };
    if (dialect.separator == ',' && above.size() >= 2 && first.size() == 2 * above.size() &&
        std::all_of(first.begin(), first.end(), all_digits))
      fail(result.lines.front(),
           fmt::format("there are {} cells under a header of {}, so commas seem to be both separators and "
                       "decimal marks. Save it with semicolons, or use --skip {}.",
                       first.size(), above.size(), above_line));
  }

  std::string path_;
  ColumnOptions options_;
  ColumnLeeway leeway_;
  std::string text_;
};

}  // namespace

ColumnTable read_column_table(std::string const& path, ColumnOptions const& options, ColumnLeeway leeway) {
  for (auto const& column : options.columns)
    if (parse_integer(column).value_or(1) < 1)
      throw InputError(fmt::format("columns count from 1, so there is no column {}", column));
  return ColumnReader(path, options, leeway).read();
}

Columns read_columns(std::string const& path, ColumnOptions const& options) {
  return read_column_table(path, options).wanted;
}

}  // namespace granary::io
