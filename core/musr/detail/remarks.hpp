#pragma once

#include "core/musr/host/commands.hpp"

namespace granary::musr {

/// Adds where musrfit's result would differ, and what else a user should know of a finished fit.
void add_remarks(Fit& fit, Setup const& setup, std::vector<Spectrum> const& spectra,
                 std::vector<Selection> const& selections);

}  // namespace granary::musr
