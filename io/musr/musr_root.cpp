// MusrRoot: the header and the histograms, without ROOT. Older files keep each in one record, a TFolder. Newer ones
// have a TDirectory for each, with a record for every entry.
#include <fmt/format.h>

#include <algorithm>

#include "io/musr/data_formats.hpp"
#include "io/root/records.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

constexpr std::uint32_t counted = 0x40000000;  // marks the byte count at the start of an object
constexpr Index object_head = 6;               // that count, and a version

/// Calls visit(name, record) for `top` and for all that lies below it, each directory before its contents.
template <class Visit>
void for_records(std::string const& top_name, root::Record const& top, std::string_view file, Visit const& visit) {
  constexpr std::size_t most_records = 100'000;
  std::vector<std::pair<std::string, root::Record>> waiting{{top_name, top}};
  for (std::size_t found = 1, directories = 0; !waiting.empty();) {
    auto const [name, record] = std::move(waiting.back());
    waiting.pop_back();
    visit(name, record);
    if (!record.is_directory()) continue;
    auto const inside = root::records_in(record, file);
    found += inside.size();
    if (found > most_records || ++directories > 2000)
      throw InputError(fmt::format("the file is damaged: {} has too many entries, or contains itself", top_name));
    waiting.insert(waiting.end(), inside.rbegin(), inside.rend());
  }
}

/// Keeps count of what a file unpacks to.
class Unpacker {
 public:
  std::string operator()(root::Record const& record) {
    bytes_ += static_cast<double>(std::max(record.unpacked_size, record.payload.size()));
    require_bins(bytes_ / sizeof(float));
    return root::unpack(record);
  }

 private:
  double bytes_ = 0;
};

/// As a folder holds it: the name of each part after its length, and then the part's entries.
std::string header_text(root::Record const& top, std::string_view file, Unpacker& unpack) {
  std::string general;
  std::string rest;
  bool is_general = false;
  for_records("RunHeader", top, file, [&](std::string const& name, root::Record const& record) {
    if (record.is_directory()) is_general = name == "RunInfo";
    // RunInfo comes first, since other parts may use its labels.
    auto& text = is_general ? general : rest;
    text += static_cast<char>(name.size());
    text += name;
    if (!record.is_directory()) text += unpack(record);
  });
  return general + rest;
}

/// From the first entry "NNN - Label: value -@type" with this label.
std::string_view entry(std::string_view header, std::string const& label) {
  auto const start = header.find(" - " + label + ": ");
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + label.size() + 5);
  return header.substr(0, header.find(" -@"));
}

/// The part of the header about each detector, by the number of its histogram.
std::map<Index, std::string_view> detector_parts(std::string_view header) {
  constexpr std::string_view stem = "\013Detector";  // the length of a name, and its start
  std::map<Index, std::string_view> parts;
  for (auto at = header.find(stem); at != std::string_view::npos;) {
    auto const next = header.find(stem, at + 1);
    auto const part = header.substr(at, next - at);
    // A record's name may come twice, and its entries follow the second.
    if (auto const number = parse_integer(part.substr(stem.size(), 3));
        number && parts[*number].find(" -@") == std::string_view::npos)
      parts[*number] = part;
    at = next;
  }
  return parts;
}

/// From a folder, or from the record of one histogram. `type` is the record's class.
void read_histograms(root::Bytes const& bytes, std::string_view type, double& total_bins, RunData& data) {
  constexpr std::string_view stem = "\x09hDecay";
  auto const end_of = [&](Index object) { return object + 4 + (bytes.at<std::uint32_t>(object) ^ counted); };
  for (auto at = bytes.view().find(stem); at != std::string_view::npos; at = bytes.view().find(stem, at + 1)) {
    auto const name = static_cast<Index>(at);
    auto const number = parse_integer(bytes.text(name + std::ssize(stem), 3));
    Index const base = name - 22;  // what histograms of all types share
    if (!number || base < object_head || (bytes.at<std::uint32_t>(base) & counted) == 0) continue;
    Index const values = end_of(base) + 4;
    Index const count = bytes.at<std::int32_t>(values - 4);
    Index const bins = count - 2;  // without underflow and overflow
    total_bins += static_cast<double>(bins);
    require_bins(total_bins);
    auto& counts = data.histograms[*number].counts;
    counts.clear();
    Index const stored_bytes = end_of(base - object_head) - values;
    if (stored_bytes == 8 * count && type != "TH1L") {
      bytes.append_to<double>(counts, values + 8, bins);
    } else if (stored_bytes != 4 * count) {
      throw InputError(fmt::format("histogram {} is damaged, or is not a TH1F, TH1D or TH1I", *number));
    } else if (type == "TH1I") {
      bytes.append_to<std::int32_t>(counts, values + 4, bins);
    } else {
      bytes.append_to<float>(counts, values + 4, bins);
    }
    if (type.starts_with("TH1")) return;  // its title may be its name again
  }
}

}  // namespace

RunData parse_musr_root(std::string_view bytes) {
  auto const records = root::records_of(bytes);
  if (records.contains("RunInfo") && !records.contains("RunHeader"))
    throw InputError(
        "this is LEM's ROOT format of before 2012, which is not supported; any2many converts it to MusrRoot");
  if (!records.contains("RunHeader") || !records.contains("histos"))
    throw InputError("this ROOT file is not MusrRoot: it lacks RunHeader or histos");
  Unpacker unpack;
  auto const header = header_text(records.at("RunHeader"), bytes, unpack);
  RunData data;
  data.bin_nanoseconds = Quantity(entry(header, "Time Resolution")).nanoseconds("ns");
  data.field = Quantity(entry(header, "Sample Magnetic Field")).gauss();
  data.energy = Quantity(entry(header, "Implantation Energy")).value;
  if (auto const temperature = Quantity(entry(header, "Sample Temperature")).value) data.temperatures = {*temperature};
  double total_bins = 0;
  for_records("histos", records.at("histos"), bytes, [&](std::string const& name, root::Record const& record) {
    if (record.is_directory() || !(record.type == "TFolder" || name.starts_with("hDecay"))) return;
    auto const unpacked = unpack(record);
    read_histograms(root::Bytes(unpacked), record.type, total_bins, data);
  });
  auto parts = detector_parts(header);
  for (auto& [number, histogram] : data.histograms) {
    auto const bin = [part = parts[number]](char const* label) {
      return Quantity(entry(part, label)).value.value_or(0);
    };
    histogram.t0 = bin("Time Zero Bin");
    histogram.first_good = bin("First Good Bin");
    histogram.last_good = bin("Last Good Bin");
  }
  return data;
}

}  // namespace granary::io
