#include "io/amplitude/event_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

namespace fs = std::filesystem;

constexpr Index most_histogram_bins = 10'000;

/// As granary-from-root names it. Any other ending stays, since it may be all that tells two files apart.
std::string converted_name(std::string const& path) {
  return path.substr(0, path.size() - (path.ends_with(".root") ? 5 : 0)) + ".h5";
}

bool needs_converting(std::string const& original) {
  std::error_code absent;
  auto const converted = fs::last_write_time(converted_name(original), absent);
  return absent || fs::last_write_time(original, absent) > converted;
}

/// To be pasted into a shell.
std::string converter_command(std::vector<std::string> const& paths) {
  std::string command = "`granary-from-root";
  for (auto const& path : paths) {
    auto const is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_./+-").find(static_cast<char>(c)) != std::string_view::npos;
    };
    std::string word = path.starts_with('-') ? "./" : "";
    for (char const c : excerpt(path, 4096)) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    command += std::all_of(path.begin(), path.end(), is_plain) ? ' ' + word : " '" + word + '\'';
  }
  return command + '`';
}

}  // namespace

void EventFiles::convert(std::vector<std::string> const& originals) {
  std::vector<std::string> wanted;
  for (auto const& original : originals)
    if (needs_converting(original) && tried_.insert(original).second) wanted.push_back(original);
  if (wanted.empty()) return;
  if (options_.convert) converter_failure_ = options_.convert(wanted);
  std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(unconverted_), needs_converting);
}

void EventFiles::convert_for(std::vector<Line const*> const& lines) {
  std::vector<std::string> originals;
  for (Line const* const line : lines) {
    DataReader const reader(*line);
    for (auto const& named : reader.files())
      if (auto const original = line->locate(named); original && reader.reads_root()) originals.push_back(*original);
  }
  convert(originals);
}

std::string EventFiles::hdf5_path(Line const& line, std::string const& named, bool is_root) {
  std::string const wanted = is_root ? converted_name(named) : named;
  auto const original = is_root ? line.locate(named) : std::nullopt;
  if (original) convert({*original});
  auto const path = !original                               ? line.locate(wanted)
                    : fs::exists(converted_name(*original)) ? std::optional(converted_name(*original))
                                                            : std::nullopt;
  auto const why = converter_failure_.empty() ? "" : ". granary could not do that itself: " + converter_failure_;
  if (!path && !is_root) line.fail("there is no file " + excerpt(wanted, 300));
  if (!path)
    line.fail(fmt::format("there is no file {}. granary reads that in the place of the ROOT file{}; {} makes it{}",
                          excerpt(wanted, 300), original ? "" : ", which is not here either",
                          converter_command(original ? unconverted_ : std::vector{named}),
                          original && !why.empty() ? why : "."));
  if (std::count(config_.data_files.begin(), config_.data_files.end(), *path) > 0) return *path;
  config_.data_files.push_back(*path);
  config_.inputs.push_back(*path);
  if (original) config_.inputs.push_back(*original);
  if (original && needs_converting(*original))
    config_.warnings.push_back(fmt::format("{} is newer than {}, which is what is read; {} renews it{}", *original,
                                           *path, converter_command({*original}), why));
  return *path;
}

std::shared_ptr<amplitude::Source const> EventFiles::open(Line const& line, int particles) {
  DataReader const reader(line);
  bool const resamples = options_.resamples_data || line.keyword.ends_with("mc");
  std::vector<std::string> paths;
  std::string key = reader.key(resamples);
  for (auto const& named : reader.files())
    key += '\n' + fs::weakly_canonical(paths.emplace_back(hdf5_path(line, named, reader.reads_root()))).string();
  auto& source = sources_[key];
  if (!source)
    line.about([&] {
      StoredEvents const stored = reader.open(paths);
      auto chosen = reader.choose(stored, resamples);
      for (auto const& stretch : stored.stretches()) config_.event_bytes.push_back(stretch);
      source = std::make_shared<amplitude::Source>(chosen ? stored.source(std::move(*chosen)) : stored.source());
    });
  if (source->particles != particles)
    line.fail(fmt::format("the events in {} have {} particles, but the reaction has {}", paths.front(),
                          source->particles, particles));
  return source;
}

void EventFiles::read_histogram(Line const& line, std::string const& file, amplitude::Argument& argument) {
  auto const path = hdf5_path(line, file, file.ends_with(".root"));
  line.about([&] {
    auto const histogram = open_input(path)[argument.text];
    auto const contents = histogram["contents"];
    auto const edges = histogram["edges"];
    auto const shape = contents.shape();
    if (shape.size() != 1 || shape[0] > most_histogram_bins)
      contents.fail(fmt::format("has shape {}, but one row of at most {} bins is wanted", hdf5::shape_text(shape),
                                most_histogram_bins));
    edges.require_shape({shape[0] + 1}, "one more than the bins");
    argument.contents = contents.read();
    argument.edges = edges.read();
    if (!std::is_sorted(argument.edges.begin(), argument.edges.end())) edges.fail("must ascend");
  });
}

}  // namespace granary::io::amptools
