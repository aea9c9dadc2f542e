#include "io/musr/spectra.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "core/runtime/host/host_threads.hpp"
#include "io/musr/data_formats.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using std::filesystem::path;

std::string environment(char const* name) {
  char const* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_file(path const& candidate) {
  std::error_code absent;
  return std::filesystem::is_regular_file(candidate, absent);
}

std::vector<path> startup_folders() {
  for (path const& folder : {path(), path(environment("HOME")) / ".musrfit", path(environment("MUSRFITPATH"))}) {
    path const file = folder / "musrfit_startup.xml";
    if (!is_file(file)) continue;
    pugi::xml_document document;
    if (auto const result = document.load_file(file.c_str()); !result)
      throw InputError(fmt::format("{}: {} at byte {}", file.string(), result.description(), result.offset));
    std::vector<path> folders;
    for (auto const& node : document.document_element().children("data_path"))
      for (auto const line : split(node.text().get(), "\r\n")) folders.emplace_back(line);
    return folders;
  }
  return {};
}

std::vector<path> further_folders(musr::Source const& source) {
  auto folders = startup_folders();
  auto const listed = environment("MUSRFULLDATAPATH");
  for (auto const entry : split(listed, ":")) folders.emplace_back(entry);
  for (auto const entry : split(listed, ":"))
    folders.push_back(path(entry) / "DATA" / upper_case(source.institute) / upper_case(source.beamline));
  return folders;
}

std::optional<path> find_in(path const& folder, musr::Source const& source, path const& msr_path) {
  std::string const plain = source.name + '.' + source.extension;
  std::vector<path> candidates{folder / plain,
                               folder / (source.name + '.' + upper_case(source.extension)),
                               upper_case((folder / plain).string()),
                               lower_case((folder / plain).string()),
                               folder / upper_case(plain),
                               folder / lower_case(plain)};
  if (lower_case(source.name).ends_with('.' + source.extension)) candidates.push_back(folder / source.name);
  std::error_code absent;
  // MUD's extension is also .msr, so the input can have its data's name.
  for (auto const& candidate : candidates)
    if (is_file(candidate) && !std::filesystem::equivalent(candidate, msr_path, absent)) return candidate;
  return std::nullopt;
}

}  // namespace

path find_data_file(musr::Source const& source, path const& msr_path) {
  std::vector<std::string> tried;
  for (bool const further : {false, true})
    for (auto const& folder : further ? further_folders(source) : std::vector<path>{"", msr_path.parent_path()}) {
      if (auto const found = find_in(folder, source, msr_path)) return *found;
      if (!folder.empty()) tried.push_back(", " + folder.string());
    }
  throw musr::at_line(source.line,
                      fmt::format("{}.{} was not found in the working folder{}. MUSRFULLDATAPATH can name others.",
                                  excerpt(source.name, 200), source.extension, fmt::join(tried, "")));
}

Spectra read_spectra(musr::Setup const& setup, path const& msr_path,
                     std::function<void(double)> const& before_allocating) {
  // The blocks that need the same files are prepared together, so that only those files are in memory.
  using Files = std::vector<std::pair<path, musr::Format>>;
  std::map<Files, std::vector<std::size_t>> blocks;
  std::set<path> found;
  Spectra spectra{std::vector<musr::Spectrum>(setup.runs.size()), {}};
  for (std::size_t k = 0; k < setup.runs.size(); ++k) {
    Files files;
    for (auto const& source : setup.runs[k].sources) {
      files.emplace_back(find_data_file(source, msr_path), source.format);
      if (found.insert(files.back().first).second) spectra.files.push_back(files.back().first);
    }
    blocks[files].push_back(k);
  }
  double points = 0;
  for (auto const& group : blocks) {
    std::map<Files::value_type, RunData> contents;
    std::vector<RunData const*> data;
    for (auto const& file : group.first) {
      if (!contents.contains(file)) contents[file] = read_run_data(file.first, file.second);
      data.push_back(&contents[file]);
    }
    RunData const& first = *data.front();
    auto const bins =
        first.columns.empty() ? first.histograms.begin()->second.counts.size() : first.columns[0].values.size();
    auto const& runs = group.second;
    for (std::size_t const k : runs)
      points += static_cast<double>(bins) / static_cast<double>(setup.runs[k].packing.value_or(1));
    before_allocating(points);
    runtime::on_host_threads(
        runs.size(), [&](std::size_t k) { spectra.runs[runs[k]] = musr::prepare(setup, setup.runs[runs[k]], data); });
  }
  return spectra;
}

}  // namespace granary::io
