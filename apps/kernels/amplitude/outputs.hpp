// The files that an amplitude fit leaves, as AmpTools' `fit` does.
#pragma once

#include "io/amplitude/cfg_file.hpp"

namespace granary::app {

class AmplitudeOutputs {
 public:
  /// The config must outlive it.
  AmplitudeOutputs(io::amptools::Config const& config, amplitude::Settings const& settings,
                   std::optional<std::string> seed_file)
      : config_(config), fits_(settings.fits), starts_(settings.starts), seed_file_(std::move(seed_file)) {}

  /// Throws unless all can be written, with the one of -o, and none would replace an input or another.
  void check(std::optional<std::string> const& hdf5_output, std::function<void(std::string const&)> const& warn) const;
  void write_start(Index start, amplitude::Fit const& fit) const;
  /// A fit that cannot be trusted leaves the results of earlier ones alone.
  void write(amplitude::Run const& run, bool trusted) const;

  [[nodiscard]] std::string fit_file() const { return config_.name + ".fit"; }
  [[nodiscard]] std::string failed_file() const { return config_.name + ".failed.fit"; }
  /// Of those that only a trusted fit writes.
  [[nodiscard]] std::vector<std::string> seed_and_integral_files() const;
  /// Whether a trusted fit would replace any file.
  [[nodiscard]] bool has_earlier_results() const;

 private:
  [[nodiscard]] std::string start_file(Index start) const {
    return config_.name + '_' + std::to_string(start) + ".fit";
  }

  io::amptools::Config const& config_;
  bool fits_;
  Index starts_;
  std::optional<std::string> seed_file_;
};

}  // namespace granary::app
