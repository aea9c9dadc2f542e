// TRIUMF's MUD.
#include <fmt/format.h>

#include <cmath>

#include "io/musr/data_formats.hpp"
#include "io/text/bytes.hpp"

namespace granary::io {
namespace {

using Section = Bytes<std::endian::little>;

constexpr std::uint32_t group_id = 0x01010003, run_id = 0x01020001, header_id = 0x01020002, counts_id = 0x01020003;
constexpr Index section_head = 12;

void read_run(Section const& run, RunData& data) {
  std::vector<std::string_view> strings;
  for (Index place = 20; strings.size() < 12; place += 2 + run.at<std::uint16_t>(place))
    strings.push_back(run.text(place + 2, run.at<std::uint16_t>(place)));
  if (auto const temperature = Quantity(strings[10]).value) data.temperatures = {*temperature};
  data.field = Quantity(strings[11]).gauss();
}

double nanoseconds(std::uint32_t code) {
  auto const power = static_cast<int>(code % 16);
  if (code < 16) return std::ldexp(0.078125, power);
  if (code < 29) return std::ldexp(0.048828125, power);
  return code / 1e6;
}

/// Calls take(count, size, values) for each run of values of one size.
template <class Take>
void for_runs(Section const& packed, Index bins, Index size, Take const& take) {
  Index found = 0;
  for (Index place = 0; found < bins;) {
    Index const count = size > 0 ? bins : packed.at<std::uint16_t>(place);
    Index const own_size = size > 0 ? size : packed.at<std::uint8_t>(place + 2);
    place += size > 0 ? 0 : 3;
    if (own_size == 3 || own_size > 4) throw InputError(fmt::format("a histogram has counts of {} bytes", own_size));
    take(count, own_size, packed.part(place, count * own_size));
    place += count * own_size;
    found += count;
  }
  if (found != bins) throw InputError(fmt::format("a histogram of {} bins holds {}", bins, found));
}

std::vector<double> read_counts(Section const& header, Section const& section) {
  Index const bins = header.at<std::uint32_t>(8);
  Index const size = header.at<std::uint32_t>(12);
  Section const packed = section.part(4, section.at<std::uint32_t>(0));
  for_runs(packed, bins, size, [](Index, Index, Section const&) {});  // nothing is allocated unless all is there
  std::vector<double> counts;
  for_runs(packed, bins, size, [&](Index count, Index own_size, Section const& values) {
    if (own_size == 0) counts.resize(counts.size() + count);
    if (own_size == 1) values.append_to<std::uint8_t>(counts, 0, count);
    if (own_size == 2) values.append_to<std::uint16_t>(counts, 0, count);
    if (own_size == 4) values.append_to<std::uint32_t>(counts, 0, count);
  });
  return counts;
}

}  // namespace

RunData parse_mud(std::string_view bytes) {
  Section const file(bytes);
  if (file.size() < section_head || file.at<std::uint32_t>(4) != group_id) throw InputError("this is not a MUD file");
  RunData data;
  std::optional<Section> header;
  double total = 0;
  // A group's members follow it, so stepping by size visits everything.
  for (Index place = 0; place < file.size(); place += file.at<std::uint32_t>(place)) {
    Section const section = file.part(place + section_head, file.at<std::uint32_t>(place) - section_head);
    auto const id = file.at<std::uint32_t>(place + 4);
    if (id == run_id) read_run(section, data);
    if (id == header_id) header = section;
    if (id != counts_id) continue;
    if (!header) throw InputError("a histogram has no header");
    total += header->at<std::uint32_t>(8);
    require_bins(total);
    if (data.histograms.empty()) data.bin_nanoseconds = nanoseconds(header->at<std::uint32_t>(16));
    auto& histogram = data.histograms[std::ssize(data.histograms) + 1];
    histogram.counts = read_counts(*header, section);
    histogram.t0 = header->at<std::uint32_t>(24);
    histogram.first_good = header->at<std::uint32_t>(28);
    histogram.last_good = header->at<std::uint32_t>(32);
    header.reset();
  }
  if (header) throw InputError("the file is truncated: its last histogram has no counts");
  return data;
}

}  // namespace granary::io
