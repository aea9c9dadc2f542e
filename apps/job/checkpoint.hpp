// What a run of many steps leaves in its output, so that `--resume` can finish it.
#pragma once

#include "core/runtime/host/context.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app {

struct Checkpoint {
  std::string command;
  Index done = 0;  ///< steps since the run began, in all its parts
  Index remaining = 0;
  runtime::Precision precision = runtime::Precision::f64;
  runtime::Pacer::Interval interval = {};

  /// Returns the group that it wrote, to which a kernel may add attributes of its own.
  io::hdf5::Node write(io::hdf5::Node const& file) const;
  /// Throws InputError unless `command` wrote the file, and its state is as it was written.
  static Checkpoint read(std::string const& path, std::string const& command);
};

/// A number that a kernel added to its checkpoint in this file, if it did.
std::optional<double> checkpoint_number(io::hdf5::Node const& file, char const* name);

}  // namespace granary::app
