// MusrRoot: the two folders that a fit needs, without ROOT.
#include <fmt/format.h>

#include "io/musr/data_formats.hpp"
#include "io/root/records.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

std::string unpack_folder(root::Record const& record) {
  if (record.is_compressed()) require_bins(static_cast<double>(record.unpacked_size) / 4);
  return root::unpack(record);
}

/// From the first entry "NNN - Label: value -@type" with this label.
std::string_view entry(std::string_view header, std::string const& label) {
  auto const start = header.find(" - " + label + ": ");
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + label.size() + 5);
  return header.substr(0, header.find(" -@"));
}

void read_histograms(root::Bytes const& folder, std::string_view header, RunData& data) {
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
    total += static_cast<double>(bins);
    require_bins(total);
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
  auto const records = root::records_of(bytes);
  if (records.contains("RunInfo") && !records.contains("RunHeader"))
    throw InputError(
        "this is LEM's ROOT format of before 2012, which is not supported; any2many converts it to MusrRoot");
  if (!records.contains("RunHeader") || !records.contains("histos"))
    throw InputError("this ROOT file is not MusrRoot: it lacks the folder RunHeader or histos");
  auto const header = unpack_folder(records.at("RunHeader"));
  auto const histograms = unpack_folder(records.at("histos"));
  RunData data;
  data.bin_nanoseconds = Quantity(entry(header, "Time Resolution")).nanoseconds("ns");
  data.field = Quantity(entry(header, "Sample Magnetic Field")).gauss();
  data.energy = Quantity(entry(header, "Implantation Energy")).value;
  if (auto const temperature = Quantity(entry(header, "Sample Temperature")).value) data.temperatures = {*temperature};
  read_histograms(root::Bytes(histograms), header, data);
  return data;
}

}  // namespace granary::io
