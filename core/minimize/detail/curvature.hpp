// The curvature that a descent builds up from gradients alone.
#pragma once

#include "core/minimize/detail/position.hpp"
#include "core/minimize/host/gradients.hpp"

namespace granary::minimize::detail {

/// A first guess, with which a step changes each parameter by about a tenth.
Symmetric guessed_curvature(Point const& point);
/// BFGS, with Powell's damping to keep the matrix positive.
Symmetric updated_curvature(Point const& from, Point const& to);

}  // namespace granary::minimize::detail
