// The base of the recursion: factors a tall strip of a few columns in one launch.
#pragma once

#include <cstdint>

#include "core/runtime/device/blas.hpp"

namespace granary::lu::detail {

using runtime::MatrixBlock;

inline constexpr int widest_strip = runtime::on_gpu ? 32 : 8;

template <class T>
class Strips {
 public:
  /// For matrices of order up to n. It is slow, but no error, if the device runs fewer than `most_teams` at once.
  Strips(Exec const& exec, Index n, int most_teams);

  /// The most columns that a strip of this many rows may have.
  [[nodiscard]] int width_for(Index rows) const;
  /// Forgets the messages of an earlier factorization.
  void restart();
  /// Factors `strip` but leaves its rows where they are. The moves that would put the pivots on top go to `origin`, in
  /// the form that permute_rows takes, counting from the strip's first row.
  void factor(MatrixBlock<T> strip, int* origin);

 private:
  [[nodiscard]] bool fits_scratch(Index rows, Index width) const;

  Exec exec_;
  int most_teams_;
  Vector<std::uint64_t> mailbox_;
  Vector<std::uint64_t> roll_calls_;  ///< a strip has that of its first column
  Vector<T> spill_;                   ///< for rows that do not fit into scratch
  std::uint32_t columns_done_ = 0;
};

}  // namespace granary::lu::detail
