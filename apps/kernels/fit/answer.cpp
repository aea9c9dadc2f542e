#include "apps/kernels/fit/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/kernels/minimize/parameters.hpp"

namespace granary::app {

Json fit_answer(fit::Problem const& problem, fit::Run const& run) {
  Json parameters = Json::object();
  for (std::size_t i = 0; i < problem.parameters.size(); ++i)
    parameters[problem.parameters[i].name] = parameter_json(problem.parameters[i], run.result, i);
  for (std::size_t i = 0; i < run.minos.size(); ++i)
    parameters[problem.parameters[i].name].update(
        {{"minos_lower", run.minos[i].lower}, {"minos_upper", run.minos[i].upper}});
  for (auto const& [name, mean, sigma] : problem.constraints)
    parameters[name].update({{"constraint_mean", mean}, {"constraint_sigma", sigma}});
  auto const poisson = std::count_if(problem.sets.begin(), problem.sets.end(), [&](auto const& set) {
    return (set.model ? set.model->statistic : problem.statistic) == fit::Statistic::poisson;
  });
  Json answer{{"statistic", run.result.minimum},
              {"ndf", run.ndf},
              {"reduced_statistic", run.result.minimum / static_cast<double>(run.ndf)},
              {"statistic_type", poisson == 0                          ? "chi2"
                                 : poisson == std::ssize(problem.sets) ? "poisson"
                                                                       : "mixed"},
              {"converged", run.result.converged},
              {"passes", run.result.evaluations},
              {"seconds", run.seconds},
              {"parameters", parameters}};
  if (problem.errors() == fit::Errors::scaled_curvature)
    answer["errors_from"] = "the scatter about the curve, since the data have no errors";
  add_covariance(answer, std::ssize(problem.parameters), run.result.covariance);
  return answer;
}

void add_choices(Json& answer, io::FitFile const& file) {
  if (!file.choice.ranges.empty()) answer["range"] = fmt::format("{}", fmt::join(file.choice.ranges, ","));
  if (file.choice.skips_missing) answer["missing_points"] = file.missing_points;
  if (file.choice.integrates) answer["integrated_over_bins"] = true;
  if (file.is_binned(0) && file.binnings[0].axes() == 2)
    answer["x_axis"] = file.binnings[0].x_is_first_axis ? "the first of the counts" : "the last of the counts";
}

std::string shortcoming(Json const& file) {
  if (!file.is_object()) return "its answer is damaged";
  if (file.contains("failure")) return value_text(file["failure"]);
  if (file.value("verified", Json()) == false) return "its statistic failed verification";
  return file.value("converged", Json()) == true ? "" : "its commands do not end in a minimisation";
}

ScanCounts::ScanCounts(Json const& files) {
  for (auto const& file : files) {
    if (shortcoming(file).empty()) {
      ++converged;
    } else if (!file.contains("statistic")) {
      ++unfitted;
    } else if (file.contains("failure") || file.value("verified", Json()) == false) {
      ++failed;
    } else {
      ++unminimised;
    }
  }
}

Json scan_answer(Json const& files) {
  ScanCounts const counts(files);
  return {{"files", files},
          {"files_given", files.size()},
          {"files_converged", counts.converged},
          {"files_failed", counts.failed + counts.unfitted}};
}

Json without_run_numbers(Json files) {
  for (auto& file : files) {
    if (!file.contains("own_names") || !file["own_names"].is_object() || !file.contains("parameters")) continue;
    Json plain = Json::object();
    for (auto const& [name, parameter] : file["parameters"].items()) {
      auto const stem = text_in(file["own_names"], name.c_str());
      plain[stem.empty() || file["parameters"].contains(stem) || plain.contains(stem) ? name : stem] = parameter;
    }
    file["parameters"] = std::move(plain);
    file.erase("own_names");
  }
  return files;
}

}  // namespace granary::app
