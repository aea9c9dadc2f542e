// For readers that tell of the columns that they pass over, or can do without some.
#pragma once

#include <granary/io.hpp>

namespace granary::io {

struct ColumnTable {
  Columns wanted;
  bool has_more_numbers = false;  ///< in the column after the last of the wanted ones, in every row
};

struct ColumnLeeway {
  bool allows_missing = false;         ///< empty cells, and those such as NaN or n/a, become NaN
  bool allows_lone_column = false;     ///< a table of one column gives that, in place of the wanted ones
  bool has_channels = false;           ///< a single column has counts, and its rows are their channels
  char const* advice_on_missing = "";  ///< ends the message about such a cell, where it is not allowed
};

ColumnTable read_column_table(std::string const& path, ColumnOptions const& options, ColumnLeeway leeway = {});

}  // namespace granary::io
