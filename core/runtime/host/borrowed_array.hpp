// A caller's array, as it lies in the caller's memory. granary only reads it.
#pragma once

#include <cstdint>
#include <string>

#include "core/runtime/host/shared_array.hpp"

namespace granary::runtime {

enum class NumberType { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bfloat16, f32, f64 };

int bytes_of(NumberType type);

struct Packing {
  bool by_columns = false;      ///< the first axis runs fastest, instead of the last
  bool allows_missing = false;  ///< NaN and infinity
  bool may_be_lent = false;     ///< the result is only read, and only while the caller's array lives
};

struct BorrowedArray {
  static constexpr std::size_t most_axes = 3;

  std::string name;  ///< for messages
  void const* data = nullptr;
  NumberType type = NumberType::f64;
  std::vector<Index> shape;
  std::vector<Index> strides;  ///< in elements, and of any sign
  Place place = Place::host;

  [[nodiscard]] Index size() const;
  // As contiguous doubles. Both throw InputError, naming the element, on one that is not finite.
  [[nodiscard]] SharedArray on_device(Packing packing = {}) const;
  [[nodiscard]] std::vector<double> on_host(Packing packing = {}) const;
};

/// Where the kernels are queued, so that another library can make them wait for its own.
struct DeviceQueue {
  int gpu = 0;
  std::uintptr_t stream = 0;
};
/// Of a GPU build, once Kokkos has started.
DeviceQueue device_queue();

}  // namespace granary::runtime
