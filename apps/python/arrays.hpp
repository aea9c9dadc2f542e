// Arrays between Python and granary, through the buffer protocol and DLPack. So no build depends on NumPy's version.
#pragma once

#include <pybind11/pybind11.h>

#include "apps/job/outcome.hpp"
#include "apps/python/dlpack.hpp"
#include "core/runtime/host/borrowed_array.hpp"

namespace granary::python {

using Array = app::Products::Array;

/// Of the memory that this build's kernels read.
dlpack::DeviceKind device_kind();

/// `source` is an aligned NumPy array in the machine's byte order, or a capsule of DLPack's. The result is valid while
/// that lives.
runtime::BorrowedArray borrow(std::string const& name, pybind11::handle source);

/// Throws unless the array is in the host's memory.
pybind11::buffer_info buffer_of(Array const& array);

/// A capsule of DLPack's, which shares the array's values. They must be on that device.
pybind11::capsule capsule_of(Array const& array, int device);

}  // namespace granary::python
