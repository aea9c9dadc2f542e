// Second derivatives from gradients alone.
#pragma once

#include "core/minimize/detail/descent.hpp"

namespace granary::minimize::detail {

double dot(std::span<double const> a, std::span<double const> b);
std::vector<double> times(Symmetric const& matrix, std::span<double const> vector);
std::vector<double> difference(std::vector<double> a, std::span<double const> b);

/// A first guess, with which a step changes each parameter by about a tenth.
Symmetric guessed_curvature(Point const& point);
/// BFGS, with Powell's damping to keep the matrix positive.
Symmetric updated_curvature(Point const& from, Point const& to);
/// A Hessian for any objective, from two evaluations per parameter.
Symmetric differenced_gradient(Objective const& objective, std::span<double const> values,
                               std::span<double const> below, std::span<double const> above);

}  // namespace granary::minimize::detail
