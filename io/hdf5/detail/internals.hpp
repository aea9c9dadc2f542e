#pragma once

#include <hdf5.h>

#include <utility>

#include "io/hdf5/hdf5.hpp"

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

struct Internals {
  Node const& node;

  [[nodiscard]] hid_t id() const { return node.handle_->id; }

  /// Passes a call's result on, unless it is negative.
  template <class Status>
  Status check(Status status) const {
    if (status < 0) node.fail(std::string(node.writing_ ? "cannot be written: " : "cannot be read: ") + last_error());
    return status;
  }
  [[nodiscard]] Id own(hid_t id) const { return Id(check(id)); }
};

}  // namespace granary::io::hdf5
