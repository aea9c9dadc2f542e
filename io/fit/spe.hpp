// ORTEC's spectra as text: sections that each begin with a line such as $DATA:.
#pragma once

#include <granary/index.hpp>
#include <string_view>
#include <vector>

namespace granary::io {

struct SpeSpectrum {
  static constexpr Index most_channels = Index{1} << 24;

  Index first_channel = 0;
  std::vector<double> counts;
  std::vector<Index> lines;         ///< of the counts
  std::vector<double> calibration;  ///< the energy's coefficients of the powers of the channel; empty if there is none

  /// Throws InputError unless there is a calibration that rises through these channels.
  [[nodiscard]] std::vector<double> energies(std::vector<double> channels) const;
};

/// Errors name the line, but not the file.
SpeSpectrum parse_spe(std::string_view text);

}  // namespace granary::io
