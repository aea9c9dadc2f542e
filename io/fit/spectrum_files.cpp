#include "io/fit/spectrum_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/fit/spe.hpp"
#include "io/npy/npy.hpp"
#include "io/root/histogram.hpp"
#include "io/text/about.hpp"
#include "io/text/columns.hpp"
#include "io/text/mapped_file.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

/// Each channel is a bin of width 1 about its number.
std::vector<double> channel_edges(Index channels, Index first = 0) {
  std::vector<double> edges(channels + 1);
  std::iota(edges.begin(), edges.end(), static_cast<double>(first) - 0.5);
  return edges;
}

FitFile histogram_file(std::vector<double> counts, Binning binning) {
  FitFile file{{"", {{{}, std::move(counts), {}, {}}}, {}, fit::Statistic::poisson}, {std::move(binning)}};
  file.binnings.front().give_centres(file.problem.sets.front());
  return file;
}

/// The columns of the data, and then those of the variables.
std::vector<std::string> wanted_columns(FitFileOptions const& options) {
  auto columns = options.table.columns.empty() ? ColumnOptions().columns : options.table.columns;
  for (auto const& entry : options.variables) columns.push_back(entry.second);
  return columns;
}

FitFile table_file(std::vector<std::vector<double>> columns, FitFileOptions const& options, bool has_more_columns) {
  fit::Variables variables;
  std::size_t const own = columns.size() - options.variables.size();
  for (auto const& entry : options.variables) variables[entry.first] = std::move(columns[own + variables.size()]);
  FitFile file;
  if (own == 1) {
    Binning channels{channel_edges(std::ssize(columns.front()))};
    file = histogram_file(std::move(columns.front()), std::move(channels));
  } else {
    file.problem.sets.push_back(
        {std::move(columns[0]), std::move(columns[1]), own == 3 ? std::move(columns[2]) : std::vector<double>(), {}});
  }
  file.problem.sets.front().variables = std::move(variables);
  file.has_third_column = has_more_columns && options.table.columns.empty() && options.variables.empty();
  return file;
}

/// The first line between those of a column's values, unless the whole column is spaced so.
std::optional<Index> stray_empty_line(std::vector<Index> const& lines) {
  Index closest = std::numeric_limits<Index>::max();
  for (std::size_t i = 1; i < lines.size(); ++i) closest = std::min(closest, lines[i] - lines[i - 1]);
  auto const before = std::adjacent_find(lines.begin(), lines.end(), [&](Index a, Index b) { return b - a > closest; });
  return before == lines.end() ? std::nullopt : std::optional(*before + closest);
}

/// An array of two axes, whatever its order in the file.
struct NpyMatrix {
  std::vector<double> values;
  std::array<Index, 2> extents, strides;

  /// The values at one index of an axis.
  [[nodiscard]] std::vector<double> slice(int axis, Index index) const {
    std::vector<double> line(extents[1 - axis]);
    for (Index i = 0; i < std::ssize(line); ++i) line[i] = values[index * strides[axis] + i * strides[1 - axis]];
    return line;
  }
};

FitFile npy_table(NpyFile const& npy, NpyMatrix const& matrix, FitFileOptions const& options) {
  int const across = matrix.extents[1] <= matrix.extents[0] ? 1 : 0;
  Index const width = matrix.extents[across];
  bool const is_counts = width == 1 && options.table.columns.empty() && options.variables.empty();
  std::vector<std::vector<double>> columns;
  for (auto const& wanted : is_counts ? std::vector<std::string>{"1"} : wanted_columns(options)) {
    Index const number = parse_integer(wanted).value_or(0);
    if (number < 1 || number > width)
      npy.fail(fmt::format("it has the columns 1 to {}, and no column {}", width, excerpt(wanted)));
    columns.push_back(matrix.slice(across, number - 1));
  }
  return table_file(std::move(columns), options, width > 2);
}

}  // namespace

FitFile read_text_table(std::string const& path, FitFileOptions const& options) {
  ColumnOptions wanted = options.table;
  wanted.columns = wanted_columns(options);
  auto [table, has_more_numbers] =
      read_column_table(path, wanted,
                        {.allows_missing = options.allows_missing,
                         .allows_lone_column = options.table.columns.empty() && options.variables.empty(),
                         .has_channels = true,
                         .advice_on_missing = ". To leave such rows out, give --skip-missing."});
  options.before_allocating(0, static_cast<double>(table.lines.size()));
  FitFile file = table_file(std::move(table.values), options, has_more_numbers);
  file.lines = std::move(table.lines);
  if (auto const line = stray_empty_line(file.lines); line && file.is_binned(0))
    file.warnings.push_back(fmt::format(
        "line {} has no count, and is taken for no channel. If it stands for one, the later channels are shifted; then "
        "write nan there, and give --skip-missing",
        *line));
  return file;
}

