// One .msr file's fit, from its text to its answer.
#pragma once

#include <filesystem>

#include "apps/job/outcome.hpp"
#include "apps/kernels/fit/fourier.hpp"
#include "io/musr/msr_file.hpp"
#include "io/musr/spectra.hpp"
#include "io/text/about.hpp"

namespace granary::app {

struct MsrRequest {
  std::vector<std::string> inputs;
  std::optional<std::string> msr_out;    ///< a file, or a folder
  std::optional<std::string> functions;  ///< their file
  FourierFlags fourier;
  std::vector<Index> runs;  ///< if there are any, the one input is their template
  bool is_global = false;
};

/// Stops a whole scan, whose output would otherwise still be written.
struct OutputClash : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct LoadedMsr {
  std::string name;  ///< for messages, and in the answer
  io::MsrFile file;
  io::Spectra spectra;
};

struct Fitted {
  musr::Fit fit;
  std::string text;  ///< of the updated .msr file
  Json answer;
  FourierSpectra fourier = {};
};

/// Nothing if the setup needs none, or there is none.
std::optional<std::string> function_file_for(musr::Setup const& setup, MsrRequest const& request,
                                             std::filesystem::path const& origin);

/// Collective. Reads a .msr file's functions and data, which are looked for beside `origin`. No output may replace
/// one of them: neither the job's, nor `destination`.
LoadedMsr load_msr(Job const& job, MsrRequest const& request, std::string const& name, std::string text,
                   std::filesystem::path const& origin, std::filesystem::path const& destination);

/// About what the file leaves open, and its lines that are ignored.
void warn_of_assumptions(Job const& job, LoadedMsr const& loaded);

/// Collective. With the spectra that the request or the file asks for.
Fitted with_answer(Job const& job, MsrRequest const& request, LoadedMsr const& loaded, musr::Fit fit);

/// The keys of a .msr file's answer that tell of its fit.
Json msr_fit_answer(musr::Fit const& fit);

/// Adds a fit's rate, remarks and problems.
void add_remarks(Job const& job, Fitted const& fitted, Outcome& outcome);

/// Writes its .msr file, if there is a destination and the fit can be trusted.
void write_msr(Job const& job, Fitted& fitted, std::filesystem::path const& destination, Outcome& outcome);

void save_fitted(io::hdf5::Node const& group, Fitted& fitted);

/// It takes the fit's data away.
void hand_over_fitted(Products& products, std::string const& prefix, Fitted& fitted);

}  // namespace granary::app
