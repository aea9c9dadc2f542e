// AmpTools' normintfile.
#pragma once

#include <granary/amplitude_model.hpp>

namespace granary::io::amptools {

/// The file may list the reaction's amplitudes in any order, and others too.
amplitude::Integrals read_integrals(std::string const& path, amplitude::Reaction const& reaction);

std::string integrals_text(amplitude::Reaction const& reaction, amplitude::Integrals const& integrals);

}  // namespace granary::io::amptools
