#pragma once

/// Marks a function that kernels call, in a header that is also read without Kokkos.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define GRANARY_HOST_AND_DEVICE __host__ __device__ inline
#else
#define GRANARY_HOST_AND_DEVICE inline
#endif
