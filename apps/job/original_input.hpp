#pragma once

#include <fstream>
#include <string>

namespace granary::app {

/// An input that checkpoints are about to replace. It is held open, so its bytes outlast the renaming without a copy,
/// and a killed job leaves nothing behind.
class OriginalInput {
 public:
  explicit OriginalInput(std::string path);

  /// Puts it back. Returns the name under which the latest checkpoint is kept. Throws ResourceError.
  std::string restore();

 private:
  std::string path_;
  std::ifstream bytes_;
};

}  // namespace granary::app
