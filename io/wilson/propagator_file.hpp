// Propagators in SciDAC's single files, as QIO reads and writes them.
#pragma once

#include "io/wilson/field_file.hpp"

namespace granary::io {

struct StoredPropagator {
  std::string path;
  std::string record;  ///< the XML that describes it
  int real_bytes = 8;
  /// Fills in this rank's sites from `first` on.
  std::function<void(Index first, std::span<double> numbers)> fetch;
};

/// Collective. Rank 0 writes it all, so the others need not see the folder. Throws ResourceError on all ranks if that
/// fails, and then leaves any older file as it was.
void write_propagator(runtime::Ranks const& ranks, wilson::Partition const& partition, StoredPropagator const& stored);

}  // namespace granary::io
