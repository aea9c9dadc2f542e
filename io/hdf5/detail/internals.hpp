#pragma once

#include <hdf5.h>

#include <functional>
#include <limits>
#include <utility>

#include "io/hdf5/hdf5.hpp"

#if !H5_VERSION_GE(1, 10, 3)
#error "granary needs HDF5 1.10.3 or later"
#endif

namespace granary::io::hdf5 {

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(hid_t id) : id_(id) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&&) = delete;
  ~Id() { close(); }

  herr_t close() { return id_ < 0 ? 0 : H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)); }
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

struct Node::Handle {
  Id id;
};

/// What HDF5 says of its latest failure, at the deepest level.
std::string last_error();

/// The most attributes that a group of granary's keeps in its header. It also tells those groups from others.
inline constexpr unsigned most_compact_attributes = 32;

/// Where `merge` puts what is in its way.
inline constexpr char const* replaced_group = "replaced";

struct Identity {
  unsigned long file;  ///< differs between files that are open at the same time
  std::uint64_t address;
  unsigned names;  ///< how many hard links lead to the object
};

struct Internals {
  Node const& node;

  [[nodiscard]] hid_t id() const { return node.handle_->id; }
  /// Empty for the root.
  [[nodiscard]] std::string const& path() const { return node.path_; }
  [[nodiscard]] bool is_dataset() const { return H5Iget_type(id()) == H5I_DATASET; }
  [[nodiscard]] bool is_group() const { return H5Iget_type(id()) == H5I_GROUP || H5Iget_type(id()) == H5I_FILE; }
  /// Of an object that was reached from this one.
  [[nodiscard]] Identity identity_of(hid_t object) const;
  [[nodiscard]] Identity identity() const { return identity_of(id()); }
  [[nodiscard]] H5L_type_t link_kind(std::string const& name) const;
  /// Nothing if the link is absent or dangles.
  [[nodiscard]] std::optional<Node> follow(std::string const& name) const;

  /// Passes a call's result on, unless it is negative.
  template <class Status>
  Status check(Status status) const {
    if (status < 0) node.fail(std::string(node.writing_ ? "cannot be written: " : "cannot be read: ") + last_error());
    return status;
  }
  [[nodiscard]] Id own(hid_t id) const { return Id(check(id)); }
};

/// All values of a dataset or attribute, in its own type.
class RawValues {
 public:
  RawValues(Internals const& owner, hid_t dataset_or_attribute);
  ~RawValues();
  RawValues(RawValues const&) = delete;
  RawValues& operator=(RawValues const&) = delete;

  /// To a dataset or attribute of the same type and shape.
  [[nodiscard]] herr_t write(hid_t destination) const;

  Id type;
  Id space;
  std::size_t count;
  std::vector<char> bytes;
};

/// Replaces any attribute that is called `new_name`.
void copy_attribute(Node const& from, std::string const& name, Node const& to, std::string const& new_name);
/// Whether granary wrote it. Files of format 1 do not tell.
bool is_own_attribute(Node const& owner, std::string const& name);
/// Whether a group or dataset was created with granary's settings, which survive h5py's edits.
bool has_own_settings(Node const& object);

/// Throws if a file behind a virtual dataset is missing, since HDF5 would then read zeros without a word.
void require_virtual_sources(Internals const& dataset);

struct Link {
  Node const& group;
  std::string const& name;
  std::string path;
  std::optional<Node> object;  ///< of a hard link
};

/// Visits the links below a group, nearest first, and follows only hard ones. What throws InputError is passed over,
/// and the first such message is returned.
std::optional<std::string> walk(Node const& top, std::function<void(Link const&)> const& visit,
                                std::size_t most_links = std::numeric_limits<std::size_t>::max());

}  // namespace granary::io::hdf5
