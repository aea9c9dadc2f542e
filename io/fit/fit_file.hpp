// A fit's files: its data, and the model and result that an output adds to them.
#pragma once

#include <functional>
#include <granary/io.hpp>

#include "core/fit/host/problem.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

struct FitFile {
  /// The formula and the parameters are empty unless the file is an output. The sets have no parameter map yet, unless
  /// they have models of their own.
  fit::Problem problem;
  std::vector<std::vector<double>> edges;  ///< of each set; empty where it is x-y data
  std::vector<std::string> each;           ///< the names that have a parameter per set
  std::vector<Index> lines;                ///< of the points, in a text file
  bool derived_sigma = false;              ///< sigma is the root of the counts, not part of the data

  /// Above 0 if the one set has a row of y and sigma for each of so many fits.
  Index rows = 0;
  std::map<std::string, std::vector<double>> row_starts = {};  ///< of the parameters that have one for each row

  bool has_third_column = false;  ///< of numbers, in a text file whose first two are read

  /// Where point i of a set stands in the file, for a message.
  [[nodiscard]] std::string place(std::size_t set, std::size_t i) const;
};

/// Reads HDF5 or text columns. `before_allocating` is told the number of rows, or 0, and the number of points in each.
FitFile read_fit_file(std::string const& path, std::optional<ColumnOptions> const& columns,
                      std::function<void(double rows, double points)> const& before_allocating);

}  // namespace granary::io
