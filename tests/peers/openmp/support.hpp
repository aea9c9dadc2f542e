#pragma once

#include <cstdlib>
#include <memory>

#include "tests/peers/peers.hpp"

namespace peers {

using Array = std::unique_ptr<double[], decltype(&std::free)>;

/// Aligned, and first touched by the threads that will use it.
template <class Value>
Array make_array(Size count, Value const& value_of) {
  Array array(static_cast<double*>(std::aligned_alloc(64, (count + 7) / 8 * 64)), std::free);
  if (!array) throw std::bad_alloc();
#pragma omp parallel for schedule(static)
  for (Size i = 0; i < count; ++i) array[i] = value_of(i);
  return array;
}

inline void nothing() {}

}  // namespace peers
