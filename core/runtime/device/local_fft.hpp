// One rank's Fourier transforms, by cuFFT, hipFFT or FFTW. Free of Kokkos headers.
#pragma once

#include <granary/index.hpp>
#include <memory>
#include <vector>

#include "core/runtime/host/device_info.hpp"

namespace granary::runtime {

/// `count` complex transforms, without scaling. Element i of transform k is at i stride + k distance.
struct FftBatch {
  std::vector<Index> extents;  ///< slowest first
  Index count = 1;
  Index stride = 1;
  Index distance = 0;
  bool inverse = false;
  /// Whether to search for a fast plan, for up to half a minute. That overwrites both arrays.
  bool tuned = false;
};

template <class T>
class LocalFft {
 public:
  /// On device arrays of real and imaginary parts, which may be the same. Throws ResourceError if that cannot be done.
  LocalFft(FftBatch const& batch, T const* in, T* out);
  ~LocalFft();
  LocalFft(LocalFft const&) = delete;
  LocalFft& operator=(LocalFft const&) = delete;

  /// In the order of this execution space's work.
  template <class Space>
  void run(Space const& exec) const;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace granary::runtime
