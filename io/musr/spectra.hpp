// Finds and reads the data files of a .msr file, and prepares each RUN block's points.
#pragma once

#include <filesystem>
#include <functional>

#include "core/musr/host/spectrum.hpp"

namespace granary::io {

/// By musrfit's rules, which docs/musr.md lists. Throws InputError, naming the places that it tried.
std::filesystem::path find_data_file(musr::Source const& source, std::filesystem::path const& msr_path);

struct Spectra {
  std::vector<musr::Spectrum> runs;
  std::vector<std::string> files;  ///< each once, in the order of the RUN blocks
};

/// `before_allocating` is told the number of points so far. Errors do not name the .msr file.
Spectra read_spectra(musr::Setup const& setup, std::filesystem::path const& msr_path,
                     std::function<void(double)> const& before_allocating);

}  // namespace granary::io
