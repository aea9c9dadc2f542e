#include "io/amplitude/read_ahead.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace granary::io::amptools {

ReadAhead::ReadAhead(std::vector<FileStretch> stretches, runtime::Ranks const& ranks) {
  auto const fetch = [this, ranks, stretches = std::move(stretches)] {
    constexpr Index at_once = 2 << 20;  // Linux may ignore the rest of a longer request
    for (auto const& [path, offset, bytes] : stretches) {
      int const file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
      if (file < 0) continue;
      auto const [first, count] = ranks.share(bytes);
      for (Index done = 0; done < count && is_wanted_; done += at_once)
        posix_fadvise(file, offset + first + done, std::min(at_once, count - done), POSIX_FADV_WILLNEED);
      close(file);
    }
  };
  work_ = std::async(std::launch::async | std::launch::deferred, fetch);
}

}  // namespace granary::io::amptools
