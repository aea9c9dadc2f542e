// The spectra of a .msr file's RUN blocks: their flags, and their place in answers and outputs.
#pragma once

#include "apps/cli/flag.hpp"
#include "apps/text/answer_text.hpp"
#include "core/musr/host/commands.hpp"
#include "core/musr/host/fourier.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app {

class FourierFlags {
 public:
  Flags flags();

  [[nodiscard]] bool are_given() const { return is_wanted_ || unit_ || apodisation_ || power_; }
  /// They override a FOURIER block.
  [[nodiscard]] musr::FourierRequest applied_to(std::optional<musr::FourierRequest> const& block) const;

 private:
  bool is_wanted_ = false;
  std::optional<std::string> unit_, apodisation_;
  std::optional<Index> power_;
};

struct FourierSpectra {
  musr::FourierRequest request = {};
  std::map<std::size_t, musr::FourierSpectrum> of_sets = {};  ///< x-y data have none

  /// Throws TooLarge if they do not fit into memory.
  static FourierSpectra of_fit(runtime::Context const& context, musr::Setup const& setup, musr::Fit const& fit,
                               musr::FourierRequest const& request);

  [[nodiscard]] double bytes() const;
  /// A list with each one's peaks.
  [[nodiscard]] Json answer() const;
  /// Of a set's spectrum, by their names.
  [[nodiscard]] std::map<std::string, std::vector<double>> columns(std::size_t set) const;
  /// Into the group that has the fit's /sets.
  void save(io::hdf5::Node const& group) const;
};

/// The table of an answer's peaks, after an empty line; nothing if it has none.
std::string fourier_text(Json const& answer);

}  // namespace granary::app
