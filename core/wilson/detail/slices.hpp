// Sums over the slices of the lattice.
#pragma once

#include "core/wilson/detail/plain.hpp"

namespace granary::wilson {

/// A team sums one of the fields over one slice. Number is double or Complex.
template <class Number>
struct SumSlices {
  Sites sites;
  int direction;
  Number const* fields;
  Complex const* phases;
  Complex* sums;  ///< by field and slice

  KOKKOS_INLINE_FUNCTION void operator()(runtime::Team const& team) const {
    int const extent = sites.extent[direction];
    int const stride = sites.stride[direction];
    int const slice = team.league_rank() % extent;
    Number const* const field = fields + Index{team.league_rank() / extent} * sites.count;
    double real = 0;
    double imaginary = 0;
    runtime::for_items(team, sites.count / extent, [&](int k) {
      Complex term = field[(k / stride * extent + slice) * stride + k % stride];
      if (phases != nullptr) term *= phases[k];
      real += term.real();
      imaginary += term.imag();
    });
    team.team_reduce(Kokkos::Sum<double>(real));
    team.team_reduce(Kokkos::Sum<double>(imaginary));
    if (team.team_rank() == 0) sums[team.league_rank()] = Complex(real, imaginary);
  }
};

/// This rank's sums, by field and by its own slices across `direction`. `fields` lie by field and site, and `phases`,
/// if there are any, by the sites of a slice.
template <class Number>
std::vector<Complex> sum_own_slices(Domain const& domain, int direction, Number const* fields, int count,
                                    Complex const* phases = nullptr) {
  using namespace runtime;
  int const teams = count * domain.sites.extent[direction];
  auto const sums = allocate<Vector<Complex>>("granary::wilson::slice_sums", teams);
  Kokkos::parallel_for("granary::wilson::sum_slices",
                       Teams(domain.exec, teams, on_gpu ? smaller(256, limits().team_size) : 1),
                       SumSlices<Number>{domain.sites, direction, fields, phases, sums.data()});
  return to_host(domain.exec, sums);
}

}  // namespace granary::wilson
