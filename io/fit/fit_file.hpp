// A fit's files: its data, and the model and result that an output adds to them.
#pragma once

#include <functional>
#include <granary/io.hpp>

#include "core/fit/host/problem.hpp"
#include "core/fit/host/survey.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

struct BinWidths {
  double least = HUGE_VAL;
  double most = 0;
  double rounding = 0;  ///< of edges that were kept in single precision

  static BinWidths between(fit::Survey const& edges);
};

/// The bins of a data set. In two dimensions, its variable y has their centres along the second.
struct Binning {
  std::vector<double> edges;         ///< empty for x-y data
  std::vector<double> edges_y = {};  ///< empty in one dimension
  bool x_is_first_axis = false;      ///< as numpy.histogram2d has it; otherwise x runs fastest
  /// In place of the edges, if those stay on the device: for each axis, of the bins that are fitted.
  std::vector<BinWidths> widths_on_device = {};

  /// 0 for x-y data.
  [[nodiscard]] int axes() const;
  /// Of the counts.
  [[nodiscard]] hdf5::Extents shape() const;
  // For each bin, along x or along y.
  [[nodiscard]] std::vector<double> centres(bool along_y) const;
  [[nodiscard]] std::vector<double> widths(bool along_y) const;
  /// As its x, and as its variable y.
  void give_centres(fit::DataSet& set) const;
};

/// Of a group whose /counts have this shape.
Binning read_binning(hdf5::Node const& group, hdf5::Extents const& shape);

/// Which of a file's points are fitted, and how.
struct PointChoice {
  std::vector<std::string> ranges = {};  ///< each A:B or NAME=A:B, where either end may be left out
  bool skips_missing = false;
  bool integrates = false;
};

struct FitFile {
  /// The formula and the parameters are empty unless the file is an output. The sets have no parameter map yet, unless
  /// they have models of their own.
  fit::Problem problem;
  std::vector<Binning> binnings = {};  ///< of each set, or none
  std::vector<std::string> each = {};  ///< the names that have a parameter per set
  std::vector<Index> lines = {};       ///< of the points, in a text file
  bool derived_sigma = false;          ///< sigma is the root of the counts, not part of the data

  /// Above 0 if the one set has a row of y and sigma for each of so many fits.
  Index rows = 0;
  std::map<std::string, std::vector<double>> row_starts = {};  ///< of the parameters that have one for each row

  bool has_third_column = false;  ///< of numbers, in a table whose first two are read
  bool is_calibrated = false;     ///< its bins are channels, and x is their energy
  std::vector<std::string> warnings = {};

  PointChoice choice = {};
  /// Once that has left points out: each set as it was read, and which of its points the problem has.
  std::vector<fit::DataSet> whole = {};
  std::vector<std::vector<Index>> kept = {};
  Index missing_points = 0;

  [[nodiscard]] bool is_binned(std::size_t set) const { return set < binnings.size() && binnings[set].axes() > 0; }
  [[nodiscard]] bool is_poisson(std::size_t set) const;
  [[nodiscard]] bool holds_counts(std::size_t set) const {
    return is_poisson(set) || (is_binned(set) && problem.sets[set].sigma.empty());
  }
  /// Where point i of one of the problem's sets stands in the file, for a message.
  [[nodiscard]] std::string place(std::size_t set, std::size_t i) const;
};

struct FitFileOptions {
  /// Of a table. With one column, that has counts; with none, the first two or the only one are taken.
  ColumnOptions table = {{}};
  std::map<std::string, std::string> variables = {};  ///< by name: a column of a table, or a dataset
  bool allows_missing = false;                        ///< which then become NaN
  bool is_calibrated = false;                         ///< x is a .Spe file's energy
  std::string histogram = {};                         ///< its name in a ROOT file
  bool formula_has_y = false;                         ///< if so, a large .npy array is one histogram instead of rows
  /// It is told the number of rows, or 0, and the number of points in each.
  std::function<void(double rows, double points)> before_allocating = [](double, double) {};
};

/// Reads HDF5, a table as text or .npy, ORTEC's .Spe, or a ROOT file.
FitFile read_fit_file(std::string const& path, FitFileOptions const& options);

/// Those of a PointChoice, for the variables that this set has.
fit::Ranges parse_ranges(std::vector<std::string> const& texts, fit::DataSet const& set);

/// x-y data can be integrated if their x are the centres of equal bins.
inline bool is_even_step(double step, double mean_step) {
  return std::abs(step - mean_step) <= 0.01 * std::abs(mean_step);
}

/// Leaves in the problem the points of the file's choice, with their widths if it integrates.
void choose_points(FitFile& file);

}  // namespace granary::io
