#include "apps/commands.hpp"

namespace granary::app {

std::vector<std::unique_ptr<Kernel>> all_kernels() {
  std::vector<std::unique_ptr<Kernel>> kernels;
  for (auto const make : {stream_command, nbody_command, jacobi_command, fit_command, lu_command, fft_command,
                          wilson_command, amplitude_command, pingpong_command})
    kernels.push_back(make());
  return kernels;
}

Commands all_commands() {
  Commands commands;
  commands.push_back(run_command());
  commands.push_back(sweep_command());
  for (auto& kernel : all_kernels()) commands.push_back(std::move(kernel));
  for (auto const make : {info_command, jobscript_command, show_command, compare_command, report_command})
    commands.push_back(make());
  return commands;
}

}  // namespace granary::app
