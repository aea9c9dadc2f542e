// The layout of the structures that DLPack's capsules point to. It is fixed by that standard.
#pragma once

#include <cstdint>

namespace granary::python::dlpack {

enum class DeviceKind : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, rocm = 10, rocm_host = 11, cuda_managed = 13 };
enum class NumberKind : std::uint8_t { integer = 0, natural = 1, real = 2, bfloat = 4, complex = 5, boolean = 6 };

struct Tensor {
  void* data;
  DeviceKind device_kind = DeviceKind::cpu;
  std::int32_t device;
  std::int32_t axes;
  NumberKind number_kind;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;  ///< in elements; null if the last axis runs fastest and there are no gaps
  std::uint64_t byte_offset;
};

/// In a capsule named "dltensor".
struct Managed {
  Tensor tensor;
  void* owner;
  void (*release)(Managed*);
};

/// In a capsule named "dltensor_versioned".
struct Versioned {
  std::uint32_t major, minor;
  void* owner;
  void (*release)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace granary::python::dlpack
