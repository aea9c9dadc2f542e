#include "apps/kernels/amplitude/outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "apps/kernels/amplitude/answer.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/amplitude/result_files.hpp"
#include "io/results/output_file.hpp"

namespace granary::app {
namespace {

constexpr char const* ranking_file = "fit_ranking.txt";

}  // namespace

void AmplitudeOutputs::check(std::optional<std::string> const& hdf5_output,
                             std::function<void(std::string const&)> const& warn) const {
  std::vector<std::string> paths;
  if (fits_) {
    paths = config_.integral_files;
    std::erase(paths, "");
    paths.insert(paths.end(), {fit_file(), failed_file()});
  }
  for (Index start = 0; start < starts_; ++start) paths.push_back(start_file(start));
  if (starts_ > 0) paths.emplace_back(ranking_file);
  for (auto const& path : {seed_file_, hdf5_output})
    if (path) paths.push_back(*path);

  // An output takes the place of the name that its path leads to, so hard links do not matter.
  auto const target = [](std::string const& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  std::set<std::filesystem::path> inputs;
  std::set<std::filesystem::path> outputs;
  for (auto const& path : config_.inputs) inputs.insert(target(path));
  for (auto const& path : paths) {
    if (inputs.contains(target(path)))
      throw InputError(path + " is an input of this fit, which an output would replace");
    io::OutputFile::require_writable(path);
    if (!outputs.insert(target(path)).second) throw InputError("two outputs of this fit would both go to " + path);
  }
  if (seed_file_ && io::hdf5::is_hdf5(*seed_file_)) throw InputError("-s would replace the HDF5 file " + *seed_file_);
  if (hdf5_output && io::hdf5::is_hdf5(*hdf5_output) && io::hdf5::Node::open(*hdf5_output).has("p4"))
    throw InputError("-o would replace the events in " + *hdf5_output);
  if (starts_ > 0 && std::filesystem::exists(start_file(starts_)))
    warn(start_file(starts_) + " and any files numbered beyond it are from an earlier run with more starts");
}

std::vector<std::string> AmplitudeOutputs::seed_and_integral_files() const {
  auto paths = config_.integral_files;
  paths.push_back(seed_file_.value_or(""));
  std::erase(paths, "");
  return paths;
}

bool AmplitudeOutputs::has_earlier_results() const {
  auto paths = seed_and_integral_files();
  paths.push_back(fit_file());
  return std::any_of(paths.begin(), paths.end(), [](auto const& path) { return std::filesystem::exists(path); });
}

void AmplitudeOutputs::write_start(Index start, amplitude::Fit const& fit) const {
  io::write_text_file(start_file(start), io::amptools::fit_results_text(config_, fit));
}

void AmplitudeOutputs::write(amplitude::Run const& run, bool trusted) const {
  if (starts_ > 0) io::write_text_file(ranking_file, ranking_text(run.attempts));
  io::write_text_file(trusted ? fit_file() : failed_file(), io::amptools::fit_results_text(config_, run.best));
  if (!trusted) return;
  if (seed_file_) io::write_text_file(*seed_file_, io::amptools::seed_text(config_.model, run.best.result.values));
  for (std::size_t r = 0; r < config_.integral_files.size(); ++r)
    if (auto const& path = config_.integral_files[r]; !path.empty())
      io::write_text_file(path, io::amptools::integrals_text(config_.model.reactions[r], run.best.integrals[r]));
}

}  // namespace granary::app
