// The sizes of problems, as people say them.
#pragma once

#include <string>

namespace granary::app {

/// The product of the extents in a size such as "8192x8192"; NaN if it has none.
double count_of(std::string const& size);

/// The number of a size's extents if they are all equal, as in a cube; else 1.
int equal_axes(std::string const& size);

/// "75^3" for "75x75x75", "2^28" for "268435456", and "37 million" for "36909875".
std::string size_text(std::string const& size);

/// With two significant digits, as in "1200", "430,000" or "3.4 million". With several axes, as in "75^3".
std::string count_text(double count, int axes = 1);

}  // namespace granary::app
