#include "apps/study/machine_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "apps/study/rank_rates.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

bool tell_apart(std::vector<std::string> const& names) {
  std::set<std::string> const distinct(names.begin(), names.end());
  return distinct.size() == names.size() && !distinct.contains("");
}

std::string device_name(io::Provenance const& provenance) {
  auto const& ranks = provenance.ranks;
  io::Facts const first = ranks.empty() ? io::Facts() : ranks.front();
  std::string name = io::excerpt(fact(first, "device"));
  for (std::string_view const mark : {"(R)", "(TM)"})
    for (auto at = name.find(mark); at != std::string::npos; at = name.find(mark)) name.erase(at, mark.size());
  if (auto const threads = io::excerpt(fact(first, "threads"), 8); fact(first, "uuid").empty() && !name.empty())
    name += fmt::format(" ({} thread{})", threads, threads == "1" ? "" : "s");
  return ranks.size() > 1 ? fmt::format("{} × {}", ranks.size(), name) : name;
}

/// The maker, the clock or the memory, which people leave out when they speak of a device.
bool goes_unsaid(std::string_view word) {
  static std::set<std::string_view> const words{"AMD", "NVIDIA", "Intel", "INTEL", "Instinct", "Processor", "@"};
  return words.contains(word) || word.starts_with("HBM") || word.ends_with("GB") || word.ends_with("GHz") ||
         word.ends_with("-Core");
}

std::string short_name(std::string const& name) {
  auto words = io::split(name, " ");
  if (words.size() < 2) return name;
  std::erase_if(words, goes_unsaid);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::vector<std::string> machine_names(std::vector<io::Results> const& files, std::vector<std::string> const& paths) {
  std::vector<std::string> devices;
  std::vector<std::string> hosts;
  std::vector<std::string> file_names;
  for (std::size_t file = 0; file < files.size(); ++file) {
    devices.push_back(device_name(files[file].provenance));
    hosts.push_back(io::excerpt(rank_fact(files[file].provenance, Measurement::all_ranks, "host")));
    file_names.push_back(io::excerpt(paths[file], 100));
  }
  if (tell_apart(devices)) return devices;
  return tell_apart(hosts) ? hosts : file_names;
}

std::vector<std::string> short_names(std::vector<std::string> const& names) {
  std::vector<std::string> shorter(names.size());
  std::transform(names.begin(), names.end(), shorter.begin(), short_name);
  return tell_apart(shorter) ? shorter : names;
}

}  // namespace granary::app
