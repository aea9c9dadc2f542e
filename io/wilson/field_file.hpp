// Gauge fields in NERSC, ILDG, SciDAC and MILC files, which are told apart by their first bytes, and propagators in
// SciDAC files.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/host/ranks.hpp"
#include "core/wilson/host/links.hpp"
#include "core/wilson/host/partition.hpp"

namespace granary::io {

/// SciDAC and MILC rotate each word by its place modulo 29 and 31, and take the exclusive or of them all.
using RotatedSums = std::array<std::uint32_t, 2>;

/// What a file says of itself.
struct FieldHeader {
  std::string path;
  Index offset = 0;  ///< of the sites
  int real_bytes = 8;
  int rows = 3;
  int matrices = wilson::directions;  ///< at each site: the links, or one for each pair of a propagator's spins
  /// Two where the header leaves it open; then the checksum decides.
  std::vector<std::endian> byte_orders = {std::endian::big};
  bool has_extents = true;
  std::optional<std::uint32_t> word_sum = {};
  std::optional<RotatedSums> scidac_sums = {}, milc_sums = {};
  std::optional<double> plaquette = {}, link_trace = {};
  std::string format_fault = {};  ///< what is wrong with an ildg-format record that is not relied on
  std::string record = {};        ///< a propagator's XML

  [[nodiscard]] bool has_checksum() const { return word_sum || scidac_sums || milc_sums; }
  [[nodiscard]] Index site_bytes() const { return Index{matrices} * rows * 6 * real_bytes; }
};

bool is_field_file(std::string const& path);
bool is_propagator_file(std::string const& path);

/// Throws InputError unless the file holds a whole field with these extents.
FieldHeader read_gauge_header(std::string const& path, wilson::Coordinates const& extents);
FieldHeader read_propagator_header(std::string const& path, wilson::Coordinates const& extents);

/// Collective. Each rank reads its own sites, as whole matrices in f64; perhaps twice, to try the other byte order. At
/// the end it throws InputError if a checksum differs, or if a link is not unitary.
void read_sites(runtime::Ranks const& ranks, FieldHeader const& header, wilson::Sites const& sites,
                wilson::SiteSink const& sink);

/// Throws InputError if the header's averages differ from the measured ones.
void require_averages(FieldHeader const& header, wilson::Observables const& measured);

}  // namespace granary::io
