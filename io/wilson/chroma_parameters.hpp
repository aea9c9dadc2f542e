// The groups of parameters within Chroma's measurements.
#pragma once

#include "io/wilson/chroma.hpp"

namespace granary::io {

/// Each begins with its place in the input.
using InputWarnings = std::vector<std::string>;

wilson::Coordinates read_coordinates(Xml const& element, Index least);
SourceStep read_source(Xml const& element, wilson::Coordinates const& extents, InputWarnings& warnings);
/// Sets `shell` and `smearing` alone.
SinkStep read_sink(Xml const& element, InputWarnings& warnings);
wilson::Action read_action(Xml const& element);
wilson::Inverter read_inverter(Xml const& element, wilson::Action const& action, InputWarnings& warnings);

}  // namespace granary::io
