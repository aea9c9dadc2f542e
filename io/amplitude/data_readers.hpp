// What the arguments of each of AmpTools' data readers mean.
#pragma once

#include "io/amplitude/cfg_lines.hpp"
#include "io/amplitude/stored_events.hpp"

namespace granary::io::amptools {

std::vector<std::string> const& reader_names();

/// A line `data REACTION READER FILE ...` or the like, with one of those readers.
class DataReader {
 public:
  /// Throws InputError on a wrong argument. The line must outlive it.
  explicit DataReader(Line const& line);

  /// As the line names them: that of the events, and perhaps one of weights.
  [[nodiscard]] std::vector<std::string> const& files() const { return files_; }
  [[nodiscard]] bool reads_root() const;
  /// Whether particle 0 is a beam.
  [[nodiscard]] bool has_beam() const;

  /// From the HDF5 file of each of those.
  [[nodiscard]] StoredEvents open(std::vector<std::string> const& paths) const;
  /// Nothing for all. `resamples` is whether a bootstrap reader does.
  [[nodiscard]] std::optional<std::vector<Index>> choose(StoredEvents const& stored, bool resamples) const;
  /// Equal for readers that take the same events from the same files.
  [[nodiscard]] std::string key(bool resamples) const;

 private:
  enum class Kind { hdf5, root, bootstrap, tem, fs_root, dalitz };

  void read_fs_root_arguments();
  void take_tree(std::size_t word);

  Line const& line_;
  Kind kind_;
  std::vector<std::string> files_;
  std::string four_vectors_ = "p4", weights_ = "weight";  ///< datasets
  std::optional<int> particles_;
  bool needs_weights_ = false;
  std::uint32_t seed_ = 0;
  std::vector<double> cuts_;  ///< the ends of the ranges of |t|, the beam's energy and the mass
};

}  // namespace granary::io::amptools
