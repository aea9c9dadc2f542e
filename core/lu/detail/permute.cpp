#include "core/lu/detail/permute.hpp"

#include "core/runtime/device/launch.hpp"

namespace granary::lu::detail {

using namespace runtime;

/// A team per column. The top rows wait in scratch, so that all moves are independent of each other.
template <class T>
struct PermuteRows {
  MatrixBlock<T> block;
  int const* origin;
  int count;
  int* labels;
  Index skip_first;
  Index skip_count;

  template <class Member, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void permute(Member const& team, Value* column, Value const* next_column) const {
    auto* const top = scratch<Value>(team, count);
    for_items(team, count, [&](int i) { top[i] = column[i]; });
    synchronize(team);
    for_items(team, count, [&](int i) {
      int const from = origin[i];
      prefetch(next_column + from);
      if (from < count) {
        column[i] = top[from];
      } else {
        column[i] = column[from];
        column[from] = top[origin[from]];
      }
    });
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Index const which = team.league_rank();
    Index const column = which < skip_first ? which : which + skip_count;
    if (column == block.columns) return permute(team, labels, labels);
    permute(team, &block(0, column), &block(0, smaller(column + 1, block.columns - 1)));
  }
};

template <class T>
void permute_rows(Exec const& exec, MatrixBlock<T> block, int const* origin, Index count, int* labels, Index skip_first,
                  Index skip_count) {
  constexpr int most = on_gpu ? 256 : 1;
  auto const threads = static_cast<int>(smaller<Index>(round_up(count, 32), smaller(most, limits().team_size)));
  BoundedTeams<most> policy(exec, static_cast<int>(block.columns - skip_count + 1), threads);
  policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(scratch_bytes<T>(count)));
  Kokkos::parallel_for("granary::lu::permute_rows", as_kernel_argument(policy),
                       PermuteRows<T>{block, origin, static_cast<int>(count), labels, skip_first, skip_count});
}

template void permute_rows(Exec const&, MatrixBlock<float>, int const*, Index, int*, Index, Index);
template void permute_rows(Exec const&, MatrixBlock<double>, int const*, Index, int*, Index, Index);

}  // namespace granary::lu::detail
