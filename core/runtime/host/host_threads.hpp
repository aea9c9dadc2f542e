#pragma once

#include <cstddef>
#include <functional>

namespace granary::runtime {

/// Calls work(0) to work(count - 1) on the processors that this thread may use. For the host's share of a job, such as
/// verifying, in a build whose Kokkos has no threads for the host. Passes on the error of the first call that threw.
void on_host_threads(std::size_t count, std::function<void(std::size_t)> const& work);

}  // namespace granary::runtime
