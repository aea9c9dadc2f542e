#include "apps/kernels/fit/msr_fits.hpp"

#include <fmt/format.h>

#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "core/musr/host/commands.hpp"
#include "io/fit/fit_output.hpp"
#include "io/musr/msr_file.hpp"
#include "io/musr/spectra.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using io::same_file;
using std::filesystem::path;

/// Stops a whole scan, whose output would otherwise still be written.
struct OutputClash : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Where each input's results go; empty for nowhere. Refuses what would lose a file.
std::vector<path> destinations(Job const& job, MsrRequest const& request) {
  std::vector<path> all(request.inputs.size());
  for (auto const& input : request.inputs)
    if (job.output && same_file(input, *job.output))
      throw InputError(input + ": the HDF5 output would replace this input; give -o another name");
  if (!request.msr_out) return all;
  bool const is_folder = is_directory(path(*request.msr_out));
  if (!is_folder && all.size() > 1)
    throw InputError(fmt::format("--msr-out: for several inputs a folder is wanted, and {} is none", *request.msr_out));
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k] = is_folder ? *request.msr_out / path(request.inputs[k]).filename() : path(*request.msr_out);
    auto const is_it = [&](path const& other) { return same_file(all[k], other); };
    if (is_folder && std::any_of(request.inputs.begin(), request.inputs.end(), is_it))
      throw InputError(fmt::format("--msr-out would replace the input {}; name another folder, or that file itself",
                                   all[k].string()));
    if (std::count(all.begin(), all.end(), all[k]) > 1 || (job.output && is_it(*job.output)))
      throw InputError(fmt::format("--msr-out: two outputs would both be {}", all[k].string()));
    if (job.writes_files) io::OutputFile::require_writable(all[k]);
  }
  return all;
}

struct Fitted {
  musr::Fit fit;
  std::string text;  ///< of the updated .msr file
  Json answer;
};

Json answer_of(std::string const& input, io::MsrFile const& file, musr::Spectrum const& first, musr::Fit const& fit) {
  auto const condition = [&](char const* name) {
    return first.constants.contains(name) ? Json(first.constants.at(name)) : Json();
  };
  Json answer{
      {"file", input}, {"title", file.setup.title}, {"temperature", condition("T0")}, {"field", condition("B")}};
  if (first.constants.contains("En")) answer["energy"] = condition("En");
  answer.update(fit_answer(fit.problem, fit.run));
  answer["converged"] = fit.minimised && fit.run.result.converged;
  answer["verified"] = fit.run.rate.verified();
  if (!fit.failure.empty()) answer["failure"] = fit.failure;
  for (std::size_t i = 0; i < fit.minos.size(); ++i)
    answer["parameters"][fit.problem.parameters[i].name].update(
        {{"minos_lower", fit.minos[i].lower}, {"minos_upper", fit.minos[i].upper}});
  answer["differences"] = fit.differences;
  return answer;
}

/// Collective.
Fitted fit_file(Job const& job, std::string const& input, path const& destination) {
  std::string text;
  job.context.ranks.together([&] { text = io::read_text(input); });
  try {
    io::MsrFile file;
    io::Spectra spectra;
    job.context.ranks.together([&] {
      file = io::parse_msr(std::move(text));
      spectra = io::read_spectra(file.setup, input, [&](double points) { fit::require_memory(job.context, points); });
    });
    for (auto const& warning : file.warnings) job.context.warn(fmt::format("{}: {}", input, warning));
    for (auto const& data : spectra.files)
      if ((!destination.empty() && same_file(data, destination)) || (job.output && same_file(data, *job.output)))
        throw OutputClash(fmt::format("{}: an output would replace its data file {}", input, data.string()));
    Fitted result{musr::run_commands(job.context, file.setup, spectra.runs), {}, {}};
    result.text = io::updated_msr(file, result.fit);
    result.answer = answer_of(input, file, spectra.runs.front(), result.fit);
    return result;
  } catch (InputError const& error) {
    throw InputError(fmt::format("{}: {}", input, error.what()));
  }
}

void save(io::hdf5::Node const& group, Fitted& fitted) {
  auto const& fit = fitted.fit;
  io::write_fit(group, {std::move(fitted.fit.problem), {}, {}, {}}, fit.run.result);
  group["fit"].set_text("file", fitted.answer["file"]);
  group["fit"].set_text("msr", fitted.text);
  std::vector<double> ends;
  for (auto const& interval : fit.minos) ends.insert(ends.end(), {interval.lower, interval.upper});
  if (!ends.empty()) group["fit"].store("minos", ends, {std::ssize(fit.minos), 2});
}

/// Adds a file's remarks and problems, and writes its .msr file if the fit can be trusted.
void add_to_outcome(Job const& job, Fitted const& fitted, path const& destination, Outcome& outcome) {
  auto const& fit = fitted.fit;
  auto const input = fitted.answer["file"].get<std::string>();
  outcome.rates.push_back(fit.run.rate);
  for (auto const& warnings : {fit.warnings, limit_warnings(fitted.answer)})
    for (auto const& warning : warnings) job.context.warn(fmt::format("{}: {}", input, warning));
  for (auto const& difference : fit.differences) job.context.warn("differs from musrfit in " + difference);
  if (!fit.failure.empty()) outcome.problems.push_back({untrusted, fmt::format("{}: {}", input, fit.failure)});
  if (destination.empty() || !job.writes_files) return;
  if (!fit.failure.empty() || !fit.run.rate.verified()) {
    job.context.warn(fmt::format("{} is not written, since the fit cannot be trusted", destination.string()));
    return;
  }
  try {
    io::write_text_file(destination, fitted.text);
  } catch (ResourceError const& error) {
    outcome.problems.push_back({impossible, error.what()});
  }
}

}  // namespace

Outcome fit_msr_files(Job const& job, MsrRequest const& request) {
  std::vector<path> outputs;
  job.context.ranks.together([&] { outputs = destinations(job, request); });
  bool const is_scan = request.inputs.size() > 1;
  auto const kept = std::make_shared<std::map<std::size_t, Fitted>>();
  Outcome outcome;
  Json files = Json::array();
  Job rest = job;
  for (std::size_t k = 0; k < request.inputs.size(); ++k) {
    auto const give_up = [&](Status status, std::string const& why) {
      outcome.problems.push_back({status, why});
      files.push_back({{"file", request.inputs[k]}, {"converged", false}, {"failure", why}});
    };
    try {
      Fitted fitted = fit_file(rest, request.inputs[k], outputs[k]);
      add_to_outcome(job, fitted, outputs[k], outcome);
      files.push_back(fitted.answer);
      if (!job.output) continue;
      rest.context.budget.host -= static_cast<double>(3 * sizeof(double) * fitted.fit.problem.bins());
      kept->emplace(k, std::move(fitted));
    } catch (OutputClash const& clash) {
      throw InputError(clash.what());
    } catch (InputError const& error) {
      if (!is_scan) throw;
      give_up(bad_input, error.what());
    } catch (runtime::TooLarge const& error) {
      if (!is_scan) throw;
      give_up(impossible, fmt::format("{}: {}", request.inputs[k], error.what()));
    }
  }
  outcome.answer = is_scan ? Json{{"files", files}} : files.front();
  outcome.save = [kept, is_scan](io::hdf5::Node const& file) {
    for (auto& [k, fitted] : *kept) save(is_scan ? file.add_group(fmt::format("files/{}", k)) : file, fitted);
  };
  return outcome;
}

}  // namespace granary::app
