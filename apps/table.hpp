#pragma once

#include <string>
#include <vector>

namespace granary::app {

using Row = std::vector<std::string>;

/// Columns as wide as their widest cell. `alignment` has an l or r for each; empty columns are left out.
std::string table_text(std::vector<Row> const& rows, std::string const& alignment);

/// A line of CSV. A cell that a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_line(Row const& row);

/// With all its digits; empty for NaN.
std::string exact_text(double value);

/// With four significant digits, and no exponent unless it is tiny; "-" for NaN.
std::string rate_text(double value);

}  // namespace granary::app
