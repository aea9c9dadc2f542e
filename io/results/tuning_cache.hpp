// The tuner's winners between runs: a text file of "key = shape" lines for each device and version. The cache is a
// convenience, so nothing here throws: what cannot be read is tuned again, and what cannot be written is forgotten.
#pragma once

#include <filesystem>
#include <string>

#include "core/runtime/host/tuning.hpp"

namespace granary::io {

/// In GRANARY_TUNE_DIR, or else the user's cache folder. Empty if there is neither.
std::filesystem::path tuning_cache_path(std::string const& device, std::string const& version);

runtime::Tuner::Winners load_tuning(std::filesystem::path const& path);

/// Adds to what the file holds by now, since other jobs may share it. Readers see the old file or the new, never a
/// part.
void save_tuning(std::filesystem::path const& path, runtime::Tuner::Winners const& found);

}  // namespace granary::io
