// The Wilson operator as a textbook writes it, on whole lattices on the host.
#pragma once

#include <complex>
#include <granary/wilson_settings.hpp>
#include <optional>
#include <vector>

namespace granary::test {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

wilson::Coordinates coordinates_of(wilson::Coordinates const& extents, Index site);

Numbers random_numbers(Index count, unsigned seed);
Numbers random_su3(Index count, unsigned seed);
/// exp(i pi phase / L) along each direction.
Numbers phase_links(wilson::Coordinates const& extents, std::array<double, 4> const& phases);

Numbers plain_wilson(wilson::Coordinates const& extents, Numbers const& links, wilson::Action const& action,
                     Numbers const& psi, bool adjoint);
Numbers gamma_five(Numbers psi);
Numbers rotated(Numbers const& rotation, Numbers const& psi);
Numbers gauge_transformed(wilson::Coordinates const& extents, Numbers const& links, Numbers const& rotation);

Number inner(Numbers const& a, Numbers const& b);
/// The largest difference; infinite if the lengths differ or there is a NaN.
double distance(Numbers const& a, Numbers const& b);

struct PhaseCase {
  wilson::Coordinates extents;
  std::array<double, 4> phases;
  wilson::Action action;
  std::vector<double> chroma = {};
};

/// From the reference data, where they are.
std::optional<PhaseCase> phase_case();
/// From the propagator in momentum space. The boundaries in space must be periodic.
std::vector<double> free_correlator(PhaseCase const& field);

}  // namespace granary::test
