// The readers of muSR data. Their errors leave it to the caller to name the file.
#pragma once

#include <string_view>

#include "core/musr/host/run_data.hpp"
#include "core/musr/host/setup.hpp"

namespace granary::io {

using musr::RunData;

/// PSI-BIN or MDU, as its first two bytes say.
RunData parse_psi(std::string_view bytes);
RunData parse_mud(std::string_view bytes);
RunData parse_musr_root(std::string_view bytes);
RunData parse_wkm(std::string_view text);
RunData parse_ascii(std::string_view text);
RunData parse_dat(std::string_view text);
/// This one's errors do name the file.
RunData read_nexus(std::string const& path);

/// Any of the above, checked for sense, with errors that name the file.
RunData read_run_data(std::string const& path, musr::Format format);
/// Throws InputError unless there are columns, or histograms with a bin width and no impossible counts.
void require_sensible(RunData const& data);

/// In all the histograms of a file: ten times a high-field run's.
inline constexpr double most_bins = 0x1p26;
void require_bins(double bins);

/// As in "49.11 +- 0.02 G" or "150.47(0.06)K".
struct Quantity {
  explicit Quantity(std::string_view text);

  /// A field without a unit is in gauss.
  [[nodiscard]] std::optional<double> gauss() const;
  /// Throws InputError unless it is a time. `usual` is the unit where none is given.
  [[nodiscard]] double nanoseconds(std::string_view usual) const;

  std::optional<double> value;
  std::string unit;  ///< in lower case
};

}  // namespace granary::io
