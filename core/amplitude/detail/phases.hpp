// Real coefficients of real amplitudes lie on a saddle, from which the ways down lead to different minima.
#pragma once

#include <functional>
#include <granary/amplitude_model.hpp>
#include <granary/minimize.hpp>
#include <span>

namespace granary::amplitude::detail {

/// Whether several coefficients are free to turn, but all are real and none has a slope along its imaginary part.
bool is_real_saddle(Model const& model, std::span<double const> values, std::span<double const> gradient);

/// A minimisation from these parameters, within so many evaluations.
using Minimizer = std::function<minimize::Result(std::vector<minimize::Parameter> const&, int)>;

/// The lowest of `first` and of a few more fits, which start from its moduli with other phases.
minimize::Result best_of_other_phases(Model const& model, minimize::Result first, int max_evaluations,
                                      Minimizer const& minimizer);

}  // namespace granary::amplitude::detail
