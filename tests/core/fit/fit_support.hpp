#pragma once

#include "tests/support.hpp"

namespace granary::test {

inline std::vector<double> spaced(Index count, double first, double last) {
  std::vector<double> x(count, first);
  for (Index i = 1; i < count; ++i) x[i] += (last - first) * static_cast<double>(i) / static_cast<double>(count - 1);
  return x;
}

}  // namespace granary::test
