// Fields that are divided among ranks.
#pragma once

#include "core/jacobi/detail/domain.hpp"
#include "core/runtime/detail/ranks.hpp"
#include "io/detail/hdf5.hpp"

namespace granary::io {

/// A rank's block within the dataset.
hdf5::Slab slab_of(jacobi::Domain const& domain, int rank);

/// Collective; `file` is null but on rank 0, which takes one rank's block at a time.
void write_field(runtime::Ranks const& ranks, hdf5::Node const* file, std::string const& name,
                 jacobi::Domain const& domain, std::span<double const> block, bool single_precision);

}  // namespace granary::io
