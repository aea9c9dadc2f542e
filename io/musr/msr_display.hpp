// What a .msr file says about showing its fit: the theory, the parameters' units, and the PLOT blocks' ranges.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/musr/host/setup.hpp"

namespace granary::io {

struct MsrDisplay {
  using Limits = std::optional<std::pair<double, double>>;
  struct Plot {
    Limits x;
    Limits y;  ///< none if the block plots a histogram's counts, and not its asymmetry
  };

  std::vector<std::string> theory;           ///< the lines of THEORY and FUNCTIONS, with the parameters' names
  std::map<std::string, std::string> units;  ///< by parameter, where its place in the theory tells
  std::map<std::size_t, Plot> plots;         ///< by RUN block, from 0; the first PLOT block that names it counts
  bool has_times = false;                    ///< along x, as all but x-y data do
  bool is_timed_in_seconds = false;          ///< otherwise in microseconds
};

/// As beta-NMR is.
bool is_timed_in_seconds(musr::RunBlock const& run);

/// PLOT lines that cannot be read are passed over. A text that is no .msr file has nothing to show.
MsrDisplay msr_display(std::string text);

}  // namespace granary::io
