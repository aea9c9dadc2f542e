// HDF5 files of events, also where a cfg names the ROOT file that one was converted from.
#pragma once

#include <map>
#include <set>

#include "io/amplitude/cfg_file.hpp"
#include "io/amplitude/data_readers.hpp"

namespace granary::io::amptools {

class EventFiles {
 public:
  /// Adds to the config's lists of files and warnings. Both must outlive it.
  EventFiles(Config& config, CfgOptions const& options) : config_(config), options_(options) {}

  /// Has the ROOT files of these lines converted in one go, where their copies are missing or older.
  void convert_for(std::vector<Line const*> const& lines);
  /// From a line `data REACTION READER FILE ...` or the like. The same events give the same source.
  std::shared_ptr<amplitude::Source const> open(Line const& line, int particles);
  /// Fills in the histogram that the argument names.
  void read_histogram(Line const& line, std::string const& file, amplitude::Argument& argument);

 private:
  void convert(std::vector<std::string> const& originals);
  /// Of the file itself, or of the one that it was converted to.
  std::string hdf5_path(Line const& line, std::string const& named, bool is_root);

  Config& config_;
  CfgOptions const& options_;
  std::set<std::string> tried_;
  std::vector<std::string> unconverted_;
  std::string converter_failure_;
  std::map<std::string, std::shared_ptr<amplitude::Source const>> sources_;
};

}  // namespace granary::io::amptools
