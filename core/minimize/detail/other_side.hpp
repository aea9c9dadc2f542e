// A stray count is explained either by a background, or by a wider peak without one. Each can be a minimum.
#pragma once

#include <granary/minimize.hpp>

namespace granary::minimize::detail {

/// If a parameter has ended on a limit or within three errors of one, it is held on the limit while the others settle,
/// and then released. The same is done from well inside, and from the opposite limit if that is within reach. Returns
/// the parameters with the best values that this leads to, if the objective is clearly lower there, and adds to
/// `best.evaluations`.
std::optional<std::vector<Parameter>> lower_on_other_side(Objective const& objective, std::vector<Parameter> parameters,
                                                          Result& best, std::size_t which, Options const& options);

}  // namespace granary::minimize::detail
