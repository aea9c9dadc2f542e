#include <fmt/format.h>

#include "io/hdf5/detail/internals.hpp"

namespace granary::io::hdf5 {
namespace {

Id open_single(Internals const& owner, std::string const& name) {
  if (!owner.node.has_attribute(name)) owner.node.fail(fmt::format("has no attribute {}", name));
  Id attribute = owner.own(H5Aopen(owner.id(), name.c_str(), H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(owner.own(H5Aget_space(attribute))) != 1)
    owner.node.fail(fmt::format("has an attribute {} that is not a single value", name));
  return attribute;
}

void put(Internals const& owner, std::string const& name, hid_t type, void const* value) {
  if (owner.node.has_attribute(name)) {
    {
      // In place, so that a number can change without the file growing.
      Id const older = open_single(owner, name);
      if (H5Tequal(owner.own(H5Aget_type(older)), type) > 0) {
        owner.check(H5Awrite(older, type, value));
        return;
      }
    }
    owner.check(H5Adelete(owner.id(), name.c_str()));
  }
  // Other programs declare the names of attributes as ASCII, so this tells granary's from a user's.
  Id const creation = owner.own(H5Pcreate(H5P_ATTRIBUTE_CREATE));
  owner.check(H5Pset_char_encoding(creation, H5T_CSET_UTF8));
  Id const scalar = owner.own(H5Screate(H5S_SCALAR));
  Id const attribute = owner.own(H5Acreate2(owner.id(), name.c_str(), type, scalar, creation, H5P_DEFAULT));
  owner.check(H5Awrite(attribute, type, value));
}

bool is_attribute(hid_t id) {
  return H5Iget_type(id) == H5I_ATTR;
}

}  // namespace

RawValues::RawValues(Internals const& owner, hid_t dataset_or_attribute)
    : type(owner.own((is_attribute(dataset_or_attribute) ? H5Aget_type : H5Dget_type)(dataset_or_attribute))),
      space(owner.own((is_attribute(dataset_or_attribute) ? H5Aget_space : H5Dget_space)(dataset_or_attribute))),
      count(owner.check(H5Sget_simple_extent_npoints(space))) {
  if (static_cast<double>(count) * static_cast<double>(H5Tget_size(type)) > 0x1p56)
    owner.node.fail("has more values than any memory holds");
  bytes.resize(count * H5Tget_size(type));
  if (count == 0) return;
  owner.check(is_attribute(dataset_or_attribute)
                  ? H5Aread(dataset_or_attribute, type, bytes.data())
                  : H5Dread(dataset_or_attribute, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
}

RawValues::~RawValues() {
  H5T_class_t const kind = H5Tget_class(type);
  if (count > 0 && kind != H5T_INTEGER && kind != H5T_FLOAT) H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
}

herr_t RawValues::write(hid_t destination) const {
  if (count == 0) return 0;
  if (is_attribute(destination)) return H5Awrite(destination, type, bytes.data());
  herr_t const status = H5Dwrite(destination, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data());
  return status < 0 ? status : H5Dflush(destination);
}

void copy_attribute(Node const& from, std::string const& name, Node const& to, std::string const& new_name) {
  Internals const source{from};
  Internals const target{to};
  Id const attribute = source.own(H5Aopen(source.id(), name.c_str(), H5P_DEFAULT));
  Id const creation = source.own(H5Aget_create_plist(attribute));
  RawValues const values(source, attribute);
  if (to.has_attribute(new_name)) target.check(H5Adelete(target.id(), new_name.c_str()));
  Id const copy =
      target.own(H5Acreate2(target.id(), new_name.c_str(), values.type, values.space, creation, H5P_DEFAULT));
  target.check(values.write(copy));
}

bool is_own_attribute(Node const& owner, std::string const& name) {
  Internals const self{owner};
  H5A_info_t info{};
  self.check(H5Aget_info_by_name(self.id(), ".", name.c_str(), &info, H5P_DEFAULT));
  return info.cset == H5T_CSET_UTF8;
}

std::vector<std::string> Node::attributes() const {
  std::vector<std::string> names;
  auto const note = [](hid_t, char const* name, H5A_info_t const*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  // In the order of writing, where the file has kept it.
  if (H5Aiterate2(handle_->id, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, note, &names) >= 0) return names;
  names.clear();
  Internals{*this}.check(H5Aiterate2(handle_->id, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
  return names;
}

bool Node::has_attribute(std::string const& name) const {
  return H5Aexists(handle_->id, name.c_str()) > 0;
}

std::string Node::text(std::string const& name) const {
  Internals const self{*this};
  Id const attribute = open_single(self, name);
  Id const type = self.own(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING) return fmt::format("{}", number(name));
  if (self.check(H5Tis_variable_str(type)) > 0) {
    char* characters = nullptr;
    self.check(H5Aread(attribute, type, static_cast<void*>(&characters)));
    std::unique_ptr<char, decltype(&H5free_memory)> const owned(characters, H5free_memory);
    return characters != nullptr ? characters : "";
  }
  std::string value(H5Tget_size(type), '\0');
  self.check(H5Aread(attribute, type, value.data()));
  value.resize(H5Tget_strpad(type) == H5T_STR_SPACEPAD ? value.find_last_not_of(' ') + 1
                                                       : std::min(value.find('\0'), value.size()));
  return value;
}

double Node::number(std::string const& name) const {
  Internals const self{*this};
  double value = 0;
  if (H5Aread(open_single(self, name), H5T_NATIVE_DOUBLE, &value) < 0)
    fail(fmt::format("has an attribute {} that is not a number", name));
  return value;
}

void Node::set_text(std::string const& name, std::string const& value) const {
  Internals const self{*this};
  Id const type = self.own(H5Tcopy(H5T_C_S1));
  self.check(H5Tset_size(type, H5T_VARIABLE));
  self.check(H5Tset_cset(type, H5T_CSET_UTF8));
  char const* const characters = value.c_str();
  put(self, name, type, static_cast<void const*>(&characters));
}

void Node::set_number(std::string const& name, double value) const {
  put({*this}, name, H5T_NATIVE_DOUBLE, &value);
}

void Node::set_integer(std::string const& name, Index value) const {
  put({*this}, name, H5T_NATIVE_INT64, &value);
}

}  // namespace granary::io::hdf5
