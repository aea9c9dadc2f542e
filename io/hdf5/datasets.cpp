#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/hdf5/detail/internals.hpp"

namespace granary::io::hdf5 {
namespace {

std::vector<hsize_t> sizes(Extents const& shape) {
  return {shape.begin(), shape.end()};
}

/// The selection in the file, and its shape in memory.
std::pair<Id, Id> spaces(Internals const& dataset, Slab const& slab) {
  Id file = dataset.own(H5Dget_space(dataset.id()));
  auto const count = sizes(slab.count);
  if (std::count(count.begin(), count.end(), 0) > 0) {
    dataset.check(H5Sselect_none(file));
    Id memory = dataset.own(H5Scopy(file));
    return {std::move(file), std::move(memory)};
  }
  if (!count.empty())
    dataset.check(H5Sselect_hyperslab(file, H5S_SELECT_SET, sizes(slab.start).data(), nullptr, count.data(), nullptr));
  return {std::move(file), dataset.own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr))};
}

void require_filters(Internals const& dataset) {
  Id const creation = dataset.own(H5Dget_create_plist(dataset.id()));
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::string name(64, '\0');
    H5Z_filter_t const filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      dataset.node.fail(fmt::format("is compressed with {} (filter {}), which this HDF5 lacks; save it with gzip",
                                    name.c_str(), filter));
  }
}

Id complex_type(Internals const& owner, hid_t part, std::string const& real, std::string const& imaginary) {
  Id type = owner.own(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
  owner.check(H5Tinsert(type, real.c_str(), 0, part));
  owner.check(H5Tinsert(type, imaginary.c_str(), H5Tget_size(part), part));
  return type;
}

/// The type in memory of a dataset of complex numbers: records of two reals, named as h5py, Matlab or Octave name them.
std::optional<Id> as_complex(Internals const& dataset) {
  Id const type = dataset.own(H5Dget_type(dataset.id()));
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
  for (auto const& [real, imaginary] : {std::pair{"r", "i"}, {"real", "imag"}, {"re", "im"}})
    if (H5Tget_member_index(type, real) >= 0 && H5Tget_member_index(type, imaginary) >= 0)
      return complex_type(dataset, H5T_NATIVE_DOUBLE, real, imaginary);
  return std::nullopt;
}

std::vector<double> read_as(Internals const& dataset, hid_t type, Slab const& part, bool finite) {
  auto const parts = static_cast<Index>(H5Tget_size(type) / sizeof(double));
  auto count = static_cast<double>(parts);
  for (Index const extent : part.count) count *= static_cast<double>(extent);
  if (count > 0x1p56 || count < 0)
    dataset.node.fail(fmt::format("has shape {}, which no memory holds", shape_text(dataset.node.shape(true))));
  std::vector<double> values(static_cast<std::size_t>(count));
  if (values.empty()) return values;
  require_filters(dataset);
  require_virtual_sources(dataset);
  auto const [file, memory] = spaces(dataset, part);
  dataset.check(H5Dread(dataset.id(), type, memory, file, H5P_DEFAULT, values.data()));

  auto const bad = std::find_if(values.begin(), values.end(), [](double value) { return !std::isfinite(value); });
  if (!finite || bad == values.end()) return values;
  Extents place = part.start;
  Index rest = (bad - values.begin()) / parts;
  for (std::size_t axis = place.size(); axis-- > 0; rest /= part.count[axis]) place[axis] += rest % part.count[axis];
  dataset.node.fail(fmt::format("holds {} at [{}], but finite numbers are wanted",
                                std::isnan(*bad) ? "NaN" : "infinity", fmt::join(place, ", ")));
}

}  // namespace

Extents Node::shape(bool may_be_complex) const {
  Internals const self{*this};
  if (H5Iget_type(self.id()) != H5I_DATASET) fail("is not a dataset");
  H5T_class_t const kind = H5Tget_class(self.own(H5Dget_type(self.id())));
  bool const is_real = kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;  // h5py's booleans are enums
  if (!is_real && !(may_be_complex && as_complex(self)))
    fail(fmt::format("holds {}, but real {}numbers are wanted",
                     kind == H5T_STRING     ? "text"
                     : kind != H5T_COMPOUND ? "something else"
                     : may_be_complex       ? "records"
                                            : "complex numbers or records",
                     may_be_complex ? "or complex " : ""));
  Id const space = self.own(H5Dget_space(self.id()));
  std::vector<hsize_t> extents(self.check(H5Sget_simple_extent_ndims(space)));
  self.check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

bool Node::holds_complex_numbers() const {
  return as_complex({*this}).has_value();
}

void Node::require_shape(Extents const& wanted, std::string const& why) const {
  if (shape() != wanted)
    fail(fmt::format("has shape {}, but {} is wanted, {}", shape_text(shape()), shape_text(wanted), why));
}

std::vector<double> Node::read(std::optional<Slab> const& slab, bool finite) const {
  Extents const whole = shape();
  return read_as({*this}, H5T_NATIVE_DOUBLE, slab.value_or(Slab{Extents(whole.size()), whole}), finite);
}

std::vector<double> Node::read_complex(Slab const& slab, bool finite) const {
  if (auto const type = as_complex({*this})) return read_as({*this}, *type, slab, finite);
  auto const reals = read(slab, finite);
  std::vector<double> values(2 * reals.size());
  for (std::size_t i = 0; i < reals.size(); ++i) values[2 * i] = reals[i];
  return values;
}

Node Node::add_dataset(std::string const& name, Extents const& shape, Element element) const {
  Internals const self{*this};
  Id const space = self.own(H5Screate_simple(static_cast<int>(shape.size()), sizes(shape).data(), nullptr));
  hid_t const part = element == Element::i32                                      ? H5T_STD_I32LE
                     : element == Element::f32 || element == Element::complex_f32 ? H5T_IEEE_F32LE
                                                                                  : H5T_IEEE_F64LE;
  Id const type = is_complex(element) ? complex_type(self, part, "r", "i") : self.own(H5Tcopy(part));
  // With its place in the file settled, ranks can write into it later without changing any metadata. These
  // two settings also tell granary's datasets from a user's.
  Id const creation = self.own(H5Pcreate(H5P_DATASET_CREATE));
  self.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  self.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  self.check(self.own(H5Dcreate2(self.id(), name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT)).close());
  return (*this)[name];
}

void Node::write(std::span<double const> values, std::optional<Slab> const& slab) const {
  if (values.empty() && !together_) return;
  Internals const self{*this};
  Extents const whole = shape(true);
  auto const complex = as_complex(self);
  auto const [file, memory] = spaces(self, slab.value_or(Slab{Extents(whole.size()), whole}));
  if (H5Sget_select_npoints(memory) * (complex ? 2 : 1) != std::ssize(values))
    fail("was given the wrong number of values");
  Id const transfer = self.own(H5Pcreate(H5P_DATASET_XFER));
#ifdef H5_HAVE_PARALLEL
  if (together_) self.check(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
#endif
  double const nothing = 0;
  self.check(H5Dwrite(self.id(), complex ? hid_t{*complex} : H5T_NATIVE_DOUBLE, memory, file, transfer,
                      values.empty() ? &nothing : values.data()));
}

void Node::store(std::string const& name, std::span<double const> values, Extents shape, Element element) const {
  if (shape.empty()) shape = {std::ssize(values)};
  add_dataset(name, shape, element).write(values);
}

}  // namespace granary::io::hdf5
