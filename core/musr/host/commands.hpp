// Carries out a .msr file's COMMANDS.
#pragma once

#include "core/fit/host/driver.hpp"
#include "core/musr/host/spectrum.hpp"

namespace granary::musr {

struct Fit {
  fit::Problem problem;  ///< as it was last fitted, with a set for each RUN block
  fit::Run run;
  bool minimised = false;                ///< otherwise the values are not meant to be the best
  std::string failure;                   ///< of the command that stopped the rest
  std::vector<std::string> differences;  ///< from musrfit's result
  std::vector<std::string> warnings;
  bool is_aliased = false;  ///< a model oscillates faster than its bins can follow
  int stop_signal = 0;      ///< that ended the commands early
};

/// `spectra` has an entry for each RUN block. If `catch_signals` is given, it is called when MINOS begins. From then on
/// a signal ends the commands, and what they have found is kept.
Fit run_commands(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra,
                 std::function<void()> const& catch_signals = {});

}  // namespace granary::musr
