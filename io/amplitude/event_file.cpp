#include "io/amplitude/event_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

namespace fs = std::filesystem;

/// So many are on the host at a time.
constexpr Index slab_events = 1 << 17;
constexpr Index most_histogram_bins = 10'000;

/// Puts the line before any complaint of the work's.
template <class Work>
auto about(Line const& line, Work const& work) {
  try {
    return work();
  } catch (InputError const& error) {
    line.fail(error.what());
  }
}

/// As granary-from-root names it. Any other ending stays, since it may be all that tells two files apart.
std::string converted_name(std::string const& path) {
  return path.substr(0, path.size() - (path.ends_with(".root") ? 5 : 0)) + ".h5";
}

amplitude::Source source_in(std::string const& path, std::string const& group) {
  auto const file = open_input(path);
  auto const p4 = file[group + "p4"];
  auto const shape = p4.shape();
  if (shape.size() != 3 || shape[2] != 4 || shape[1] > amplitude::most_particles)
    p4.fail(fmt::format("has shape {}, but (events, particles, 4) is wanted", hdf5::shape_text(shape)));
  bool const weighted = file.has(group + "weight");
  if (weighted) file[group + "weight"].require_shape({shape[0]}, "a weight for each event");
  auto const fill = [=](runtime::Share share, amplitude::EventBuffer const& buffer) {
    auto const again = open_input(path);
    for (Index done = 0; done < share.count; done += slab_events) {
      Index const first = share.first + done;
      Index const count = std::min(slab_events, share.count - done);
      auto const four_vectors = again[group + "p4"].read(hdf5::Slab{{first, 0, 0}, {count, shape[1], 4}});
      std::vector<double> weights;
      if (weighted) weights = again[group + "weight"].read(hdf5::Slab{{first}, {count}});
      buffer.write(done, four_vectors, weights);
    }
  };
  return {shape[0], static_cast<int>(shape[1]), weighted, fill};
}

}  // namespace

std::string EventFiles::hdf5_path(Line const& line, std::string const& named, bool is_root) {
  std::string const wanted = is_root ? converted_name(named) : named;
  auto const original = is_root ? line.locate(named) : std::nullopt;
  auto const path = line.locate(original ? converted_name(*original) : wanted);
  auto const advice = "`granary-from-root " + excerpt(original.value_or(named), 300) + '`';
  if (!path)
    line.fail(
        fmt::format("there is no file {}{}", excerpt(wanted, 300),
                    is_root ? ". granary reads that in the place of the ROOT file; " + advice + " makes it." : ""));
  if (std::count(config_.data_files.begin(), config_.data_files.end(), *path) > 0) return *path;
  config_.data_files.push_back(*path);
  config_.inputs.push_back(*path);
  if (original) config_.inputs.push_back(*original);
  if (original && fs::last_write_time(*original) > fs::last_write_time(*path))
    config_.warnings.push_back(
        fmt::format("{} is newer than {}, which is what is read; {} renews it", *original, *path, advice));
  return *path;
}

std::shared_ptr<amplitude::Source const> EventFiles::open(Line const& line, int particles) {
  bool const is_root = line.words[1] == root_reader;
  if (!is_root && line.words[1] != "HDF5DataReader") line.refuse(1, fmt::format("HDF5DataReader or {}", root_reader));
  line.require_words(3, 4);
  auto const path = hdf5_path(line, line.words[2], is_root);
  bool const at_root = line.words.size() == 3 || (is_root && line.words[3] == "kin");
  auto const group = at_root ? "" : line.words[3] + '/';
  auto& source = sources_[{fs::weakly_canonical(path), group}];
  if (!source) source = about(line, [&] { return std::make_shared<amplitude::Source>(source_in(path, group)); });
  if (source->particles != particles)
    line.fail(
        fmt::format("the events in {} have {} particles, but the reaction has {}", path, source->particles, particles));
  return source;
}

void EventFiles::read_histogram(Line const& line, std::string const& file, amplitude::Argument& argument) {
  auto const path = hdf5_path(line, file, file.ends_with(".root"));
  about(line, [&] {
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
