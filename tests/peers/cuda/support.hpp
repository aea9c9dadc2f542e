#pragma once

#include <cuda_runtime.h>

#include "tests/peers/peers.hpp"

namespace peers {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline void wait() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

inline unsigned blocks(Size items, Size per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

inline int multiprocessors() {
  int device = 0, count = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

template <class T>
class Buffer {
 public:
  explicit Buffer(Size count) { check(cudaMalloc(&data_, count * sizeof(T))); }
  explicit Buffer(std::vector<T> const& values) : Buffer(static_cast<Size>(values.size())) {
    check(cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  ~Buffer() { cudaFree(data_); }
  Buffer(Buffer const&) = delete;

  operator T*() const { return data_; }
  std::vector<T> read(Size first, Size count) const {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), data_ + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
};

/// Adds every thread's value to *total.
__device__ inline void add_from_warp(double* total, double value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0U, value, offset);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

}  // namespace peers
