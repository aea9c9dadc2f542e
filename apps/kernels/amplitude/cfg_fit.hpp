// Reading cfg files, and the fit of one.
#pragma once

#include "apps/job/outcome.hpp"
#include "apps/kernels/amplitude/outputs.hpp"

namespace granary::app {

struct CfgInput {
  std::string path;
  std::shared_ptr<io::amptools::Config> config;
};

/// Collective, and needs no device. ROOT files are converted on the way.
std::vector<CfgInput> read_cfgs(runtime::Ranks const& ranks, std::vector<std::string> const& paths,
                                io::amptools::CfgOptions options);

/// The answer, warnings and datasets of any run.
Outcome amplitude_outcome(Job const& job, std::shared_ptr<io::amptools::Config const> const& config,
                          amplitude::Settings const& settings, amplitude::Run const& run);

struct FittedCfg {
  Outcome outcome;
  amplitude::Masses masses;
  int stop_signal;
};

/// Collective, like the next. Fits a cfg whose outputs have been checked, and writes them.
FittedCfg fit_checked_cfg(Job const& job, CfgInput const& input, amplitude::Settings settings,
                          AmplitudeOutputs const& outputs);

Outcome fit_cfg(Job const& job, CfgInput const& input, amplitude::Settings const& settings,
                std::optional<std::string> const& seed_file);

}  // namespace granary::app
