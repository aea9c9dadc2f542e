#pragma once

#include "core/jacobi/detail/relaxation.hpp"
#include "core/jacobi/host/survey.hpp"

namespace granary::jacobi::detail {

/// Collective. Computes in f64, whatever T is. `magnitude` is roughly that of u and f, so that no square overflows.
template <class T>
Survey take_survey(Exec const& exec, Ranks const& ranks, Domain const& domain, Relaxation<T>& relaxation,
                   double magnitude);

}  // namespace granary::jacobi::detail
