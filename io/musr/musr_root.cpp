// MusrRoot: the two folders that a fit needs, without ROOT.
#include <fmt/format.h>
#include <zlib.h>

#include "io/musr/data_formats.hpp"
#include "io/text/bytes.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using RootBytes = Bytes<std::endian::big>;

struct Record {
  RootBytes payload;
  Index unpacked_size;
  int cycle;
};

/// The latest cycle of each name.
std::map<std::string, Record> records_of(RootBytes const& file) {
  Index const end = file.at<std::int32_t>(4) >= 1000000 ? file.at<std::int64_t>(12) : file.at<std::int32_t>(12);
  if (end > file.size())
    throw InputError(fmt::format("the file is truncated: it has {} of {} bytes", file.size(), end));
  std::map<std::string, Record> records;
  for (Index place = file.at<std::int32_t>(8), size = 0; place < end; place += std::abs(size)) {
    size = file.at<std::int32_t>(place);
    if (size < 0) continue;  // a gap
    RootBytes const record = file.part(place, size);
    Index at = record.at<std::int16_t>(4) > 1000 ? 34 : 26;
    auto const next_string = [&] {
      Index length = record.at<std::uint8_t>(at++);
      if (length == 255) length = record.at<std::int32_t>((at += 4) - 4);
      return record.text((at += length) - length, length);
    };
    next_string();  // the class
    Index const key_length = record.at<std::int16_t>(14);
    Record const found{record.part(key_length, size - key_length), record.at<std::int32_t>(6),
                       record.at<std::int16_t>(16)};
    auto& kept = records.try_emplace(std::string(next_string()), found).first->second;
    if (found.cycle >= kept.cycle) kept = found;
  }
  return records;
}

std::string unpack(Record const& record) {
  if (record.payload.size() >= record.unpacked_size) return std::string(record.payload.view());
  require_bins(static_cast<double>(record.unpacked_size) / 4);
  std::string whole;
  for (Index place = 0; std::ssize(whole) < record.unpacked_size;) {
    Bytes<std::endian::little> const head(record.payload.part(place, 9).view());
    if (!head.view().starts_with("ZL"))
      throw InputError(
          fmt::format("a block is compressed as '{}', but only zlib (ZL) is read. ROOT's `hadd -f101` converts it.",
                      excerpt(head.view().substr(0, 2))));
    RootBytes const packed = record.payload.part(place + 9, head.at<std::uint32_t>(2) >> 8);
    uLongf const wanted = head.at<std::uint32_t>(5) >> 8;
    uLongf found = wanted;
    whole.resize(whole.size() + wanted);
    if (uncompress(reinterpret_cast<Bytef*>(whole.data() + whole.size() - wanted), &found,
                   reinterpret_cast<Bytef const*>(packed.view().data()), packed.size()) != Z_OK ||
        found != wanted)
      throw InputError("the file is damaged: a compressed block does not unpack");
    place += 9 + packed.size();
  }
  return whole;
}

/// From the first entry "NNN - Label: value -@type" with this label.
std::string_view entry(std::string_view header, std::string const& label) {
  auto const start = header.find(" - " + label + ": ");
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + label.size() + 5);
  return header.substr(0, header.find(" -@"));
}

void read_histograms(RootBytes const& folder, std::string_view header, RunData& data) {
  constexpr std::string_view stem = "\x09hDecay";  // the length of a name, and its start
  constexpr std::uint32_t counted = 0x40000000;    // marks the byte count at the start of an object
  double total = 0;
  for (auto at = folder.view().find(stem); at != std::string_view::npos; at = folder.view().find(stem, at + 1)) {
    auto const name = static_cast<Index>(at);
    auto const number = parse_integer(folder.text(name + std::ssize(stem), 3));
    Index const base = name - 22;
    if (!number || base < 0 || (folder.at<std::uint32_t>(base) & counted) == 0) continue;
    Index const array = base + 4 + (folder.at<std::uint32_t>(base) ^ counted);
    Index const bins = Index{folder.at<std::int32_t>(array)} - 2;  // without underflow and overflow
    require_bins(total += static_cast<double>(bins));
    auto& histogram = data.histograms[*number] = {};
    folder.append_to<float>(histogram.counts, array + 8, bins);
    if (auto const detector = header.find(fmt::format("\x0b"
                                                      "Detector{:03}",
                                                      *number));
        detector != std::string_view::npos)
      histogram.t0 = Quantity(entry(header.substr(detector), "Time Zero Bin")).value.value_or(0);
  }
}

}  // namespace

RunData parse_musr_root(std::string_view bytes) {
  if (!bytes.starts_with("root")) throw InputError("this is not a ROOT file");
  auto const records = records_of(RootBytes(bytes));
  if (records.contains("RunInfo") && !records.contains("RunHeader"))
    throw InputError(
        "this is LEM's ROOT format of before 2012, which is not supported; any2many converts it to MusrRoot");
  if (!records.contains("RunHeader") || !records.contains("histos"))
    throw InputError("this ROOT file is not MusrRoot: it lacks the folder RunHeader or histos");
  auto const header = unpack(records.at("RunHeader"));
  auto const histograms = unpack(records.at("histos"));
  RunData data;
  data.bin_nanoseconds = Quantity(entry(header, "Time Resolution")).nanoseconds("ns");
  data.field = Quantity(entry(header, "Sample Magnetic Field")).gauss();
  data.energy = Quantity(entry(header, "Implantation Energy")).value;
  if (auto const temperature = Quantity(entry(header, "Sample Temperature")).value) data.temperatures = {*temperature};
  read_histograms(RootBytes(histograms), header, data);
  return data;
}

}  // namespace granary::io
