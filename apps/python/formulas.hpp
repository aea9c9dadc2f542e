// A fit's formula at any points, for a result that draws its curve.
#pragma once

#include "apps/python/arrays.hpp"

namespace granary::python {

/// On the host. `parameters` has an array for each name, with a value for each curve, and `variables` has one with a
/// value at each x. All are contiguous doubles. The result has a row for each curve.
Array evaluate(std::string const& formula, int refinement, Index curves, pybind11::dict const& parameters,
               pybind11::buffer const& x, pybind11::dict const& variables);

}  // namespace granary::python
