#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <granary/error.hpp>

#include "io/text/text.hpp"
#include "io/wilson/field_formats.hpp"

namespace granary::io {

BinaryFile::BinaryFile(std::string const& path) : path_(path), stream_(path, std::ios::binary) {
  require_readable(path);
  size_ = static_cast<Index>(std::filesystem::file_size(path));
}

void BinaryFile::fail(std::string const& what) const {
  throw InputError(path_ + ": " + what);
}

std::string BinaryFile::read(Index offset, Index length) {
  std::string bytes;
  read_into(bytes, offset, length);
  return bytes;
}

void BinaryFile::read_into(std::string& bytes, Index offset, Index length) {
  bytes.resize(length);
  if (!stream_.seekg(offset).read(bytes.data(), length))
    fail(fmt::format("the file is cut short or unreadable: {} bytes are wanted at byte {} of {}", length, offset,
                     size_));
}

void BinaryFile::require_extents(wilson::Coordinates const& found, wilson::Coordinates const& wanted) const {
  if (found != wanted)
    fail(fmt::format("the field's extents are {}, but the input's <nrow> is {}", fmt::join(found, " "),
                     fmt::join(wanted, " ")));
}

void BinaryFile::require_sites(FieldHeader const& header, wilson::Coordinates const& extents) const {
  if ((size_ - header.offset) / header.site_bytes() < wilson::volume_of(extents))
    fail(fmt::format("the file is cut short: its header promises {:.0f} bytes of links, but {} follow",
                     static_cast<double>(wilson::volume_of(extents)) * static_cast<double>(header.site_bytes()),
                     size_ - header.offset));
}

std::uint32_t BinaryFile::hexadecimal(std::string_view text) const {
  auto const digits = text.substr(lower_case(text).starts_with("0x") ? 2 : 0);
  std::uint32_t value = 0;
  auto const [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  if (status != std::errc() || end != digits.data() + digits.size())
    fail(fmt::format("its checksum is '{}', but up to 8 hexadecimal digits are wanted", excerpt(text)));
  return value;
}

bool is_field_file(std::string const& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::string const start = BinaryFile(path).start(nersc_magic.size());
  return start.starts_with(lime_magic) || start == nersc_magic || start.starts_with(milc_magic) ||
         start.starts_with(std::string(milc_magic.rbegin(), milc_magic.rend()));
}

FieldHeader read_gauge_header(std::string const& path, wilson::Coordinates const& extents) {
  BinaryFile file(path);
  if (!is_field_file(path))
    file.fail(
        "this is no gauge field that granary reads: it begins neither with NERSC's BEGIN_HEADER, nor a LIME record, "
        "nor MILC's number");
  if (file.start(lime_magic.size()) == lime_magic) return read_lime_header(file, extents, wilson::directions);
  return file.start(nersc_magic.size()) == nersc_magic ? read_nersc_header(file, extents)
                                                       : read_milc_header(file, extents);
}

FieldHeader read_propagator_header(std::string const& path, wilson::Coordinates const& extents) {
  BinaryFile file(path);
  if (file.start(lime_magic.size()) != lime_magic)
    file.fail("this is no propagator of QIO's: it does not begin with a LIME record");
  return read_lime_header(file, extents, wilson::spins * wilson::spins);
}

void require_averages(FieldHeader const& header, wilson::Observables const& measured) {
  constexpr double average_tolerance = 1e-5;  // as in Chroma
  auto const require = [&](char const* name, std::optional<double> stated, double found) {
    if (stated && !(std::abs(*stated - found) <= average_tolerance))
      throw InputError(
          fmt::format("{}: the header's {} is {}, but the links give {:.10f}", header.path, name, *stated, found));
  };
  require("PLAQUETTE", header.plaquette, measured.plaquette);
  require("LINK_TRACE", header.link_trace, measured.link_trace);
}

}  // namespace granary::io
