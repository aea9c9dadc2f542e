#include "apps/kernels/fit/msr_fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/presenter.hpp"
#include "apps/kernels/fit/products.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "core/musr/host/assumptions.hpp"
#include "core/musr/host/run_model.hpp"
#include "io/fit/fit_output.hpp"
#include "io/fit/function_file.hpp"
#include "io/musr/msr_display.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// Collective. Rank 0 decides, since it writes the outputs.
void require_no_clash(Job const& job, std::string const& input, std::vector<std::string> const& data_files,
                      std::filesystem::path const& destination) {
  std::string clash;
  for (auto const& data : data_files)
    if ((!destination.empty() && io::same_file(data, destination)) || (job.output && io::same_file(data, *job.output)))
      clash = fmt::format("{}: an output would replace its data file {}", input, data);
  clash = job.context.ranks.broadcast(clash);
  if (!clash.empty()) throw OutputClash(clash);
}

}  // namespace

std::optional<std::string> function_file_for(musr::Setup const& setup, MsrRequest const& request,
                                             std::filesystem::path const& origin) {
  if (request.functions) return request.functions;
  auto const beside = origin.parent_path() / musr::usual_function_file;
  bool const is_needed =
      std::any_of(setup.theory.begin(), setup.theory.end(), [](auto& line) { return line.is_users(); });
  return is_needed && exists(beside) ? std::optional(beside.string()) : std::nullopt;
}

LoadedMsr load_msr(Job const& job, MsrRequest const& request, std::string const& name, std::string text,
                   std::filesystem::path const& origin, std::filesystem::path const& destination) {
  LoadedMsr loaded{name, {}, {}};
  auto& setup = loaded.file.setup;
  io::about(name, [&] {
    job.context.ranks.together([&] {
      loaded.file = io::parse_msr(std::move(text));
      auto const functions = function_file_for(setup, request, origin);
      if (functions) setup.user_functions = io::read_functions(*functions);
      musr::require_user_functions(setup);
      loaded.spectra =
          io::read_spectra(setup, origin, [&](double points) { fit::require_memory(job.context, points); });
      if (functions) loaded.spectra.files.push_back(*functions);
    });
    if (job.context.ranks.size() > 1) require_same_files(job.context.ranks, loaded.spectra.files);
  });
  require_no_clash(job, name, loaded.spectra.files, destination);
  return loaded;
}

void warn_of_assumptions(Job const& job, LoadedMsr const& loaded) {
  for (auto const& warnings : {loaded.file.warnings, musr::assumption_warnings(loaded.file.setup, loaded.spectra.runs)})
    for (auto const& warning : warnings) job.context.warn(fmt::format("{}: {}", loaded.name, warning));
}

Json msr_fit_answer(musr::Fit const& fit) {
  Json answer = fit_answer(fit.problem, fit.run);
  answer["converged"] = fit.minimised && fit.run.result.converged;
  answer["verified"] = fit.run.rate.verified();
  if (!fit.run.rate.verified()) answer["failure"] = "its statistic failed verification";
  if (!fit.failure.empty()) answer["failure"] = fit.failure;
  answer["differences"] = fit.differences;
  return answer;
}

