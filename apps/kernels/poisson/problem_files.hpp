// The files or arrays that hold a Poisson problem.
#pragma once

#include <map>

#include "core/poisson/host/driver.hpp"
#include "io/arrays/given_arrays.hpp"
#include "io/poisson/grid_field.hpp"

namespace granary::app {

/// The part of a field that a rank reads and writes.
io::hdf5::Slab block_slab(poisson::Domain const& domain, int rank);

class ProblemFiles {
 public:
  /// `input` is a .npy file of u, or an HDF5 file with any of the fields. `others` has files for fields by their names,
  /// which take the place of the input's. Throws InputError unless there is a field, and all have one shape.
  ProblemFiles(std::optional<std::string> const& input, std::map<std::string, std::string> const& others);

  /// x first.
  [[nodiscard]] std::vector<Index> extents() const;
  /// Whether the field of that name comes from that file.
  [[nodiscard]] bool takes_from(std::string const& field, std::string const& path) const;
  /// This rank's block of each, once it is clear that a solve with a uniform conductivity fits in memory.
  [[nodiscard]] poisson::HostFields read(runtime::Context const& context, poisson::Domain const& domain) const;

 private:
  std::map<std::string, io::GridField> fields_;
};

/// x first. Throws InputError unless there is a field, and all have one shape.
std::vector<Index> extents_of_arrays(io::GivenArrays const& arrays);
/// Once it is clear that a solve with a uniform conductivity fits in memory.
poisson::DeviceFields fields_of_arrays(runtime::Context const& context, poisson::Domain const& domain,
                                       io::GivenArrays const& arrays);

/// Collective. A conductivity that varies takes more memory, and no rank alone can tell whether it does.
void require_memory_for_conductivity(runtime::Context const& context, poisson::Domain const& domain,
                                     poisson::HostFields const& fields);

}  // namespace granary::app
