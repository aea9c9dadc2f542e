#pragma once

#include "core/lu/host/system.hpp"

namespace granary::lu::detail {

/// The exponents of two to take out of the columns, so that a scaling of the rows can make the nonzero entries most
/// nearly alike: the least-squares scaling of Curtis and Reid. Unlike a scaling by the largest entries, it undoes any
/// units of rows and columns, also in a sparse matrix.
std::vector<int> balancing_exponents(System const& system);

}  // namespace granary::lu::detail
