// The few collective operations that granary needs, on host memory only.
#pragma once

#include <mpi.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace granary::runtime {

/// Throws ResourceError unless an MPI call succeeded.
void check_mpi(int status);

/// A communicator that somebody else owns. Where MPI has not been started, it is this process alone.
class Ranks {
 public:
  explicit Ranks(MPI_Comm comm = MPI_COMM_SELF);

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  void barrier() const;
  void sum(std::span<double> values) const;
  [[nodiscard]] double max(double value) const;
  /// Every rank's text, on every rank.
  [[nodiscard]] std::vector<std::string> gather(std::string const& text) const;
  [[nodiscard]] std::string broadcast(std::string text, int from = 0) const;
  void send(std::span<double const> values, int to) const;
  void receive(std::span<double> values, int from) const;

  /// Runs work that does not communicate. If it throws on any rank, all ranks throw that rank's error, so that none
  /// waits for a rank that has left.
  void together(std::function<void()> const& work) const;

 private:
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace granary::runtime
