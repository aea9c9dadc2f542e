// Counter-based random numbers: a draw depends on its coordinates alone, so every back end and rank count generates
// the same problem.
#pragma once

#include <granary/index.hpp>

#include "core/runtime/device/backend.hpp"

#if GRANARY_GPU
#define R123_CUDA_DEVICE __host__ __device__
#define R123_USE_SSE 0
#define R123_USE_AES_NI 0
#define R123_THROW(x) Kokkos::abort("Random123")
#endif
#include <Random123/philox.h>

namespace granary::runtime {

struct UniformPair {
  double first;
  double second;
};

/// Two independent numbers, uniform in the open interval (0, 1).
KOKKOS_INLINE_FUNCTION UniformPair uniform_pair(std::uint32_t seed, Index item, Index draw) {
  auto const low = [](Index i) { return static_cast<std::uint32_t>(i); };
  philox4x32_ctr_t const counter{{low(item), low(item >> 32), low(draw), low(draw >> 32)}};
  philox4x32_key_t const key{{seed, 0}};
  philox4x32_ctr_t const bits = philox4x32_R(10, counter, key);
  auto const unit = [](std::uint64_t high, std::uint64_t rest) {
    return (static_cast<double>(high << 20 | rest >> 12) + 0.5) * 0x1p-52;
  };
  return {unit(bits.v[0], bits.v[1]), unit(bits.v[2], bits.v[3])};
}

}  // namespace granary::runtime
