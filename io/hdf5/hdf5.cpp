#include "io/hdf5/hdf5.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <granary/error.hpp>

#include "io/hdf5/detail/internals.hpp"
#include "io/text/text.hpp"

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

std::string shape_text(Extents const& shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

std::string library_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  prepare_library();
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}, {}", major, minor, release, is_parallel() ? "parallel" : "serial");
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

bool is_parallel() {
#ifdef H5_HAVE_PARALLEL
  return true;
#else
  return false;
#endif
}

Node Node::open_together([[maybe_unused]] MPI_Comm comm, std::string const& path, std::string const& shown) {
  Node node;
  node.file_ = shown;
  node.writing_ = node.together_ = true;
  Id const access = file_access();
#ifdef H5_HAVE_PARALLEL
  Internals{node}.check(H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL));
#endif
  node.handle_ = std::make_shared<Handle>(Handle{Internals{node}.own(H5Fopen(path.c_str(), H5F_ACC_RDWR, access))});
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

Node Node::add_group(std::string const& name) const {
  Internals const self{*this};
  Id const links = self.own(H5Pcreate(H5P_LINK_CREATE));
  self.check(H5Pset_create_intermediate_group(links, 1));
  Id const creation = self.own(H5Pcreate(H5P_GROUP_CREATE));
  self.check(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));
  // Beyond eight attributes, HDF5 would otherwise give each group an index of several kilobytes.
  self.check(H5Pset_attr_phase_change(creation, 32, 24));
  self.check(self.own(H5Gcreate2(self.id(), name.c_str(), links, creation, H5P_DEFAULT)).close());
  return (*this)[name];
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
