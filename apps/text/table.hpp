#pragma once

#include <string>
#include <vector>

namespace granary::app {

using Row = std::vector<std::string>;
/// Headings, each with the text of its cell.
using Cells = std::vector<std::pair<std::string, std::string>>;

/// Columns as wide as their widest cell. `alignment` has an l or r for each; empty columns are left out.
std::string table_text(std::vector<Row> const& rows, std::string const& alignment);

struct Table {
  std::string title;
  Row header;
  std::string alignment;
  std::vector<Row> rows = {};

  /// The columns that are not empty.
  [[nodiscard]] std::vector<std::size_t> used_columns() const;
  /// Takes away the heading of each column whose cells are all empty, so that it is not shown.
  void drop_empty_columns();
};

/// Both begin with an empty line, and are empty if there are no rows.
std::string table_text(Table const& table);
std::string table_markdown(Table const& table);

/// So that no dialect makes markup, HTML, a link or a mention of it.
std::string markdown_text(std::string const& text);

/// A line of CSV. A cell that a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_line(Row const& row);

/// Lines of CSV, under a header with the headings that any row has.
std::string csv_with_all_columns(std::vector<Cells> const& rows);

/// To the place of the error's second digit. Without an error above 0, with twelve digits.
std::string value_to_its_error(double value, double error);

/// With all its digits; empty for NaN.
std::string exact_text(double value);

/// With four significant digits, and no exponent unless it is tiny; "-" for NaN.
std::string rate_text(double value);

}  // namespace granary::app
