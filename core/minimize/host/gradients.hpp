// Arithmetic on gradients, for the minimiser and for those who write objectives.
#pragma once

#include <granary/minimize.hpp>
#include <span>
#include <vector>

namespace granary::minimize {

double dot(std::span<double const> a, std::span<double const> b);
std::vector<double> times(Symmetric const& matrix, std::span<double const> vector);
std::vector<double> difference(std::vector<double> a, std::span<double const> b);
/// a + factor b
std::vector<double> plus(std::vector<double> a, double factor, std::span<double const> b);

/// A Hessian for any objective, from two evaluations per parameter.
Symmetric differenced_gradient(Objective const& objective, std::span<double const> values,
                               std::span<double const> below, std::span<double const> above);

}  // namespace granary::minimize
