// Ways on from a point that has no slope but is no minimum. Each returns whether it has moved.
#pragma once

#include "core/minimize/detail/position.hpp"

namespace granary::minimize::detail {

/// At 0, a Gaussian's width has no slope and a rate under a root has no finite one, whether or not 0 is their best
/// value. And a limit of 0 leads steps just there. So values are tried instead.
bool leave_blind_limits(Position& position);

/// A parameter has no effect while another is on its limit, as a stretched exponent at a rate of 0. But at another
/// value it may let that one off the limit.
bool vary_idle_parameter(Position& position, std::size_t idle);

/// Along the direction in which the Hessian bends down most.
bool leave_saddle(Position& position, Symmetric const& hessian);

}  // namespace granary::minimize::detail
