// NERSC: lines of KEY = value, and then the links.
#include <fmt/format.h>

#include <map>

#include "io/text/text.hpp"
#include "io/wilson/field_formats.hpp"

namespace granary::io {

FieldHeader read_nersc_header(BinaryFile& file, wilson::Coordinates const& extents) {
  constexpr Index longest_header = 1 << 20;
  std::string const text = file.start(longest_header);
  auto const last_line = text.find("END_HEADER");
  auto const end = last_line == std::string::npos ? last_line : text.find('\n', last_line);
  if (end == std::string::npos) file.fail("the NERSC header has no END_HEADER in the first MiB");

  std::map<std::string, std::string> values;
  Lines lines(std::string_view(text).substr(0, last_line));
  while (auto const line = lines.next())
    if (auto const equals = line->find('='); equals != std::string::npos)
      values[upper_case(trimmed(line->substr(0, equals)))] = upper_case(trimmed(line->substr(equals + 1)));
  auto const refuse = [&](std::string const& key, std::string const& wanted) {
    file.fail(values.contains(key)
                  ? fmt::format("the header's {} is '{}', but {} is wanted", key, excerpt(values[key]), wanted)
                  : fmt::format("the header lacks {}", key));
  };
  auto const value = [&](std::string const& key) { return values.contains(key) ? values[key] : ""; };

  wilson::Coordinates found{};
  for (int mu = 0; mu < wilson::directions; ++mu) {
    std::string const key = fmt::format("DIMENSION_{}", mu + 1);
    found[mu] = parse_integer(value(key)).value_or(0);
    if (found[mu] < 1) refuse(key, "a positive whole number");
  }
  file.require_extents(found, extents);

  FieldHeader header{file.path(), static_cast<Index>(end) + 1};
  header.rows = value("DATATYPE") == "4D_SU3_GAUGE" ? 2 : 3;
  if (header.rows == 3 && value("DATATYPE") != "4D_SU3_GAUGE_3X3")
    refuse("DATATYPE", "4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3");
  std::string const format = values.emplace("FLOATING_POINT", "IEEE32BIG").first->second;
  std::string const order = format.substr(std::min<std::size_t>(6, format.size()));
  if (!(format.starts_with("IEEE32") || format.starts_with("IEEE64")) ||
      !(order.empty() || order == "BIG" || order == "LITTLE"))
    refuse("FLOATING_POINT", "IEEE32 or IEEE64, perhaps with BIG or LITTLE,");
  header.real_bytes = format.starts_with("IEEE32") ? 4 : 8;
  if (order == "LITTLE") header.byte_orders.clear();
  // A plain IEEE32 is big-endian to QDP++, and little-endian to Grid.
  if (order != "BIG") header.byte_orders.push_back(std::endian::little);

  if (values.contains("CHECKSUM")) header.word_sum = file.hexadecimal(value("CHECKSUM"));
  for (auto const& [key, average] : {std::pair{"PLAQUETTE", &header.plaquette}, {"LINK_TRACE", &header.link_trace}}) {
    *average = parse_number(value(key));
    if (values.contains(key) && !*average) refuse(key, "a number");
  }
  file.require_sites(header, extents);
  return header;
}

}  // namespace granary::io