FitFile read_npy_data(std::string const& path, FitFileOptions const& options) {
  constexpr Index widest_table = 8;
  NpyFile npy(path);
  auto shape = npy.shape();
  if (shape.empty() || shape.size() > 2 || shape.front() == 0 || shape.back() == 0)
    npy.fail(fmt::format("it has the shape {}, but one or two axes with values are wanted", hdf5::shape_text(shape)));
  shape.resize(2, 1);
  auto const [rows, columns] = std::pair{shape[0], shape[1]};
  bool const is_table = !options.table.columns.empty() || !options.variables.empty() ||
                        (std::min(rows, columns) <= (options.formula_has_y ? 1 : widest_table));
  bool const has_rows = !is_table && !options.formula_has_y;
  options.before_allocating(has_rows ? static_cast<double>(rows) : 0,
                            static_cast<double>(has_rows ? columns : rows * columns));
  NpyMatrix matrix{std::vector<double>(rows * columns), {rows, columns}, {columns, 1}};
  if (npy.is_column_major()) matrix.strides = {1, rows};
  npy.read(0, matrix.values, false);
  auto const is_gap = [](double value) { return !std::isfinite(value); };
  if (auto const gap = std::find_if(matrix.values.begin(), matrix.values.end(), is_gap);
      gap != matrix.values.end() && !options.allows_missing)
    npy.fail(
        fmt::format("it has {} at {}, but finite numbers are wanted. To leave such points out, give --skip-missing.",
                    *gap, npy.place_of(gap - matrix.values.begin())));
  if (is_table) return npy_table(npy, matrix, options);

  std::vector<double> counts;
  for (Index row = 0; row < rows; ++row) {
    auto const line = matrix.slice(0, row);
    counts.insert(counts.end(), line.begin(), line.end());
  }
  FitFile file = histogram_file(std::move(counts),
                                {channel_edges(columns), has_rows ? std::vector<double>() : channel_edges(rows)});
  file.rows = has_rows ? rows : 0;
  return file;
}

FitFile read_spe_spectrum(std::string const& path, FitFileOptions const& options) {
  auto const text = read_text(path);
  return about(path, [&] {
    auto spectrum = parse_spe(text);
    options.before_allocating(0, static_cast<double>(spectrum.counts.size()));
    auto edges = channel_edges(std::ssize(spectrum.counts), spectrum.first_channel);
    if (options.is_calibrated) edges = spectrum.energies(edges);
    FitFile file = histogram_file(std::move(spectrum.counts), {std::move(edges)});
    file.lines = std::move(spectrum.lines);
    return file;
  });
}

FitFile read_root_histogram(std::string const& path, FitFileOptions const& options) {
  MappedFile const bytes(path);
  root::Histogram const histogram = about(path, [&] {
    return root::read_histogram(bytes.view(), options.histogram,
                                [&](double bins) { options.before_allocating(0, bins); });
  });
  auto const& contents = histogram.contents;
  auto const& variances = histogram.variances;
  bool const is_weighted = !std::equal(variances.begin(), variances.end(), contents.begin(), [](double v, double n) {
    return std::abs(v - n) <= 1e-7 * n;  // a TH1F rounds its contents, but not their variances
  });
  FitFile file = histogram_file(contents, {histogram.edges_x, histogram.edges_y});
  if (!is_weighted) return file;
  file.problem.statistic = fit::Statistic::chi2;
  for (double const variance : variances)
    file.problem.sets.front().sigma.push_back(variance > 0 ? std::sqrt(variance) : std::nan(""));
  if (auto const empty = std::count(variances.begin(), variances.end(), 0.0); empty > 0) {
    file.choice.skips_missing = true;
    file.warnings.push_back(fmt::format(
        "the histogram is weighted, and {} of its bins have no error. They are left out, as in ROOT, which biases a "
        "fit where entries are few",
        empty));
  }
  return file;
}

}  // namespace granary::io
