// musrfit's input file, which is also where it leaves its results.
#pragma once

#include <set>

#include "core/musr/host/setup.hpp"

namespace granary::musr {
struct Fit;
}

namespace granary::io {

struct MsrFile {
  std::string text;
  musr::Setup setup;
  std::vector<Index> parameter_lines;
  std::vector<Index> statistic_lines;  ///< but for comments
  std::vector<std::string> warnings;
  /// Its blocks and commands that steer musrfit's own displays, logs and minimiser, and change no result.
  std::set<std::string> without_effect = {};
  std::vector<std::string> fourier_warnings = {};  ///< which matter only if the spectrum is computed
};

/// Errors name the line, but not the file.
MsrFile parse_msr(std::string text);

/// The same text, with the fit's values, errors and statistic.
std::string updated_msr(MsrFile const& file, musr::Fit const& fit);

}  // namespace granary::io
