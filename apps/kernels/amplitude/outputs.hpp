// The files that an amplitude fit leaves, as AmpTools' `fit` does.
#pragma once

#include <filesystem>

#include "io/amplitude/cfg_file.hpp"

namespace granary::app {

class AmplitudeOutputs {
 public:
  /// The config must outlive it. One of several cfgs has its outputs in its own `folder`, and its name before those of
  /// its ranking and its seed.
  AmplitudeOutputs(io::amptools::Config const& config, amplitude::Settings const& settings,
                   std::optional<std::string> seed_file, std::optional<std::filesystem::path> const& folder);

  /// Throws unless all can be written, with the one of -o, and none would replace an input or another.
  static void check(std::span<AmplitudeOutputs const> all, std::optional<std::string> const& hdf5_output,
                    std::function<void(std::string const&)> const& warn);
  /// Of a random start, or of a point of a scan.
  void write_numbered(Index number, amplitude::Fit const& fit) const;
  /// Not for a scan. A fit that cannot be trusted leaves the results of earlier ones alone.
  void write(amplitude::Run const& run, bool trusted) const;

  [[nodiscard]] std::string fit_file() const { return stem_ + ".fit"; }
  [[nodiscard]] std::string failed_file() const { return stem_ + ".failed.fit"; }
  [[nodiscard]] std::string numbered_file(Index number) const;
  /// Of those that only a trusted fit writes.
  [[nodiscard]] std::vector<std::string> seed_and_integral_files() const;
  /// Whether a trusted fit would replace any file.
  [[nodiscard]] bool has_earlier_results() const;

 private:
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::string scan_seed_file(Index point) const;

  io::amptools::Config const& config_;
  bool fits_;
  Index numbered_;
  std::string stem_, ranking_file_ = "fit_ranking.txt";
  std::optional<std::string> seed_file_;
  std::vector<std::string> integral_files_;
};

}  // namespace granary::app
