#include "apps/kernels/amplitude/cfg_fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/kernels/amplitude/answer.hpp"
#include "apps/kernels/amplitude/converter.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "io/amplitude/result_files.hpp"

namespace granary::app {
namespace {

using io::amptools::Config;

void hold_phases(Config& config) {
  auto const warnings = amplitude::hold_free_phases(config.model);
  if (warnings.empty()) return;
  config.warnings.insert(config.warnings.end(), warnings.begin(), warnings.end());
  // The text must still mean the model that is fitted.
  std::vector<double> start;
  start.reserve(config.model.parameters.size());
  for (auto const& parameter : config.model.parameters) start.push_back(parameter.value);
  config.text += io::amptools::seed_text(config.model, start);
}

void warn_of_rare_minimum(Job const& job, amplitude::Run const& run) {
  auto const minima = rank_minima(run.attempts);
  if (minima.size() > 1 && minima.front().starts.size() == 1)
    job.context.warn(
        fmt::format("the starts ended in {} different minima, and only one found the lowest, so there may "
                    "be a lower one still; try more starts",
                    minima.size()));
}

/// Collective. Writes the results of a fit, and says where those of one that failed or was stopped are.
void write_fit_files(Job const& job, AmplitudeOutputs const& outputs, amplitude::Settings const& settings,
                     amplitude::Run const& run, Outcome& outcome) {
  auto const& ranks = job.context.ranks;
  bool const is_stopped = run.stop_signal != 0 && std::ssize(run.attempts) < settings.starts;
  bool const spares_earlier = is_stopped && ranks.max(job.writes_files && outputs.has_earlier_results() ? 1 : 0) > 0;
  bool const trusted = run.best.result.converged && run.rate.verified() && !spares_earlier;
  if (!outcome.problems.empty()) outcome.problems.back().message += ". Where it stopped is in " + outputs.failed_file();
  if (is_stopped)
    outcome.problems.push_back(stopped_by(
        run.stop_signal, fmt::format("The {} starts that had finished are kept, and the best of them is in {}.",
                                     run.attempts.size(), trusted ? outputs.fit_file() : outputs.failed_file())));
  if (run.stop_signal != 0 && !is_stopped)
    outcome.problems.push_back(
        stopped_by(run.stop_signal, "The fit is kept, with the MINOS errors and the replicas that had finished."));
  if (auto const unwritten = outputs.seed_and_integral_files(); !trusted && !unwritten.empty())
    job.context.warn(fmt::format("not written, since the fit failed or was stopped: {}", fmt::join(unwritten, ", ")));
  try {
    ranks.together([&] {
      if (job.writes_files) outputs.write(run, trusted);
    });
  } catch (ResourceError const& error) {
    outcome.problems.push_back({impossible, error.what()});  // the answer is still printed
  }
}

void judge_scan(Job const& job, amplitude::Scan const& scan, AmplitudeOutputs const& outputs, amplitude::Run const& run,
                Outcome& outcome) {
  std::vector<std::string> failed;
  for (std::size_t k = 0; k < run.attempts.size(); ++k)
    if (!run.attempts[k].failure.empty()) failed.push_back(fmt::format("{:g}", scan.values[k]));
  if (!failed.empty() && run.best.result.converged)
    job.context.warn(fmt::format("the fits of the scan did not converge at {}", fmt::join(failed, ", ")));
  if (run.stop_signal != 0)
    outcome.problems.push_back(stopped_by(
        run.stop_signal, fmt::format("The {} points that had finished are kept, and the best of them is in {}.",
                                     run.attempts.size(), outputs.numbered_file(run.best_start))));
}

void judge_further_errors(Job const& job, amplitude::Model const& model, amplitude::Run const& run, Outcome& outcome) {
  std::vector<std::string> open;
  for (std::size_t i = 0; i < run.minos.size(); ++i)
    if (std::isnan(run.minos[i].lower) || std::isnan(run.minos[i].upper)) open.push_back(model.parameters[i].name);
  if (!open.empty())
    job.context.warn(
        fmt::format("MINOS did not find both ends for {}: -2 ln L never rises by 1 there, or has a lower minimum, "
                    "which -r may find",
                    fmt::join(open, ", ")));
  auto const has_failed = [](amplitude::Replica const& replica) { return !replica.failure.empty(); };
  auto const failed = std::count_if(run.replicas.begin(), run.replicas.end(), has_failed);
  if (failed == 0) return;
  auto const& first = *std::find_if(run.replicas.begin(), run.replicas.end(), has_failed);
  bool const has_spreads = std::ssize(run.replicas) - failed >= 2;
  outcome.problems.push_back(
      {has_spreads ? done : untrusted,
       fmt::format("{} of {} bootstrap replicas did not converge, {}. That of seed {} ended thus: {}", failed,
                   run.replicas.size(), has_spreads ? "and the spreads leave them out" : "so there are no spreads",
                   first.seed, first.failure)});
}

}  // namespace

std::vector<CfgInput> read_cfgs(runtime::Ranks const& ranks, std::vector<std::string> const& paths,
                                io::amptools::CfgOptions options) {
  options.convert = run_converter;
  options.looks_beside_first = paths.size() > 1;
  std::vector<CfgInput> inputs;
  for (auto const& path : paths) {
    auto const config = std::make_shared<Config>();
    // Rank 0 goes first, so that the others find the files that it has converted.
    for (bool const is_first : {true, false})
      ranks.together([&] {
        if (ranks.is_root() == is_first) *config = io::amptools::read_cfg(path, options);
      });
    require_same_input(ranks, path + ", or a file that it includes,", config->text);
    require_same_files(ranks, config->data_files);
    if (config->scan) config->model.parameters[config->scan->parameter].fixed = true;
    inputs.push_back({path, config});
  }
  return inputs;
}

Outcome amplitude_outcome(Job const& job, std::shared_ptr<Config const> const& config,
                          amplitude::Settings const& settings, amplitude::Run const& run) {
  Outcome result{{run.rate}, amplitude_answer(config->model, settings, run)};
  char const* const failure = settings.scan         ? "no fit of the scan converged; the lowest ended thus: "
                              : settings.starts > 0 ? "no start converged; the lowest ended thus: "
                                                    : "the fit did not converge: ";
  if (settings.fits && !run.best.result.converged)
    result.problems.push_back({untrusted, failure + run.best.result.failure});
  if (settings.fits)
    for (auto const& warning : limit_warnings(result.answer)) job.context.warn(warning);
  result.save = [config, run](io::hdf5::Node const& file) { io::amptools::write_amplitude_fit(file, *config, run); };
  return result;
}

FittedCfg fit_checked_cfg(Job const& job, CfgInput const& input, amplitude::Settings settings,
                          AmplitudeOutputs const& outputs) {
  Config& config = *input.config;
  if (settings.fits) hold_phases(config);
  for (auto const& warning : config.warnings) job.context.warn(warning);
  settings.ranges = config.ranges;
  settings.density_matrix = config.density_matrix;
  settings.scan = config.scan;
  settings.has_result = [] { catch_stop_signals(); };
  settings.finished = [&](Index number, amplitude::Fit const& fit) {
    if (number == 0) catch_stop_signals();  // from now on there is something to keep
    job.context.ranks.together([&] {
      if (job.writes_files) outputs.write_numbered(number, fit);
    });
  };

  auto const run = analyse(job.context, config.model, config.sources, settings);
  Outcome result = amplitude_outcome(job, input.config, settings, run);
  if (settings.scan) {
    judge_scan(job, *settings.scan, outputs, run, result);
  } else if (settings.fits) {
    warn_of_rare_minimum(job, run);
    write_fit_files(job, outputs, settings, run, result);
  }
  judge_further_errors(job, config.model, run, result);
  return {std::move(result), run.masses, run.stop_signal};
}

Outcome fit_cfg(Job const& job, CfgInput const& input, amplitude::Settings const& settings,
                std::optional<std::string> const& seed_file) {
  AmplitudeOutputs const outputs(*input.config, settings, seed_file, std::nullopt);
  job.context.ranks.together([&] {
    if (job.writes_files) AmplitudeOutputs::check({&outputs, 1}, job.output, job.context.warn);
  });
  return fit_checked_cfg(job, input, settings, outputs).outcome;
}

}  // namespace granary::app
