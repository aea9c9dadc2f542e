// For readers that tell of the columns that they pass over.
#pragma once

#include <granary/io.hpp>

namespace granary::io {

struct ColumnTable {
  Columns wanted;
  bool has_more_numbers = false;  ///< in the column after the last of the wanted ones, in every row
};

ColumnTable read_column_table(std::string const& path, ColumnOptions const& options);

}  // namespace granary::io
