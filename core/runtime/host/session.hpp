// Starts and stops MPI and Kokkos for a program. Users of the library do both themselves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/runtime/host/memory.hpp"
#include "core/runtime/host/placement.hpp"
#include "core/runtime/host/ranks.hpp"

namespace granary::runtime {

class MpiSession {
 public:
  /// Only if asked for, a second thread may call MPI, since that costs some libraries speed.
  explicit MpiSession(bool for_two_threads = false);
  ~MpiSession();
  MpiSession(MpiSession const&) = delete;
  MpiSession& operator=(MpiSession const&) = delete;

  /// For a rank that has met an error: whether all the others have too, within a few seconds. If not, they may be
  /// waiting for this one, and only `abort` ends them.
  [[nodiscard]] bool all_failed() const;
  [[noreturn]] static void abort(int status);

  /// Whether mpirun or srun started this process.
  static bool launched();
  static std::string library_version();

 private:
  MPI_Comm failures_ = MPI_COMM_NULL;
};

struct KokkosSettings {
  std::optional<int> threads;
  std::optional<int> device;
  bool random_device = false;
  std::string tools;
  bool only_looking = false;  ///< no kernel will run, so a GPU that cannot run them is just a warning
  /// A rank that cannot use its GPU then starts no Kokkos, and its placement says why. The others go on.
  bool goes_on_without_device = false;
};

/// Collective. Gives each rank its GPU, or its share of the cores, unless the settings or the environment choose.
class KokkosSession {
 public:
  KokkosSession(Ranks const& ranks, KokkosSettings const& settings);
  ~KokkosSession();
  KokkosSession(KokkosSession const&) = delete;
  KokkosSession& operator=(KokkosSession const&) = delete;

  /// By rank.
  [[nodiscard]] std::vector<Placement> const& placements() const { return placements_; }
  [[nodiscard]] std::vector<Warning> const& warnings() const { return warnings_; }
  [[nodiscard]] MemoryBudget const& budget() const { return budget_; }
  /// For a later job of the same process.
  void measure_free_memory();

 private:
  int rank_ = 0;
  std::vector<Placement> placements_;
  std::vector<Warning> warnings_;
  MemoryBudget budget_;
};

}  // namespace granary::runtime
