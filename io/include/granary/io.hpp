// Reading granary's file formats into host memory. Bad files throw InputError, naming the file and the place.
#pragma once

#include <functional>
#include <granary/error.hpp>
#include <granary/index.hpp>
#include <granary/measurement.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace granary::io {

using Facts = std::vector<std::pair<std::string, std::string>>;

struct Provenance {
  Facts run;
  std::vector<Facts> ranks;
};

/// What a command had to say beside its rates and its answer.
struct Remarks {
  std::vector<std::string> warnings = {};  ///< about the problem and its answer
  std::vector<std::string> failures = {};  ///< each a reason why the answer cannot be used, or is incomplete
  std::vector<std::string> advice = {};    ///< on how the job was placed or measured
};

struct Results {
  std::vector<Measurement> measurements;
  std::string answer;  ///< JSON
  Provenance provenance;
  std::optional<Remarks> remarks = {};  ///< absent from files of format 1
  bool solved_input = false;            ///< whether the problem was a user's, and not a generated one
};

/// Reads what any granary command wrote with -o.
Results read_results(std::string const& path);

struct SquareMatrix {
  Index n = 0;
  std::vector<double> entries;  ///< column-major
};

/// Reads a real, integer or pattern matrix in any of Matrix Market's layouts and symmetries. `before_allocating` is
/// told the order, and may throw to refuse it.
SquareMatrix read_matrix_market(std::string const& path, std::function<void(Index)> const& before_allocating = {});

struct ColumnOptions {
  std::vector<std::string> columns = {"1", "2"};  ///< numbers from 1, or names in the header
  Index skip = 0;                                 ///< lines
  std::optional<char> decimal = std::nullopt;     ///< '.' or ','; the other one then groups thousands
};

struct Columns {
  std::vector<std::vector<double>> values;  ///< one vector per wanted column
  std::vector<Index> lines;                 ///< where each row stood in the file
};

/// Reads columns of numbers that are separated by semicolons, tabs, commas or spaces, below any title or header.
Columns read_columns(std::string const& path, ColumnOptions const& options = {});

}  // namespace granary::io
