#include "apps/kernels/amplitude/answer.hpp"

#include <fmt/format.h>

#include "apps/kernels/minimize/parameters.hpp"
#include "apps/text/table.hpp"
#include "io/amplitude/result_files.hpp"

namespace granary::app {
namespace {

using amplitude::Estimate;

Json estimate_json(Estimate const& estimate) {
  return {
      {"value", estimate.value}, {"error", estimate.error}, {"error_at_fixed_shapes", estimate.error_at_fixed_shapes}};
}

void add_parameters(Json& answer, amplitude::Model const& model, minimize::Result const& result) {
  auto const listed = amplitude::listed_parameters(model);
  for (auto const& [name, i] : listed) answer["parameters"][name] = parameter_json(model.parameters[i], result, i);
  add_covariance(answer, std::ssize(listed), io::amptools::listed_covariance(model, result));
}

void add_ranking(Json& answer, amplitude::Settings const& settings, amplitude::Run const& run) {
  Index failed = std::ssize(run.attempts);
  Json minima = Json::array();
  for (auto const& [value, starts] : rank_minima(run.attempts)) {
    minima.push_back({{"neg2lnL", value}, {"found", starts.size()}, {"starts", starts}});
    failed -= std::ssize(starts);
  }
  answer.update(Json{{"seed", settings.seed},
                     {"starts", settings.starts},
                     {"finished_starts", run.attempts.size()},
                     {"failed_starts", failed},
                     {"best_start", run.best_start},
                     {"minima", minima}});
}

}  // namespace

Json amplitude_answer(amplitude::Model const& model, amplitude::Settings const& settings, amplitude::Run const& run) {
  Json answer{{"neg2lnL_start", run.neg2lnL_start}};
  if (!settings.fits) {
    answer["neg2lnL"] = run.neg2lnL_start;
    return answer;
  }
  answer.update(Json{{"neg2lnL", run.best.result.minimum},
                     {"converged", run.best.result.converged},
                     {"likelihood_calls", run.calls},
                     {"load_seconds", run.load_seconds},
                     {"seconds", run.seconds}});
  if (settings.starts > 0) add_ranking(answer, settings, run);
  add_parameters(answer, model, run.best.result);
  for (auto const& yield : run.yields) {
    answer["intensities"][yield.name] = estimate_json(yield.corrected);
    answer["detected_intensities"][yield.name] = estimate_json(yield.detected);
    if (&yield != &run.yields.front()) answer["fit_fractions"][yield.name] = estimate_json(yield.fraction);
  }
  return answer;
}

std::string ranking_text(std::span<amplitude::Attempt const> attempts) {
  std::vector<Row> rows{{"minimum", "times_found", "start", "neg2lnL", "above_best", "failure"}};
  auto const minima = rank_minima(attempts);
  for (std::size_t k = 0; k < minima.size(); ++k)
    for (Index const start : minima[k].starts)
      rows.push_back({std::to_string(k + 1), std::to_string(minima[k].starts.size()), std::to_string(start),
                      fmt::format("{:.6f}", attempts[start].neg2lnL),
                      fmt::format("{:.6f}", attempts[start].neg2lnL - minima.front().neg2lnL), "-"});
  for (std::size_t start = 0; start < attempts.size(); ++start)
    if (auto const& [value, failure] = attempts[start]; !failure.empty())
      rows.push_back({"-", "-", std::to_string(start), fmt::format("{:.6f}", value), "-", failure});
  return table_text(rows, "rrrrrl");
}

}  // namespace granary::app
