// A thin layer over HDF5's C interface. Failures in a file that is read throw InputError, and in one that is written
// ResourceError; both name the file and the object.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <granary/index.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace granary::io::hdf5 {

/// Slowest axis first, as h5py shows it.
using Extents = std::vector<Index>;

/// As in "(100, 3)".
std::string shape_text(Extents const& shape);
/// For a program, before it starts MPI. HDF5 then leaves its files alone at exit and in MPI_Finalize, where it would
/// crash on one whose close has already failed, as on a full disk.
void start_library();
std::string library_version();
bool is_hdf5(std::string const& path);

/// Whether the library was built for MPI.
bool is_parallel();

/// In memory all are doubles, two for a complex number.
enum class Element { f64, f32, i32, complex_f64, complex_f32 };

inline bool is_complex(Element element) {
  return element >= Element::complex_f64;
}

struct Slab {
  Extents start;
  Extents count;
};

struct Usage;

/// An open file, group or dataset. Copies share it.
class Node {
 public:
  /// What is asked of the file is noted in `usage`, if there is one.
  static Node open(std::string const& path, std::shared_ptr<Usage> usage = nullptr);
  /// `shown` is the name for messages.
  static Node create(std::string const& path, std::string const& shown);
  static Node open_to_change(std::string const& path, std::string const& shown);
  /// For writing into datasets that exist, in a parallel library. This, opening them, writing and closing are
  /// collective.
  static Node open_together(MPI_Comm comm, std::string const& path, std::string const& shown);
  /// For a file whose other nodes are gone: closes it, and throws if not everything was written.
  void close();

  [[nodiscard]] bool has(std::string const& name) const;
  /// A group or dataset that must exist.
  [[nodiscard]] Node operator[](std::string const& name) const;
  [[nodiscard]] std::vector<std::string> children() const;
  /// Throws: "<file>: <this object> <what>".
  [[noreturn]] void fail(std::string const& what) const;

  /// Of a dataset of real numbers, or if allowed of complex ones; anything else is refused.
  [[nodiscard]] Extents shape(bool may_be_complex = false) const;
  [[nodiscard]] bool holds_complex_numbers() const;
  /// Throws unless the shape is `wanted`, saying `why` it must be.
  void require_shape(Extents const& wanted, std::string const& why) const;
  /// Throws, naming the element, on NaN and infinity unless they are allowed.
  [[nodiscard]] std::vector<double> read(std::optional<Slab> const& slab = std::nullopt, bool finite = true) const;
  /// Real and imaginary parts in turn, also of real numbers.
  [[nodiscard]] std::vector<double> read_complex(Slab const& slab, bool finite = true) const;

  /// Also makes the groups above it.
  [[nodiscard]] Node add_group(std::string const& name) const;
  [[nodiscard]] Node add_dataset(std::string const& name, Extents const& shape, Element element = Element::f64) const;
  void write(std::span<double const> values, std::optional<Slab> const& slab = std::nullopt) const;
  /// Both of the above. Without a shape it has one axis.
  void store(std::string const& name, std::span<double const> values, Extents shape = {},
             Element element = Element::f64) const;
  /// Copies the children and attributes of `other` whose names this node lacks.
  void adopt(Node const& other) const;

  [[nodiscard]] std::vector<std::string> attributes() const;
  [[nodiscard]] bool has_attribute(std::string const& name) const;
  /// Of fixed or variable length. A number is turned into text.
  [[nodiscard]] std::string text(std::string const& name) const;
  [[nodiscard]] double number(std::string const& name) const;
  [[nodiscard]] double number_or(std::string const& name, double otherwise) const {
    return has_attribute(name) ? number(name) : otherwise;
  }
  /// These replace an attribute of the same name.
  void set_text(std::string const& name, std::string const& value) const;
  void set_number(std::string const& name, double value) const;
  void set_integer(std::string const& name, Index value) const;

 private:
  friend struct Internals;
  struct Handle;
  std::shared_ptr<Handle> handle_;
  std::shared_ptr<Usage> usage_;
  std::string file_;
  std::string path_;
  bool writing_ = false;
  bool together_ = false;
};

}  // namespace granary::io::hdf5