Fitted with_answer(Job const& job, MsrRequest const& request, LoadedMsr const& loaded, musr::Fit fit) {
  auto const& setup = loaded.file.setup;
  auto const& conditions = loaded.spectra.runs.front().constants;
  auto const condition = [&](char const* name) {
    return conditions.contains(name) ? Json(conditions.at(name)) : Json();
  };
  Json answer{
      {"file", loaded.name}, {"title", setup.title}, {"temperature", condition("T0")}, {"field", condition("B")}};
  if (conditions.contains("En")) answer["energy"] = condition("En");
  answer.update(msr_fit_answer(fit));
  auto without_effect = loaded.file.without_effect;
  FourierSpectra fourier;
  // Nearly every file has the block, so it costs time only where the spectrum is kept.
  if (request.fourier.are_given() || (setup.fourier && job.output)) {
    fourier = FourierSpectra::of_fit(job.context, setup, fit, request.fourier.applied_to(setup.fourier));
    for (auto const& warning : loaded.file.fourier_warnings)
      job.context.warn(fmt::format("{}: {}", loaded.name, warning));
    if (request.fourier.are_given() && std::any_of(setup.runs.begin(), setup.runs.end(), io::is_timed_in_seconds))
      job.context.warn(loaded.name +
                       ": beta-NMR's times are seconds, so MHz stands for Hz, and no unit of field applies");
    if (fourier.of_sets.empty() && request.fourier.are_given())
      job.context.warn(loaded.name + ": x-y data have no Fourier spectrum");
  }
  if (!fourier.of_sets.empty()) {
    answer["fourier"] = fourier.answer();
    without_effect.erase("FOURIER");
  }
  if (!without_effect.empty()) answer["without_effect"] = fmt::format("{}", fmt::join(without_effect, " "));
  auto text = io::updated_msr(loaded.file, fit);
  return {std::move(fit), std::move(text), std::move(answer), std::move(fourier)};
}

void add_remarks(Job const& job, Fitted const& fitted, Outcome& outcome) {
  auto const& fit = fitted.fit;
  auto const input = fitted.answer["file"].get<std::string>();
  outcome.rates.push_back(fit.run.rate);
  if (fit.stop_signal != 0)
    outcome.problems.push_back(
        stopped_by(fit.stop_signal, fit.minimised ? "The minimum and the finished MINOS errors are kept; the other "
                                                    "parameters have only their parabolic errors."
                                                  : "The values of the last minimum are kept, without errors."));
  auto const doubts = fit.minimised ? minimum_warnings(fit.problem, fit.run) : std::vector<std::string>();
  for (auto const& warnings : {fit.warnings, limit_warnings(fitted.answer), doubts})
    for (auto const& warning : warnings) job.context.warn(fmt::format("{}: {}", input, warning));
  for (auto const& difference : fit.differences) job.context.warn("differs from musrfit in " + difference);
  if (!fit.failure.empty() && fit.stop_signal == 0)
    outcome.problems.push_back({untrusted, fmt::format("{}: {}", input, fit.failure)});
}

void write_msr(Job const& job, Fitted& fitted, std::filesystem::path const& destination, Outcome& outcome) {
  if (destination.empty() || !job.writes_files) return;
  if (!fitted.fit.failure.empty() || !fitted.fit.run.rate.verified()) {
    job.context.warn(fmt::format("{} is not written, since the fit cannot be trusted", destination.string()));
    return;
  }
  try {
    io::write_text_file(destination, fitted.text);
  } catch (ResourceError const& error) {
    outcome.problems.push_back({impossible, error.what()});
    fitted.answer["failure"] = error.what();
  }
}

void save_fitted(io::hdf5::Node const& group, Fitted& fitted) {
  io::FitFile borrowed{std::move(fitted.fit.problem)};
  io::write_fit(group, borrowed, fitted.fit.run);
  fitted.fit.problem = std::move(borrowed.problem);
  group["fit"].set_text("file", fitted.answer["file"]);
  group["fit"].set_text("msr", fitted.text);
  fitted.fourier.save(group);
}

void hand_over_fitted(Products& products, std::string const& prefix, Fitted& fitted) {
  if (fitted.fit.problem.sets.empty()) return;  // an output that could not be written has taken them along
  hand_over_fit(products, prefix, fitted.fit.problem, fitted.fit.run);
  products.details[prefix + "msr"] = fitted.text;
  products.details[prefix + "text"] = fit_presenter().text(fitted.answer);
  for (auto const& entry : fitted.fourier.of_sets)
    for (auto& [name, values] : fitted.fourier.columns(entry.first))
      products.add(fmt::format("{}sets/{}/fourier/{}", prefix, entry.first, name),
                   runtime::SharedArray(std::move(values)));
}

}  // namespace granary::app
