// ILDG and SciDAC: records in a LIME container, of which one has the sites and some describe them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "io/text/bytes.hpp"
#include "io/wilson/field_formats.hpp"
#include "io/wilson/xml.hpp"

namespace granary::io {
namespace {

constexpr Index largest_description = 1 << 20;
constexpr std::size_t most_records = 10'000;

struct Record {
  std::string type;
  Index offset = 0;  ///< of the payload
  Index length = 0;

  [[nodiscard]] bool has_sites() const { return type == "ildg-binary-data" || type == "scidac-binary-data"; }
};

std::vector<Record> records_of(BinaryFile& file) {
  std::vector<Record> records;
  for (Index at = 0; at < file.size();) {
    if (records.size() == most_records) file.fail(fmt::format("the file has more than {} LIME records", most_records));
    std::string const raw = file.read(at, lime_header_bytes);
    if (!raw.starts_with(lime_magic))
      file.fail(fmt::format("the file is damaged: no LIME record begins at byte {}", at));
    Bytes<std::endian::big> const header(raw);
    Record const record{std::string(header.text(16, 128)), at + lime_header_bytes, header.at<Index>(8)};
    if (record.length < 0 || record.length > file.size() - record.offset)
      file.fail(fmt::format("the file is cut short: the LIME record at byte {} promises {} bytes, but {} follow", at,
                            record.length, file.size() - record.offset));
    records.push_back(record);
    at = record.offset + (record.length + 7) / 8 * 8;
  }
  return records;
}

std::string text_in(BinaryFile& file, Record const& record) {
  if (record.length > largest_description) file.fail(fmt::format("its {} record is over 1 MiB", record.type));
  std::string const text = file.read(record.offset, record.length);
  return text.substr(0, text.find('\0'));
}

Xml description(BinaryFile& file, Record const& record) {
  return Xml::parse(text_in(file, record), fmt::format("{}, record {}", file.path(), record.type));
}

constexpr Index any_extent = 1 << 14;

/// Whether `length` bytes are a field with these extents, with the header's matrices.
bool holds(FieldHeader const& header, wilson::Coordinates const& extents, Index length) {
  return length % header.site_bytes() == 0 && length / header.site_bytes() == wilson::volume_of(extents);
}

/// Sets the precision and the rows that give the length, if any do.
bool guess_layout(FieldHeader& header, wilson::Coordinates const& extents, Index length, int fewest_rows) {
  for (header.rows = 3; header.rows >= fewest_rows; --header.rows)
    for (int const bytes : {8, 4}) {
      header.real_bytes = bytes;
      if (holds(header, extents, length)) return true;
    }
  return false;
}

/// Several programs write this record wrongly. Then the length gives the layout, and the checks of the links decide.
/// They cannot tell extents that are only in another order, so those are still held against the input's.
void note_ildg_format(BinaryFile& file, Record const& record, Index length, wilson::Coordinates const& extents,
                      FieldHeader& header) {
  std::optional<wilson::Coordinates> stated;
  FieldHeader layout = header;
  try {
    Xml const format = description(file, record);
    auto const extent = [&](char const* name) { return format[name].integer(1, any_extent); };
    stated = {extent("lx"), extent("ly"), extent("lz"), extent("lt")};
    format["field"].one_of({"SU3GAUGE"});
    layout.real_bytes = format["precision"].one_of({"32", "64"}) == 0 ? 4 : 8;
    if (auto const rows = format.find("rows")) layout.rows = static_cast<int>(rows->integer(2, 3));
    if (!holds(layout, *stated, length))
      format.fail(fmt::format("tells of {} sites in {} bits, but the data have {} bytes", fmt::join(*stated, "x"),
                              8 * layout.real_bytes, length));
  } catch (InputError const& error) {
    header.format_fault = error.what();
  }
  if (!stated || (!header.format_fault.empty() && wilson::volume_of(*stated) != wilson::volume_of(extents))) return;
  file.require_extents(*stated, extents);
  header.has_extents = true;
}

}  // namespace

FieldHeader read_lime_header(BinaryFile& file, wilson::Coordinates const& extents, int matrices) {
  auto const records = records_of(file);
  auto const data = std::find_if(records.begin(), records.end(), std::mem_fn(&Record::has_sites));
  bool const links = matrices == wilson::directions;
  FieldHeader header{.path = file.path(), .matrices = matrices, .has_extents = false};
  int fewest_rows = 3;
  for (auto record = records.begin(); record != data; ++record) {
    if (record->type == "ildg-format" && links && data != records.end()) {
      note_ildg_format(file, *record, data->length, extents, header);
      fewest_rows = 2;
    } else if (record->type == "scidac-private-file-xml") {
      Xml const whole = description(file, *record);
      if (auto const layout = whole.find("volfmt"); layout && layout->number() != 0)
        file.fail("this is one part of a SciDAC field in several files; granary reads SINGLEFILE ones");
      auto const found = whole["dims"].integers(wilson::directions, 1, any_extent);
      file.require_extents({found[0], found[1], found[2], found[3]}, extents);
      header.has_extents = true;
    } else if (record->type == "scidac-record-xml" && !links) {
      header.record = text_in(file, *record);
    }
  }
  if (data == records.end()) file.fail("this LIME file has neither ildg-binary-data nor scidac-binary-data");
  header.offset = data->offset;
  if (!guess_layout(header, extents, data->length, fewest_rows))
    file.fail(fmt::format("its {} record has {} bytes, which is not a {} on the input's {} lattice in 32 or 64 bits",
                          data->type, data->length, links ? "gauge field" : "propagator", fmt::join(extents, "x")));
  for (auto record = data + 1; record != records.end() && !record->has_sites(); ++record)
    if (record->type == "scidac-checksum") {
      Xml const sums = description(file, *record);
      header.scidac_sums = {file.hexadecimal(sums["suma"].text()), file.hexadecimal(sums["sumb"].text())};
    }
  return header;
}

bool is_propagator_file(std::string const& path) {
  try {
    BinaryFile file(path);
    for (Record const& record : records_of(file))
      if (record.type == "scidac-private-record-xml") {
        double const real_bytes = description(file, record)["typesize"].number() / (2 * wilson::quark_width);
        return real_bytes == 4 || real_bytes == 8;
      }
  } catch (InputError const&) {
    return false;
  }
  return false;
}

}  // namespace granary::io
