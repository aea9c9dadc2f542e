// Events in HDF5 files, and sources of all or some of them.
#pragma once

#include <optional>

#include "core/amplitude/host/source.hpp"
#include "io/amplitude/read_ahead.hpp"

namespace granary::io::amptools {

struct StoredEvents {
  struct Dataset {
    std::string path, name;
  };
  Dataset p4;
  std::optional<Dataset> weight;
  Index events = 0;
  int stored_particles = 0;
  int particles = 0;  ///< the first so many are wanted

  /// Of all particles, without weights. Throws InputError on a wrong shape, like the next.
  explicit StoredEvents(Dataset four_vectors);
  void weigh_by(Dataset weights);

  /// The numbers of the events for whose four-vectors the test holds.
  [[nodiscard]] std::vector<Index> those_that(std::function<bool(double const*)> const& test) const;
  /// What a source of all events will read, if that is known.
  [[nodiscard]] std::vector<FileStretch> stretches() const;

  [[nodiscard]] amplitude::Source source() const;
  /// `chosen` ascends, and may name an event several times.
  [[nodiscard]] amplitude::Source source(std::vector<Index> chosen) const;
};

}  // namespace granary::io::amptools
