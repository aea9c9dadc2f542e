// AmpTools' cfg files, with the events and integrals that they name.
#pragma once

#include "core/amplitude/host/driver.hpp"

namespace granary::io::amptools {

struct Config {
  std::string name;  ///< of the fit
  amplitude::Model model;
  std::vector<amplitude::Sources> sources;  ///< of each reaction
  std::vector<std::string> integral_files;  ///< to write for each reaction; empty for none
  std::vector<amplitude::ParameterRange> ranges;
  std::string text;                     ///< a cfg that means the same, without includes, defines and loops
  std::vector<std::string> inputs;      ///< every file that no output may replace
  std::vector<std::string> data_files;  ///< those of them that events, histograms and integrals are read from
  std::vector<std::string> warnings;
};

/// Checks everything but the events' numbers, which the sources read later.
Config read_cfg(std::string const& path);

}  // namespace granary::io::amptools
