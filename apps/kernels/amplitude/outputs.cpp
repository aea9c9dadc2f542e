#include "apps/kernels/amplitude/outputs.hpp"

#include <algorithm>
#include <set>

#include "apps/kernels/amplitude/answer.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/amplitude/result_files.hpp"
#include "io/results/output_file.hpp"

namespace granary::app {

AmplitudeOutputs::AmplitudeOutputs(io::amptools::Config const& config, amplitude::Settings const& settings,
                                   std::optional<std::string> seed_file,
                                   std::optional<std::filesystem::path> const& folder)
    : config_(config),
      fits_(settings.fits),
      numbered_(config.scan ? std::ssize(config.scan->values) : settings.starts),
      stem_(config.name),
      seed_file_(std::move(seed_file)),
      integral_files_(config.integral_files) {
  if (!folder) return;
  stem_ = *folder / stem_;
  ranking_file_ = stem_ + "_ranking.txt";
  if (seed_file_) seed_file_ = stem_ + '_' + std::filesystem::path(*seed_file_).filename().string();
  for (auto& path : integral_files_)
    if (!path.empty()) path = *folder / path;
}

std::string AmplitudeOutputs::numbered_file(Index number) const {
  return stem_ + (config_.scan ? "_scan_" : "_") + std::to_string(number) + ".fit";
}

std::string AmplitudeOutputs::scan_seed_file(Index point) const {
  std::filesystem::path path(seed_file_.value_or(""));
  return path.replace_filename(path.stem().string() + "_scan_" + std::to_string(point) + path.extension().string());
}

std::vector<std::string> AmplitudeOutputs::paths() const {
  std::vector<std::string> all;
  if (fits_ && !config_.scan) {
    all = seed_and_integral_files();
    all.insert(all.end(), {fit_file(), failed_file()});
    if (numbered_ > 0) all.push_back(ranking_file_);
  }
  for (Index number = 0; number < numbered_; ++number) {
    all.push_back(numbered_file(number));
    if (config_.scan && seed_file_) all.push_back(scan_seed_file(number));
  }
  return all;
}

void AmplitudeOutputs::check(std::span<AmplitudeOutputs const> all, std::optional<std::string> const& hdf5_output,
                             std::function<void(std::string const&)> const& warn) {
  // An output takes the place of the name that its path leads to, so hard links do not matter.
  auto const target = [](std::string const& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  std::set<std::filesystem::path> inputs;
  std::vector<std::string> paths;
  for (auto const& one : all) {
    for (auto const& path : one.config_.inputs) inputs.insert(target(path));
    for (auto const& path : one.paths()) paths.push_back(path);
  }
  if (hdf5_output) paths.push_back(*hdf5_output);
  std::set<std::filesystem::path> outputs;
  for (auto const& path : paths) {
    if (inputs.contains(target(path)))
      throw InputError(path + " is an input of this fit, which an output would replace");
    io::OutputFile::require_writable(path);
    if (!outputs.insert(target(path)).second)
      throw InputError("two outputs of this fit would both go to " + path +
                       (all.size() > 1 ? "; give each cfg its own folder, or its own names" : ""));
  }
  if (hdf5_output && io::hdf5::is_hdf5(*hdf5_output)) {
    auto const older = io::hdf5::Node::open(*hdf5_output);
    if (older.has("p4") || older.has_attribute("converted_from"))
      throw InputError("-o would replace the events in " + *hdf5_output);
  }
  for (auto const& one : all) {
    if (one.seed_file_ && io::hdf5::is_hdf5(*one.seed_file_))
      throw InputError("-s would replace the HDF5 file " + *one.seed_file_);
    if (auto const next = one.numbered_file(one.numbered_); one.numbered_ > 0 && std::filesystem::exists(next))
      warn(next + " and any files numbered beyond it are from an earlier run with more " +
           (one.config_.scan ? "points" : "starts"));
  }
}

std::vector<std::string> AmplitudeOutputs::seed_and_integral_files() const {
  auto paths = integral_files_;
  paths.push_back(seed_file_.value_or(""));
  std::erase(paths, "");
  return paths;
}

bool AmplitudeOutputs::has_earlier_results() const {
  auto paths = seed_and_integral_files();
  paths.push_back(fit_file());
  return std::any_of(paths.begin(), paths.end(), [](auto const& path) { return std::filesystem::exists(path); });
}

void AmplitudeOutputs::write_numbered(Index number, amplitude::Fit const& fit) const {
  io::write_text_file(numbered_file(number), io::amptools::fit_results_text(config_, fit));
  if (config_.scan && seed_file_ && fit.result.converged)
    io::write_text_file(scan_seed_file(number), io::amptools::seed_text(config_.model, fit.result.values));
}

void AmplitudeOutputs::write(amplitude::Run const& run, bool trusted) const {
  if (numbered_ > 0) io::write_text_file(ranking_file_, ranking_text(run.attempts));
  io::write_text_file(trusted ? fit_file() : failed_file(), io::amptools::fit_results_text(config_, run.best));
  if (!trusted) return;
  if (seed_file_) io::write_text_file(*seed_file_, io::amptools::seed_text(config_.model, run.best.result.values));
  for (std::size_t r = 0; r < integral_files_.size(); ++r)
    if (auto const& path = integral_files_[r]; !path.empty())
      io::write_text_file(path, io::amptools::integrals_text(config_.model.reactions[r], run.best.integrals[r]));
}

}  // namespace granary::app
