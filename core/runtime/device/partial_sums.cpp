#include "core/runtime/device/partial_sums.hpp"

#include "core/runtime/device/launch.hpp"

namespace granary::runtime {

struct AddOneTerm {
  PartialSums partial;
  double* sums;

  KOKKOS_INLINE_FUNCTION void operator()(Team const& team) const {
    int const set = team.league_rank() / partial.terms;
    int const term = team.league_rank() % partial.terms;
    Index const first_row = partial.first_rows != nullptr ? partial.first_rows[set] : 0;
    Index const end_row = partial.first_rows != nullptr ? partial.first_rows[set + 1] : partial.rows;
    Index const stride = partial.row_stride;
    int const width = partial.width;
    double const* const first = partial.values + first_row * stride + Index{term} * width;
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, static_cast<int>(end_row - first_row) * width),
        [&](int i, double& sum) { sum += first[i / width * stride + i % width]; }, total);
    if (team.team_rank() == 0) sums[team.league_rank()] = total;
  }
};

void add_partial_sums(char const* label, Exec const& exec, PartialSums const& partial, int threads, double* sums) {
  Kokkos::parallel_for(label, as_kernel_argument(Teams(exec, partial.sets * partial.terms, threads)),
                       AddOneTerm{partial, sums});
}

}  // namespace granary::runtime
