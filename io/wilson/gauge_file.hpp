// Gauge fields in NERSC, ILDG and SciDAC files, which are told apart by their first bytes.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/host/ranks.hpp"
#include "core/wilson/host/partition.hpp"

namespace granary::io {

/// What a file says of itself.
struct GaugeHeader {
  std::string path;
  Index offset = 0;  ///< of the links
  int real_bytes = 8;
  int rows = 3;
  /// Two where the header leaves it open; then the checksum decides.
  std::vector<std::endian> byte_orders = {std::endian::big};
  bool has_extents = true;
  std::optional<std::uint32_t> word_sum = {};
  std::optional<std::array<std::uint32_t, 2>> scidac_sums = {};
  std::optional<double> plaquette = {}, link_trace = {};

  [[nodiscard]] Index site_bytes() const { return Index{wilson::directions} * rows * 6 * real_bytes; }
};

bool is_gauge_file(std::string const& path);

/// Throws InputError unless the file holds a whole field with these extents.
GaugeHeader read_gauge_header(std::string const& path, wilson::Coordinates const& extents);

/// Collective. Each rank reads its own sites, as whole links in f64. Throws InputError if a checksum differs, or if a
/// link is not unitary.
std::vector<double> read_links(runtime::Ranks const& ranks, GaugeHeader const& header, wilson::Sites const& sites);

/// Throws InputError if the header's averages differ from the measured ones.
void require_averages(GaugeHeader const& header, wilson::Observables const& measured);

}  // namespace granary::io
