#pragma once

#include <functional>
#include <granary/index.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace granary::io {

struct DenseMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> entries;  ///< column-major
};

/// Like read_text, but a file whose name ends in .gz is unpacked.
std::string read_packed_text(std::string const& path);

/// Whether the text begins as Matrix Market does.
bool is_matrix_market(std::string_view text);

/// A matrix of any shape, from the text of the file `path`. `before_allocating` is told the rows and columns, and may
/// throw to refuse them.
DenseMatrix parse_matrix_market(std::string const& path, std::string_view text,
                                std::function<void(Index, Index)> const& before_allocating);

}  // namespace granary::io
