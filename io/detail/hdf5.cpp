#include "io/detail/hdf5.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <granary/error.hpp>

#include "io/detail/hdf5_internals.hpp"
#include "io/detail/text.hpp"

namespace granary::io::hdf5 {
namespace {

/// Keeps HDF5 from printing its error stack.
void prepare_library() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Id file_access() {
  prepare_library();
  Id access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  // Many cluster file systems have no locks, and no other process knows the name of a file that is being written.
  H5Pset_file_locking(access, false, true);
#endif
  return access;
}

std::vector<hsize_t> sizes(Shape const& shape) {
  return {shape.begin(), shape.end()};
}

/// The selection in the file, and its shape in memory.
std::pair<Id, Id> spaces(Internals const& dataset, Slab const& slab) {
  Id file = dataset.own(H5Dget_space(dataset.id()));
  auto const count = sizes(slab.count);
  if (!count.empty())
    dataset.check(H5Sselect_hyperslab(file, H5S_SELECT_SET, sizes(slab.start).data(), nullptr, count.data(), nullptr));
  return {std::move(file), dataset.own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr))};
}

Node create_dataset(Internals const& group, std::string const& name, Shape const& shape, hid_t type) {
  Id const space = group.own(H5Screate_simple(static_cast<int>(shape.size()), sizes(shape).data(), nullptr));
  group.check(
      group.own(H5Dcreate2(group.id(), name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).close());
  return group.node[name];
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

}  // namespace

void start_library() {
  H5dont_atexit();
  H5open();
}

std::string last_error() {
  std::string deepest;
  auto const note = [](unsigned depth, H5E_error2_t const* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &deepest);
  // A failed system call comes with a page of details, of which its own message is enough.
  constexpr std::string_view marker = "error message = '";
  if (auto const at = deepest.find(marker); at != std::string::npos)
    return deepest.substr(at + marker.size(), deepest.find('\'', at + marker.size()) - at - marker.size());
  return deepest;
}

std::string shape_text(Shape const& shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

std::string library_version() {
  unsigned major = 0, minor = 0, release = 0;
  prepare_library();
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

bool is_hdf5(std::string const& path) {
  prepare_library();
  return std::filesystem::is_regular_file(path) && H5Fis_hdf5(path.c_str()) > 0;
}

Node Node::open(std::string const& path) {
  require_readable(path);
  if (!is_hdf5(path)) throw InputError(path + ": this is not an HDF5 file");
  Id id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
  if (id < 0) throw InputError(path + ": this HDF5 file is truncated or damaged, or is still being written");
  Node node;
  node.handle_ = std::make_shared<Handle>(Handle{std::move(id)});
  node.file_ = path;
  return node;
}

Node Node::create(std::string const& path, std::string const& shown) {
  Node node;
  node.file_ = shown;
  node.writing_ = true;
  Id const access = file_access();
  node.handle_ = std::make_shared<Handle>(
      Handle{Internals{node}.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access))});
  return node;
}

void Node::close() {
  Internals const self{*this};
  self.check(H5Fflush(self.id(), H5F_SCOPE_GLOBAL));
  self.check(handle_->id.close());
}

void Node::fail(std::string const& what) const {
  auto const message = fmt::format("{}: {} {}", file_, path_.empty() ? "the file" : path_, what);
  if (writing_) throw ResourceError(message);
  throw InputError(message);
}

bool Node::has(std::string const& name) const {
  return H5Lexists(handle_->id, name.c_str(), H5P_DEFAULT) > 0;
}

Node Node::operator[](std::string const& name) const {
  if (!has(name)) {
    auto const present = children();
    fail(fmt::format("has no /{}; it holds {}", name,
                     present.empty() ? "nothing" : excerpt(fmt::format("/{}", fmt::join(present, ", /")), 200)));
  }
  Node child = *this;
  child.path_ += '/' + name;
  child.handle_ =
      std::make_shared<Handle>(Handle{Internals{child}.own(H5Oopen(handle_->id, name.c_str(), H5P_DEFAULT))});
  return child;
}

std::vector<std::string> Node::children() const {
  std::vector<std::string> names;
  auto const note = [](hid_t, char const* name, H5L_info_t const*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  if (H5Iget_type(handle_->id) == H5I_DATASET) fail("is a dataset, but a group is wanted");
  Internals{*this}.check(H5Literate(handle_->id, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
  return names;
}

Shape Node::shape() const {
  Internals const self{*this};
  if (H5Iget_type(self.id()) != H5I_DATASET) fail("is not a dataset");
  H5T_class_t const kind = H5Tget_class(self.own(H5Dget_type(self.id())));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT)
    fail(fmt::format("holds {}, but real numbers are wanted", kind == H5T_STRING     ? "text"
                                                              : kind == H5T_COMPOUND ? "complex numbers or records"
                                                                                     : "something else"));
  Id const space = self.own(H5Dget_space(self.id()));
  std::vector<hsize_t> extents(self.check(H5Sget_simple_extent_ndims(space)));
  self.check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

void Node::require_shape(Shape const& wanted, std::string const& why) const {
  if (shape() != wanted)
    fail(fmt::format("has shape {}, but {} is wanted, {}", shape_text(shape()), shape_text(wanted), why));
}

std::vector<double> Node::read(std::optional<Slab> const& slab, bool finite) const {
  Internals const self{*this};
  Shape const whole = shape();
  Slab const part = slab.value_or(Slab{Shape(whole.size()), whole});
  double count = 1;
  for (Index const extent : part.count) count *= static_cast<double>(extent);
  if (count > 0x1p56 || count < 0) fail(fmt::format("has shape {}, which no memory holds", shape_text(whole)));
  std::vector<double> values(static_cast<std::size_t>(count));
  if (values.empty()) return values;
  require_filters(self);
  auto const [file, memory] = spaces(self, part);
  self.check(H5Dread(self.id(), H5T_NATIVE_DOUBLE, memory, file, H5P_DEFAULT, values.data()));

  auto const bad = std::find_if(values.begin(), values.end(), [](double value) { return !std::isfinite(value); });
  if (!finite || bad == values.end()) return values;
  Shape place = part.start;
  Index rest = bad - values.begin();
  for (std::size_t axis = place.size(); axis-- > 0; rest /= part.count[axis]) place[axis] += rest % part.count[axis];
  fail(fmt::format("holds {} at [{}], but finite numbers are wanted", std::isnan(*bad) ? "NaN" : "infinity",
                   fmt::join(place, ", ")));
}

Node Node::add_group(std::string const& name) const {
  Internals const self{*this};
  Id const links = self.own(H5Pcreate(H5P_LINK_CREATE));
  self.check(H5Pset_create_intermediate_group(links, 1));
  Id const creation = self.own(H5Pcreate(H5P_GROUP_CREATE));
  self.check(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));
  self.check(self.own(H5Gcreate2(self.id(), name.c_str(), links, creation, H5P_DEFAULT)).close());
  return (*this)[name];
}

Node Node::add_dataset(std::string const& name, Shape const& shape, bool single_precision) const {
  return create_dataset({*this}, name, shape, single_precision ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
}

void Node::store_integers(std::string const& name, std::span<double const> values) const {
  create_dataset({*this}, name, {std::ssize(values)}, H5T_STD_I32LE).write(values);
}

void Node::write(std::span<double const> values, std::optional<Slab> const& slab) const {
  if (values.empty()) return;
  Internals const self{*this};
  Shape const whole = shape();
  auto const [file, memory] = spaces(self, slab.value_or(Slab{Shape(whole.size()), whole}));
  if (H5Sget_select_npoints(memory) != std::ssize(values)) fail("was given the wrong number of values");
  self.check(H5Dwrite(self.id(), H5T_NATIVE_DOUBLE, memory, file, H5P_DEFAULT, values.data()));
  self.check(H5Dflush(self.id()));  // a full disk must show here, since closing a node reports nothing
}

void Node::store(std::string const& name, std::span<double const> values, Shape shape, bool single_precision) const {
  if (shape.empty()) shape = {std::ssize(values)};
  add_dataset(name, shape, single_precision).write(values);
}

void Node::adopt(Node const& other) const {
  Internals const self{*this};
  Internals const source{other};
  for (auto const& name : other.children())
    if (!has(name)) self.check(H5Ocopy(source.id(), name.c_str(), self.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  for (auto const& name : other.attributes()) {
    if (has_attribute(name)) continue;
    Id const attribute = source.own(H5Aopen(source.id(), name.c_str(), H5P_DEFAULT));
    Id const type = source.own(H5Tget_native_type(source.own(H5Aget_type(attribute)), H5T_DIR_DEFAULT));
    Id const space = source.own(H5Aget_space(attribute));
    std::vector<char> bytes(H5Tget_size(type) * std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 1));
    source.check(H5Aread(attribute, type, bytes.data()));
    self.check(H5Awrite(self.own(H5Acreate2(self.id(), name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)), type,
                        bytes.data()));
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
  }
}

}  // namespace granary::io::hdf5
