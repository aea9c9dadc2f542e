// A command that another program calls in its own process, as the Python module does. It is one rank, takes arrays in
// memory, and prints nothing.
#pragma once

#include <any>
#include <atomic>
#include <filesystem>

#include "apps/job/outcome.hpp"
#include "core/runtime/host/session.hpp"
#include "io/arrays/given_arrays.hpp"

namespace granary::app {

struct Call {
  io::ArraysByPath arrays;
  std::string description;  ///< in place of a command line
  std::atomic<bool> const& is_cancelled;
  /// If there is one, the command may leave there what makes its next call quick, and finds there what it left.
  std::any* memory = nullptr;
};

/// Ends a call that has nothing to keep. It is no std::exception, so that nothing takes it for an error.
struct Cancelled {};

struct Reply {
  Status status = done;
  io::Results record;
  Json answer;                       ///< that of the record, with its NaNs
  std::string text;                  ///< what the program would print
  std::vector<std::string> notices;  ///< where outputs went instead
  Products products;
};

/// Kokkos, and the rest of what serves many calls. A process can have only one, ever, and only one thread may use it.
class Machine {
 public:
  explicit Machine(runtime::KokkosSettings const& settings);

  /// Throws InputError if they ask for something else than the machine was started with.
  void require_same(runtime::KokkosSettings const& settings) const;

  runtime::KokkosSession& session() { return session_; }
  runtime::Tuner& tuner() { return tuner_; }
  /// If there are new winners.
  void save_tuning();

 private:
  runtime::KokkosSettings settings_;
  runtime::KokkosSession session_;
  std::filesystem::path tuning_cache_;
  runtime::Tuner tuner_;
  std::size_t saved_winners_ = 0;
};

}  // namespace granary::app
