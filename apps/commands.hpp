// One function for each file in commands/.
#pragma once

#include "apps/computation.hpp"

namespace granary::app {

std::unique_ptr<Kernel> stream_command();
std::unique_ptr<Kernel> nbody_command();
std::unique_ptr<Kernel> jacobi_command();
std::unique_ptr<Kernel> fit_command();
std::unique_ptr<Kernel> lu_command();
std::unique_ptr<Kernel> fft_command();
std::unique_ptr<Kernel> wilson_command();
std::unique_ptr<Kernel> amplitude_command();
std::unique_ptr<Kernel> pingpong_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> sweep_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> jobscript_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> report_command();

/// In the order of the suite.
std::vector<std::unique_ptr<Kernel>> all_kernels();

}  // namespace granary::app
