#include "io/hdf5/raw.hpp"

#include "io/hdf5/detail/internals.hpp"

namespace granary::io::hdf5 {

std::optional<RawPlace> raw_place(Node const& dataset) {
  Internals const self{dataset};
  Id const type = self.own(H5Dget_type(self.id()));
  Id const creation = self.own(H5Dget_create_plist(self.id()));
  bool const is_double = H5Tequal(type, H5T_NATIVE_DOUBLE) > 0;
  if ((!is_double && H5Tequal(type, H5T_NATIVE_FLOAT) <= 0) || H5Pget_layout(creation) != H5D_CONTIGUOUS ||
      H5Pget_external_count(creation) != 0 || H5Dget_storage_size(self.id()) == 0)
    return std::nullopt;
  haddr_t const offset = H5Dget_offset(self.id());
  if (offset == HADDR_UNDEF) return std::nullopt;
  std::string path(self.check(H5Fget_name(self.id(), nullptr, 0)), '\0');  // a link may have led to another file
  self.check(H5Fget_name(self.id(), path.data(), path.size() + 1));
  return RawPlace{path, static_cast<Index>(offset), is_double ? 8 : 4};
}

}  // namespace granary::io::hdf5
