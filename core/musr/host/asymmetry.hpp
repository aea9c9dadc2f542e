#pragma once

#include <functional>
#include <string>
#include <vector>

namespace granary::musr {

/// Turns a RUN block's data, model and errors (which may be empty) into the asymmetry that the theory describes.
/// `evaluate` gives a formula's values at the block's points. Returns false, and changes nothing, unless `formula` is
/// that of a histogram or of an asymmetry of two sides.
bool to_asymmetry(std::string const& formula, std::function<std::vector<double>(std::string const&)> const& evaluate,
                  std::vector<double>& data, std::vector<double>& model, std::vector<double>& sigma);

}  // namespace granary::musr
