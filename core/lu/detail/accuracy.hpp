// Refining the solution of a user's system, and judging how good it is. All vectors belong to the scaled system.
#pragma once

#include "core/lu/detail/inverse.hpp"
#include "core/lu/detail/scaling.hpp"

namespace granary::lu::detail {

/// Both have the columns of x, and are computed in f64.
struct Residual {
  std::vector<double> values;  ///< b - A x
  std::vector<double> sizes;   ///< |b| + |A| |x|
};

struct FactoredSystem {
  Scaling const& scaling;
  Inverse inverse;
  std::function<Residual(std::vector<double> const& b, std::vector<double> const& x)> residual;
};

/// Corrects x until its residual is down to rounding, or no longer halves. Returns that residual.
Residual refine_solution(FactoredSystem const& system, std::vector<double> const& b, std::vector<double>& x);

/// Whether each equation holds about as well as its terms can be added up.
bool is_down_to_rounding(Residual const& residual);

/// What is known of a factored matrix, whatever the right-hand side.
struct Conditioning {
  double users = 0;                      ///< the condition number in the 1-norm, of the matrix as the user gave it
  double plain = 0;                      ///< Skeel's, of the scaled matrix
  std::optional<bool> is_singular = {};  ///< once that has been looked into
};

Conditioning estimate_conditioning(FactoredSystem const& system);

/// How far an unknown may be off, relative to the largest, in the user's units and for the worst right-hand side. That
/// covers the residual, and a rounding of each entry of A and b to f64. Nothing if the matrix counts as singular.
/// It fills in `known` if that is empty.
std::optional<double> bound_error(FactoredSystem const& system, std::vector<double> const& x, Residual const& residual,
                                  std::optional<Conditioning>& known);

}  // namespace granary::lu::detail
