// Chroma's input and output XML.
#pragma once

#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::io {

struct ChromaInput {
  std::string text;
  wilson::Coordinates extents{};
  std::optional<std::string> gauge_file;
  wilson::Start start;  ///< without a file
  std::vector<wilson::Task> tasks;
  std::vector<std::string> warnings;
};

/// Throws InputError, with the line, on anything that would change a propagator and that granary does not do.
ChromaInput read_chroma_input(std::string const& path);

/// Whether the file is a gauge field or an input for Chroma, which no output should replace.
bool is_lattice_input(std::string const& path);

/// There is a propagator for each of the tasks.
std::string chroma_output(std::string const& input_text, wilson::Partition const& partition,
                          wilson::Observables const& observables, std::vector<wilson::Task> const& tasks,
                          std::vector<wilson::Propagator> const& propagators);

}  // namespace granary::io
