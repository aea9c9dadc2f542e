// AmpTools' cfg files, with the events and integrals that they name.
#pragma once

#include "core/amplitude/host/driver.hpp"
#include "io/amplitude/read_ahead.hpp"

namespace granary::io::amptools {

struct Config {
  std::string name;  ///< of the fit
  amplitude::Model model;
  std::vector<amplitude::Sources> sources;  ///< of each reaction
  std::vector<std::string> integral_files;  ///< to write for each reaction; empty for none
  std::vector<amplitude::ParameterRange> ranges;
  std::optional<amplitude::DensityMatrixPlaces> density_matrix;
  std::string text;                     ///< a cfg that means the same, without includes, defines and loops
  std::vector<std::string> inputs;      ///< every file that no output may replace
  std::vector<std::string> data_files;  ///< those of them that events, histograms and integrals are read from
  std::vector<std::string> warnings;
  std::optional<amplitude::Scan> scan;
  std::vector<FileStretch> event_bytes;  ///< that the sources will read, as far as that is known
};

struct CfgOptions {
  /// Runs granary-from-root on these files, and returns why that failed; empty if it did not.
  std::function<std::string(std::vector<std::string> const&)> convert = {};
  /// The parameter whose `parScan` line makes the config's scan.
  std::optional<std::string> scanned = {};
  /// If not, a bootstrap reader gives the data and the background as they are stored.
  bool resamples_data = true;
  /// Whether a file is looked for beside the cfg before the working folder.
  bool looks_beside_first = false;
};

/// Checks everything but the events' numbers, which the sources read later.
Config read_cfg(std::string const& path, CfgOptions const& options = {});

}  // namespace granary::io::amptools
