#pragma once

#include <sys/mman.h>

#include <memory>

#include "core/runtime/device/launch.hpp"

namespace granary::runtime {

/// A View that the caller will write before reading. On a CPU it asks for huge pages, which spare the faults of the
/// first touch and most misses in the TLB. A system that declines loses only that speed.
template <class T>
Vector<T> allocate_huge(std::string const& label, Index count) {
  auto view = allocate<Vector<T>>(label, count);
  constexpr std::size_t huge_page = 2 << 20;
  void* start = view.data();
  std::size_t bytes = view.size() * sizeof(T);
  if (!on_gpu && std::align(huge_page, huge_page, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
  return view;
}

}  // namespace granary::runtime
