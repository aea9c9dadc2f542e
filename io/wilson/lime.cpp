// ILDG and SciDAC: records in a LIME container, of which one has the links and some describe them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text/bytes.hpp"
#include "io/wilson/gauge_formats.hpp"
#include "io/wilson/xml.hpp"

namespace granary::io {
namespace {

constexpr Index record_header_bytes = 144, largest_description = 1 << 20;
constexpr std::size_t most_records = 10'000;

struct Record {
  std::string type;
  Index offset = 0;  ///< of the payload
  Index length = 0;

  [[nodiscard]] bool has_links() const { return type == "ildg-binary-data" || type == "scidac-binary-data"; }
};

std::vector<Record> records_of(BinaryFile& file) {
  std::vector<Record> records;
  for (Index at = 0; at < file.size();) {
    if (records.size() == most_records) file.fail(fmt::format("the file has more than {} LIME records", most_records));
    std::string const raw = file.read(at, record_header_bytes);
    if (!raw.starts_with(lime_magic))
      file.fail(fmt::format("the file is damaged: no LIME record begins at byte {}", at));
    Bytes<std::endian::big> const header(raw);
    Record const record{std::string(header.text(16, 128)), at + record_header_bytes, header.at<Index>(8)};
    if (record.length < 0 || record.length > file.size() - record.offset)
      file.fail(fmt::format("the file is cut short: the LIME record at byte {} promises {} bytes, but {} follow", at,
                            record.length, file.size() - record.offset));
    records.push_back(record);
    at = record.offset + (record.length + 7) / 8 * 8;
  }
  return records;
}

Xml description(BinaryFile& file, Record const& record) {
  if (record.length > largest_description) file.fail(fmt::format("its {} record is over 1 MiB", record.type));
  std::string const text = file.read(record.offset, record.length);
  return Xml::parse(text.substr(0, text.find('\0')), fmt::format("{}, record {}", file.path(), record.type));
}

}  // namespace

GaugeHeader read_lime_header(BinaryFile& file, wilson::Coordinates const& extents) {
  auto const records = records_of(file);
  auto const links = std::find_if(records.begin(), records.end(), std::mem_fn(&Record::has_links));
  if (links == records.end()) file.fail("this LIME file has neither ildg-binary-data nor scidac-binary-data");
  GaugeHeader header{.path = file.path(), .offset = links->offset, .has_extents = false};
  std::optional<int> real_bytes;
  auto const require_extents = [&](std::vector<Index> const& found) {
    file.require_extents({found[0], found[1], found[2], found[3]}, extents);
    header.has_extents = true;
  };
  constexpr Index any = 1 << 30;
  for (auto record = records.begin(); record != links; ++record) {
    if (record->type == "ildg-format") {
      Xml const format = description(file, *record);
      format["field"].one_of({"SU3GAUGE"});
      real_bytes = format["precision"].one_of({"32", "64"}) == 0 ? 4 : 8;
      if (auto const rows = format.find("rows")) header.rows = static_cast<int>(rows->integer(2, 3));
      auto const extent = [&](char const* name) { return format[name].integer(1, any); };
      require_extents({extent("lx"), extent("ly"), extent("lz"), extent("lt")});
    } else if (record->type == "scidac-private-file-xml") {
      Xml const whole = description(file, *record);
      if (auto const layout = whole.find("volfmt"); layout && layout->number() != 0)
        file.fail("this is one part of a SciDAC field in several files; granary reads SINGLEFILE ones");
      require_extents(whole["dims"].integers(wilson::directions, 1, any));
    } else if (record->type == "scidac-private-record-xml") {
      real_bytes = description(file, *record)["precision"].one_of({"F", "D"}) == 0 ? 4 : 8;
    }
  }
  auto const holds = [&](int bytes) {
    header.real_bytes = bytes;
    return links->length % header.site_bytes() == 0 &&
           links->length / header.site_bytes() == wilson::volume_of(extents);
  };
  if (!(real_bytes ? holds(*real_bytes) : holds(8) || holds(4)))
    file.fail(fmt::format("its {} record has {} bytes, which is not a gauge field on the input's {} lattice{}",
                          links->type, links->length, fmt::join(extents, "x"),
                          real_bytes ? fmt::format(" in {} bits", 8 * *real_bytes) : " in 32 or 64 bits"));
  for (auto record = links + 1; record != records.end() && !record->has_links(); ++record)
    if (record->type == "scidac-checksum") {
      Xml const sums = description(file, *record);
      header.scidac_sums = {file.hexadecimal(sums["suma"].text()), file.hexadecimal(sums["sumb"].text())};
    }
  return header;
}

}  // namespace granary::io
