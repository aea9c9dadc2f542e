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

/// In bytes. FFTW picks its vector instructions by the alignment of the arrays that a plan is made for.
inline constexpr int fft_alignment = 64;

template <class T>
class LocalFft {
 public:
  /// On device arrays of real and imaginary parts, which may be the same. Throws ResourceError if that cannot be done.
  LocalFft(FftBatch const& batch, T const* in, T* out);
  ~LocalFft();
  LocalFft(LocalFft const&) = delete;
  LocalFft& operator=(LocalFft const&) = delete;

  /// In the order of this execution space's work. The arrays may be others than those of the plan, if they have the
  /// same addresses modulo `fft_alignment`, and are one array only if those were.
  template <class Space>
  void run(Space const& exec, T const* in, T* out) const;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace granary::runtime
