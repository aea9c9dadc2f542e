// HDF5 files of events, also where a cfg names the ROOT file that one was converted from.
#pragma once

#include "io/amplitude/cfg_file.hpp"
#include "io/amplitude/cfg_lines.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io::amptools {

inline constexpr char const* root_reader = "ROOTDataReader";

class EventFiles {
 public:
  /// Adds to its lists of files and warnings.
  explicit EventFiles(Config& config) : config_(config) {}

  /// From a line `data REACTION READER FILE [TREE]` or the like. The same events give the same source.
  std::shared_ptr<amplitude::Source const> open(Line const& line, int particles);
  /// Fills in the histogram that the argument names.
  void read_histogram(Line const& line, std::string const& file, amplitude::Argument& argument);

 private:
  /// Of the file itself, or of the one that it was converted to.
  std::string hdf5_path(Line const& line, std::string const& named, bool is_root);

  Config& config_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<amplitude::Source const>> sources_;
};

}  // namespace granary::io::amptools
