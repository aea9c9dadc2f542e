// One pass over the data: the statistic, its gradient and its curvature for every data set.
#pragma once

#include <granary/fit.hpp>
#include <span>

#include "core/fit/detail/kubo_toyabe/table.hpp"
#include "core/fit/detail/program.hpp"
#include "core/fit/host/model.hpp"
#include "core/runtime/device/pinned_block.hpp"

namespace granary::fit::detail {

struct LaunchShape {
  int teams_per_unit = 1;

  [[nodiscard]] std::string name() const { return "teams" + std::to_string(teams_per_unit); }
};

/// The default first.
std::vector<LaunchShape> shapes();

/// With P columns d, a set's sums are: the statistic; P of r d_i; and the lower triangle of w d_i d_j, row by row.
/// The gradient is 2 r d and the curvature 2 w d d.
KOKKOS_FORCEINLINE_FUNCTION constexpr Index sum_count(Index derivatives) {
  return 1 + derivatives + derivatives * (derivatives + 1) / 2;
}

/// A team's share of one data set.
struct Task {
  double const* x;
  double const* y;
  double const* sigma;  ///< null for 1
  Index first;          ///< among the set's bins
  int count;
  int set;
};

struct VariableValues {
  double const* data;
};

/// A square part of the curvature, by its first entry.
struct Tile {
  int row, column;
};

/// Without the curvature, a pass over many parameters is quicker, and leaves those sums undefined.
enum class Wanted { all, gradient };

struct PassInputs;

class DataPass {
 public:
  DataPass(Exec const& exec, Program const& program, std::vector<Data> sets, Model model, LaunchShape shape);

  /// Where a set's instructions go before a run.
  std::span<Instruction> instructions(std::size_t set) {
    return {staged_instructions_.data() + set * entries_, entries_};
  }
  void start(Table const* tables, Wanted wanted);
  /// Valid after a fence.
  std::span<double> all_sums() { return {sums_.data(), sums_.size()}; }
  [[nodiscard]] double const* sums(std::size_t set) const { return sums_.data() + set * sum_count(derivatives_); }

 private:
  void plan_tasks(Index teams);
  void launch_narrow(PassInputs const& inputs) const;
  void launch_wide(PassInputs inputs, Wanted wanted) const;

  Exec exec_;
  std::vector<Data> sets_;  ///< keeps the data alive
  Model model_;
  int derivatives_;
  int slots_;
  std::size_t length_, entries_;
  bool is_narrow_;  ///< whether a thread's sums fit in its registers, and its slots in fast scratch
  Vector<Instruction> instructions_;
  Vector<int> outputs_;
  Vector<Task> tasks_;
  Vector<Index> first_task_;  ///< of each set, and the end
  Vector<VariableValues> variables_;
  Vector<Tile> tiles_;
  Vector<double> partial_sums_, team_sums_;
  runtime::PinnedBlock pinned_;  ///< holds the next two
  Kokkos::View<Instruction*, runtime::PinnedSpace> staged_instructions_;
  Kokkos::View<double*, runtime::PinnedSpace> sums_;
};

}  // namespace granary::fit::detail
