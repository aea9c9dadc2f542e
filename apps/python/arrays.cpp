#include "apps/python/arrays.hpp"

#include <granary/error.hpp>
#include <map>

#include "core/runtime/host/device_info.hpp"

namespace granary::python {
namespace {

namespace py = pybind11;
using dlpack::DeviceKind;
using dlpack::NumberKind;
using runtime::NumberType;

NumberType number_type(std::string const& name, NumberKind kind, Index bits) {
  static std::map<std::pair<NumberKind, Index>, NumberType> const types{
      {{NumberKind::boolean, 8}, NumberType::boolean}, {{NumberKind::integer, 8}, NumberType::i8},
      {{NumberKind::integer, 16}, NumberType::i16},    {{NumberKind::integer, 32}, NumberType::i32},
      {{NumberKind::integer, 64}, NumberType::i64},    {{NumberKind::natural, 8}, NumberType::u8},
      {{NumberKind::natural, 16}, NumberType::u16},    {{NumberKind::natural, 32}, NumberType::u32},
      {{NumberKind::natural, 64}, NumberType::u64},    {{NumberKind::real, 16}, NumberType::f16},
      {{NumberKind::real, 32}, NumberType::f32},       {{NumberKind::real, 64}, NumberType::f64},
      {{NumberKind::bfloat, 16}, NumberType::bfloat16}};
  if (auto const found = types.find({kind, bits}); found != types.end()) return found->second;
  throw InputError(name + (kind == NumberKind::complex ? " holds complex numbers, but real ones are wanted"
                                                       : " holds numbers of a kind that granary cannot read"));
}

std::vector<Index> packed_strides(std::vector<Index> const& shape, Index unit) {
  std::vector<Index> strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) strides[axis] = unit;
  return strides;
}

runtime::BorrowedArray borrow_buffer(std::string const& name, py::buffer_info const& buffer) {
  char const letter = buffer.format.back();
  auto const is_among = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  NumberKind kind = is_among("efd") ? NumberKind::real : NumberKind::integer;
  if (is_among("?BHILQ")) kind = letter == '?' ? NumberKind::boolean : NumberKind::natural;
  runtime::BorrowedArray array{
      name, buffer.ptr, number_type(name, kind, 8 * buffer.itemsize), {buffer.shape.begin(), buffer.shape.end()}};
  for (auto const bytes : buffer.strides) array.strides.push_back(bytes / buffer.itemsize);
  return array;
}

runtime::BorrowedArray borrow_tensor(std::string const& name, dlpack::Tensor const& tensor) {
  auto const kind = tensor.device_kind == DeviceKind::cuda_managed ? DeviceKind::cuda : tensor.device_kind;
  bool const is_on_host = kind == DeviceKind::cpu || kind == DeviceKind::cuda_host || kind == DeviceKind::rocm_host;
  if (!is_on_host && kind != device_kind())
    throw InputError(name + " is on a GPU that this granary cannot use, since it was built for " +
                     runtime::build().backend + ". Copy it to the host first.");
  std::vector<Index> const shape(tensor.shape, tensor.shape + tensor.axes);
  return {name,
          static_cast<char const*>(tensor.data) + tensor.byte_offset,
          number_type(name, tensor.number_kind, tensor.lanes == 1 ? tensor.bits : 0),
          shape,
          tensor.strides != nullptr ? std::vector<Index>(tensor.strides, tensor.strides + tensor.axes)
                                    : packed_strides(shape, 1),
          kind == device_kind() ? runtime::Place::device : runtime::Place::host};
}

struct Exported {
  Array array;
  std::vector<Index> strides;
  dlpack::Managed managed = {};
};

/// A consumer renames the capsule, and then releases the tensor itself.
void release_unless_taken(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;
  auto* const managed = static_cast<dlpack::Managed*>(PyCapsule_GetPointer(capsule, "dltensor"));
  managed->release(managed);
}

}  // namespace

DeviceKind device_kind() {
  static auto const build = runtime::build();
  if (!build.gpu) return DeviceKind::cpu;
  return build.backend == "HIP" ? DeviceKind::rocm : DeviceKind::cuda;
}

runtime::BorrowedArray borrow(std::string const& name, py::handle source) {
  auto const pointer = [&](char const* label) {
    return PyCapsule_IsValid(source.ptr(), label) != 0 ? PyCapsule_GetPointer(source.ptr(), label) : nullptr;
  };
  if (auto const* managed = static_cast<dlpack::Managed*>(pointer("dltensor")))
    return borrow_tensor(name, managed->tensor);
  if (auto const* versioned = static_cast<dlpack::Versioned*>(pointer("dltensor_versioned"))) {
    if (versioned->major != 1) throw InputError(name + " comes in a version of DLPack that granary cannot read");
    return borrow_tensor(name, versioned->tensor);
  }
  return borrow_buffer(name, py::reinterpret_borrow<py::buffer>(source).request());
}

py::buffer_info buffer_of(Array const& array) {
  if (array.values.place() == runtime::Place::device && device_kind() != DeviceKind::cpu)
    throw py::buffer_error("the array is on the GPU");
  static double nothing = 0;
  return {array.values.empty() ? &nothing : array.values.data(), array.shape,
          packed_strides(array.shape, sizeof(double))};
}

py::capsule capsule_of(Array const& array, int device) {
  auto* const exported = new Exported{array, packed_strides(array.shape, 1)};
  exported->managed = {{array.values.data(), device_kind(), device, static_cast<std::int32_t>(array.shape.size()),
                        NumberKind::real, 64, 1, exported->array.shape.data(), exported->strides.data(), 0},
                       exported,
                       [](dlpack::Managed* managed) { delete static_cast<Exported*>(managed->owner); }};
  return py::capsule(&exported->managed, "dltensor", release_unless_taken);
}

}  // namespace granary::python
