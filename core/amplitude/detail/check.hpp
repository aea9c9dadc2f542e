#pragma once

#include "core/amplitude/detail/likelihood.hpp"

namespace granary::amplitude::detail {

/// I for each of this rank's events, on the device. It starts from the four-momenta, and uses no kept column.
std::shared_ptr<double const> intensities_of(Device& device, Plan const& plan, Sample const& sample,
                                             std::span<double const> values);

/// Compares each reaction's -2 ln L with plain sums of those, and a few of them with the definition on the host.
runtime::Check check_likelihood(Likelihood& likelihood, std::span<double const> values,
                                std::span<double const> by_reaction);

}  // namespace granary::amplitude::detail
