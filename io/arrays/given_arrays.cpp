#include "io/arrays/given_arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <granary/error.hpp>

namespace granary::io {

bool GivenArrays::has(std::string const& name) const {
  auto const within = arrays_->lower_bound(path_to(name) + '/');
  return arrays_->contains(path_to(name)) ||
         (within != arrays_->end() && within->first.starts_with(path_to(name) + '/'));
}

GivenArrays GivenArrays::operator[](std::string const& name) const {
  if (!has(name)) throw InputError(path_to(name) + " is wanted, but was not given");
  GivenArrays child = *this;
  child.path_ = path_to(name);
  return child;
}

std::vector<std::string> GivenArrays::children() const {
  std::string const prefix = path_to("");
  std::vector<std::string> names;
  for (auto const& entry : *arrays_) {
    if (!entry.first.starts_with(prefix)) continue;
    auto const rest = entry.first.substr(prefix.size());
    auto const name = rest.substr(0, rest.find('/'));
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  return names;
}

void GivenArrays::fail(std::string const& what) const {
  throw InputError(fmt::format("{} {}", path_.empty() ? "the input" : path_, what));
}

runtime::BorrowedArray const& GivenArrays::array() const {
  auto const found = arrays_->find(path_);
  if (found == arrays_->end()) fail("is not an array");
  return found->second;
}

void GivenArrays::require_shape(hdf5::Extents const& wanted, std::string const& why) const {
  if (shape() != wanted)
    fail(fmt::format("has shape {}, but {} is wanted, {}", hdf5::shape_text(shape()), hdf5::shape_text(wanted), why));
}

}  // namespace granary::io
