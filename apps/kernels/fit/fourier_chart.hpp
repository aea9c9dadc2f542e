#pragma once

#include "apps/kernels/fit/spectrum.hpp"
#include "apps/report/page.hpp"

namespace granary::app::report {

/// The Fourier spectrum that a set of an output has stored, or else that of its asymmetry, if it is one. The chart has
/// about `most` points.
void add_fourier_chart(Page& page, io::hdf5::Node const& set, Spectrum const& spectrum, std::string const& title,
                       std::size_t most);

}  // namespace granary::app::report
