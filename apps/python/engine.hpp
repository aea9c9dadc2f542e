// Runs the program's commands for Python. One thread makes all calls, with the GIL held; they release it as they work.
#pragma once

#include <pybind11/pybind11.h>

#include "apps/job/call.hpp"

namespace granary::python {

/// Each by its keyword, with its words. That of --skip-missing is skip_missing.
using Keywords = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Any thread may set it.
struct Cancellation {
  std::atomic<bool> is_set = false;
};

/// Those of a command's flags.
std::vector<std::string> keywords_of(std::string const& command);

class Engine {
 public:
  /// Starts Kokkos as the command's flags say.
  Engine(std::string const& command, Keywords const& keywords);

  /// Calls with the same `memory`, other than 0, share what the command keeps.
  pybind11::dict run(std::string const& command, Keywords const& keywords, pybind11::dict const& arrays, Index memory,
                     Cancellation const& cancellation);
  void forget(Index memory);
  /// Ends Kokkos. An engine that is dropped without this leaves it alone, since only its own thread may end it.
  void stop();

 private:
  struct State {
    app::Machine machine;
    std::map<Index, std::any> memories = {};
  };

  State* state_ = nullptr;
};

}  // namespace granary::python
