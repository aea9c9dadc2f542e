#pragma once

#include <atomic>
#include <future>
#include <granary/index.hpp>
#include <string>
#include <vector>

#include "core/runtime/host/ranks.hpp"

namespace granary::io::amptools {

struct FileStretch {
  std::string path;
  Index offset, bytes;
};

/// While it lives, a thread has the system fetch this rank's share of each stretch from the disk. So the files are
/// being read while the device starts.
class ReadAhead {
 public:
  ReadAhead(std::vector<FileStretch> stretches, runtime::Ranks const& ranks);
  ~ReadAhead() { is_wanted_ = false; }
  ReadAhead(ReadAhead const&) = delete;
  ReadAhead& operator=(ReadAhead const&) = delete;

 private:
  std::atomic<bool> is_wanted_ = true;
  std::future<void> work_;
};

}  // namespace granary::io::amptools
