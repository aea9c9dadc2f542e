// What a run of many steps leaves in its output, so that `--resume` can finish it; and the signals that stop it.
#pragma once

#include "core/runtime/detail/context.hpp"
#include "io/detail/hdf5.hpp"

namespace granary::app {

struct Checkpoint {
  std::string command;
  Index done = 0;  ///< steps since the run began, in all its parts
  Index remaining = 0;
  runtime::Precision precision = runtime::Precision::f64;
  std::optional<double> tolerance = {};     ///< of jacobi
  std::optional<double> energy_start = {};  ///< of nbody
  runtime::Pacer::Interval interval = {};

  void write(io::hdf5::Node const& file) const;
  /// Throws InputError unless `command` wrote the file.
  static Checkpoint read(std::string const& path, std::string const& command);
};

/// From now on, SIGTERM and SIGUSR1 are only noted. Returns a function that gives the latest one's number, or 0.
std::function<int()> catch_stop_signals();

}  // namespace granary::app
