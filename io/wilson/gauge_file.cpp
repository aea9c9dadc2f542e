#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <charconv>
#include <complex>
#include <filesystem>

#include "core/wilson/host/third_row.hpp"
#include "io/text/bytes.hpp"
#include "io/text/text.hpp"
#include "io/wilson/gauge_formats.hpp"

namespace granary::io {
namespace {

using wilson::directions;
using wilson::Sites;
using Number = std::complex<double>;

/// Far above the rounding of a file in f32.
constexpr double unitarity_tolerance = 1e-4;
/// As in Chroma.
constexpr double average_tolerance = 1e-5;

struct Checksums {
  std::uint32_t words = 0;
  std::array<std::uint32_t, 2> scidac{};
};

/// A rank's share of a file.
struct Part {
  std::vector<double> links;
  Checksums sums;
  std::optional<std::string> first_fault;
};

/// The squared distance of a link's rows from being orthonormal.
double unitarity_error(Number const* link) {
  double error = 0;
  for (int row = 0; row < 3; ++row)
    for (int other = 0; other <= row; ++other) {
      Number product = 0;
      for (int k = 0; k < 3; ++k) product += link[3 * row + k] * std::conj(link[3 * other + k]);
      error += std::norm(product - (row == other ? 1.0 : 0.0));
    }
  return error;
}

/// Appends one site's links, with a third row where the file has two.
template <std::endian Order>
void decode_site(Part& part, GaugeHeader const& header, Bytes<Order> const& bytes, Index global) {
  for (Index at = 0; at < bytes.size() && header.word_sum; at += 4)
    part.sums.words += bytes.template at<std::uint32_t>(at);
  if (header.scidac_sums) {
    auto const crc =
        static_cast<std::uint32_t>(crc32(0, reinterpret_cast<Bytef const*>(bytes.view().data()), bytes.size()));
    part.sums.scidac[0] ^= std::rotl(crc, static_cast<int>(global % 29));
    part.sums.scidac[1] ^= std::rotl(crc, static_cast<int>(global % 31));
  }
  for (int mu = 0; mu < directions; ++mu) {
    Index const at = mu * bytes.size() / directions;
    if (header.real_bytes == 4) {
      bytes.template append_to<float>(part.links, at, 6 * header.rows);
    } else {
      bytes.template append_to<double>(part.links, at, 6 * header.rows);
    }
    part.links.resize(part.links.size() + 6 * (3 - header.rows));
    auto* const link = reinterpret_cast<Number*>(part.links.data() + part.links.size() - 18);
    if (header.rows == 2)
      for (int column = 0; column < 3; ++column) link[6 + column] = wilson::third_row(link, column);
    if (!(unitarity_error(link) <= unitarity_tolerance * unitarity_tolerance) && !part.first_fault)
      part.first_fault = fmt::format("the link along {} at site {} is not unitary", "xyzt"[mu], global);
  }
}

template <std::endian Order>
Part read_part(GaugeHeader const& header, Sites const& sites) {
  BinaryFile file(header.path);
  Part part;
  part.links.reserve(Index{2} * wilson::link_width * sites.count);
  // A rank's sites follow each other in the file as far as the first direction that is split.
  int run = sites.extent[0];
  for (int mu = 1; mu < directions && !sites.split(mu - 1) && run < 1 << 10; ++mu) run *= sites.extent[mu];
  for (int first = 0; first < sites.count; first += run) {
    Index global = 0;
    for (int mu = directions - 1; mu >= 0; --mu)
      global = global * sites.whole[mu] + sites.start[mu] + first / sites.stride[mu] % sites.extent[mu];
    std::string const raw = file.read(header.offset + global * header.site_bytes(), run * header.site_bytes());
    for (int k = 0; k < run; ++k)
      decode_site(part, header, Bytes<Order>(raw).part(k * header.site_bytes(), header.site_bytes()), global + k);
  }
  return part;
}

/// Collective.
std::optional<std::string> checksum_fault(runtime::Ranks const& ranks, GaugeHeader const& header,
                                          Checksums const& own) {
  Checksums total;
  for (auto const& bytes : ranks.gather(std::string(reinterpret_cast<char const*>(&own), sizeof own))) {
    auto const theirs = Bytes<std::endian::native>(bytes).at<Checksums>(0);
    total.words += theirs.words;
    total.scidac = {total.scidac[0] ^ theirs.scidac[0], total.scidac[1] ^ theirs.scidac[1]};
  }
  if (header.word_sum && total.words != *header.word_sum)
    return fmt::format("the checksum of its links is {:08x}, but its header says {:08x}", total.words,
                       *header.word_sum);
  if (header.scidac_sums && total.scidac != *header.scidac_sums)
    return fmt::format("the checksums of its links are {:08x}, but its scidac-checksum record says {:08x}",
                       fmt::join(total.scidac, " "), fmt::join(*header.scidac_sums, " "));
  return std::nullopt;
}

}  // namespace

BinaryFile::BinaryFile(std::string const& path) : path_(path), stream_(path, std::ios::binary) {
  require_readable(path);
  size_ = static_cast<Index>(std::filesystem::file_size(path));
}

void BinaryFile::fail(std::string const& what) const {
  throw InputError(path_ + ": " + what);
}

std::string BinaryFile::read(Index offset, Index length) {
  std::string bytes(length, '\0');
  if (!stream_.seekg(offset).read(bytes.data(), length))
    fail(fmt::format("the file is cut short or unreadable: {} bytes are wanted at byte {} of {}", length, offset,
                     size_));
  return bytes;
}

void BinaryFile::require_extents(wilson::Coordinates const& found, wilson::Coordinates const& wanted) const {
  if (found != wanted)
    fail(fmt::format("the gauge field's extents are {}, but the input's <nrow> is {}", fmt::join(found, " "),
                     fmt::join(wanted, " ")));
}

std::uint32_t BinaryFile::hexadecimal(std::string_view text) const {
  auto const digits = text.substr(lower_case(text).starts_with("0x") ? 2 : 0);
  std::uint32_t value = 0;
  auto const [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  if (status != std::errc() || end != digits.data() + digits.size())
    fail(fmt::format("its checksum is '{}', but up to 8 hexadecimal digits are wanted", excerpt(text)));
  return value;
}

bool is_gauge_file(std::string const& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::string const start = BinaryFile(path).start(nersc_magic.size());
  return start.starts_with(lime_magic) || start == nersc_magic;
}

GaugeHeader read_gauge_header(std::string const& path, wilson::Coordinates const& extents) {
  BinaryFile file(path);
  if (!is_gauge_file(path))
    file.fail(
        "this is no gauge field that granary reads: it begins with neither NERSC's BEGIN_HEADER nor a LIME record");
  return file.start(lime_magic.size()) == lime_magic ? read_lime_header(file, extents)
                                                     : read_nersc_header(file, extents);
}

std::vector<double> read_links(runtime::Ranks const& ranks, GaugeHeader const& header, Sites const& sites) {
  std::vector<std::string> faults;
  for (std::endian const order : header.byte_orders) {
    Part part;
    ranks.together([&] {
      part = order == std::endian::big ? read_part<std::endian::big>(header, sites)
                                       : read_part<std::endian::little>(header, sites);
    });
    auto fault = checksum_fault(ranks, header, part.sums);
    for (auto const& theirs : ranks.gather(part.first_fault.value_or("")))
      if (!fault && !theirs.empty()) fault = theirs;
    if (!fault) return std::move(part.links);
    faults.push_back(*fault);
  }
  throw InputError(
      fmt::format("{}: the file is damaged: {}", header.path, fmt::join(faults, "; read as little-endian, ")));
}

void require_averages(GaugeHeader const& header, wilson::Observables const& measured) {
  auto const require = [&](char const* name, std::optional<double> stated, double found) {
    if (stated && !(std::abs(*stated - found) <= average_tolerance))
      throw InputError(
          fmt::format("{}: the header's {} is {}, but the links give {:.10f}", header.path, name, *stated, found));
  };
  require("PLAQUETTE", header.plaquette, measured.plaquette);
  require("LINK_TRACE", header.link_trace, measured.link_trace);
}

}  // namespace granary::io
