#pragma once

#include "apps/cli/command.hpp"

namespace granary::app {

inline constexpr char const* program_summary =
    "Verified benchmarks and solvers for CPUs and GPUs, from one Kokkos source";

/// Either a command, with its flags set, or a text to print.
struct Request {
  Command* command = nullptr;
  std::string text;
};

/// Throws InputError on bad flags. `words` lacks the program's name.
Request parse_command_line(Commands const& commands, std::vector<std::string> words);

}  // namespace granary::app
