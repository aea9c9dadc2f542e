#include "io/hdf5/detail/references.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <granary/error.hpp>

#include "io/hdf5/detail/internals.hpp"

namespace granary::io::hdf5 {
namespace {

struct Reference {
  H5R_type_t kind;
  std::uint64_t target;  ///< its address
  void* bytes;
};

/// Returns whether it has changed the bytes.
using VisitReference = std::function<bool(Reference const&)>;

bool holds_references(hid_t type) {
  return H5Tdetect_class(type, H5T_REFERENCE) > 0;
}

bool visit_reference(Internals const& owner, hid_t type, char* value, VisitReference const& visit) {
  bool const to_region = H5Tequal(type, H5T_STD_REF_DSETREG) > 0;
  if (!to_region && H5Tequal(type, H5T_STD_REF_OBJ) <= 0)
    owner.node.fail("holds references of the kind that came with HDF5 1.12");
  H5R_type_t const kind = to_region ? H5R_DATASET_REGION : H5R_OBJECT;
  std::size_t const size = H5Tget_size(type);
  if (std::all_of(value, value + size, [](char byte) { return byte == 0; })) return false;
  std::array<std::uint64_t, 2> aligned{};  // the members of a record need not be
  std::memcpy(aligned.data(), value, size);
  Id const target(H5Rdereference2(owner.id(), H5P_DEFAULT, kind, aligned.data()));
  if (target < 0 || !visit({kind, owner.identity_of(target).address, aligned.data()})) return false;
  std::memcpy(value, aligned.data(), size);
  return true;
}

/// Of `count` values that lie `stride` bytes apart.
bool visit_values(Internals const& owner, hid_t type, char* first, std::size_t count, std::size_t stride,
                  VisitReference const& visit) {
  if (count == 0 || !holds_references(type)) return false;
  bool changed = false;
  H5T_class_t const kind = H5Tget_class(type);
  if (kind == H5T_REFERENCE) {
    for (std::size_t k = 0; k < count; ++k) changed |= visit_reference(owner, type, first + k * stride, visit);
  } else if (kind == H5T_COMPOUND) {
    for (int member = 0; member < H5Tget_nmembers(type); ++member)
      changed |= visit_values(owner, owner.own(H5Tget_member_type(type, member)),
                              first + H5Tget_member_offset(type, member), count, stride, visit);
  } else {
    Id const element = owner.own(H5Tget_super(type));
    std::size_t const size = H5Tget_size(element);
    for (std::size_t k = 0; k < count; ++k) {
      hvl_t list{H5Tget_size(type) / size, first + k * stride};
      if (kind == H5T_VLEN) std::memcpy(&list, first + k * stride, sizeof list);
      changed |= visit_values(owner, element, static_cast<char*>(list.p), list.len, size, visit);
    }
  }
  return changed;
}

void visit_references(Node const& file, VisitReference const& visit) {
  auto const in_values = [&](Internals const& owner, hid_t dataset_or_attribute) {
    RawValues values(owner, dataset_or_attribute);
    if (visit_values(owner, values.type, values.bytes.data(), values.count, H5Tget_size(values.type), visit))
      owner.check(values.write(dataset_or_attribute));
  };
  auto const in_object = [&](Node const& object) {
    Internals const owner{object};
    for (auto const& name : object.attributes()) {
      Id const attribute = owner.own(H5Aopen(owner.id(), name.c_str(), H5P_DEFAULT));
      if (holds_references(owner.own(H5Aget_type(attribute)))) in_values(owner, attribute);
    }
    if (owner.is_dataset() && holds_references(owner.own(H5Dget_type(owner.id())))) in_values(owner, owner.id());
  };
  in_object(file);
  auto const error = walk(file, [&](Link const& link) {
    if (link.object) in_object(*link.object);
  });
  if (error) throw InputError(*error);
}

}  // namespace

std::set<std::uint64_t> referenced_objects(Node const& file) {
  std::set<std::uint64_t> addresses;
  visit_references(file, [&](Reference const& reference) {
    addresses.insert(reference.target);
    return false;
  });
  return addresses;
}

void redirect_references(Node const& file, Node const& from, Node const& to) {
  Internals const target{to};
  std::uint64_t const address = Internals{from}.identity().address;
  visit_references(file, [&](Reference const& reference) {
    if (reference.target != address) return false;
    Id const region = reference.kind == H5R_OBJECT
                          ? Id(H5I_INVALID_HID)
                          : target.own(H5Rget_region(target.id(), reference.kind, reference.bytes));
    target.check(H5Rcreate(reference.bytes, target.id(), ".", reference.kind, region));
    return true;
  });
}

}  // namespace granary::io::hdf5
