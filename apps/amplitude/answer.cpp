#include "apps/amplitude/answer.hpp"

#include <fmt/format.h>

#include "apps/fit_answer.hpp"
#include "apps/table.hpp"
#include "io/detail/amplitude/result_files.hpp"

namespace granary::app {
namespace {

using amplitude::detail::Estimate;

Json estimate_json(Estimate const& estimate) {
  return {
      {"value", estimate.value}, {"error", estimate.error}, {"error_at_fixed_shapes", estimate.error_at_fixed_shapes}};
}

void add_parameters(Json& answer, amplitude::Model const& model, minimize::Result const& result) {
  auto const listed = amplitude::listed_parameters(model);
  for (auto const& [name, i] : listed)
    answer["parameters"][name] = parameter_json(model.parameters[i], result.values[i], result.errors[i]);
  add_covariance(answer, std::ssize(listed), io::amptools::listed_covariance(model, result));
}

void add_ranking(Json& answer, amplitude::Settings const& settings, amplitude::Run const& run) {
  Index failed = settings.starts;
  Json minima = Json::array();
  for (auto const& [value, starts] : rank_minima(run.attempts)) {
    minima.push_back({{"neg2lnL", value}, {"found", starts.size()}, {"starts", starts}});
    failed -= std::ssize(starts);
  }
  answer.update(Json{{"seed", settings.seed},
                     {"starts", settings.starts},
                     {"failed_starts", failed},
                     {"best_start", run.best_start},
                     {"minima", minima}});
}

std::string number_text(Json const& value, int digits) {
  return value.is_number() && std::isfinite(value.get<double>()) ? fmt::format("{:.{}g}", value.get<double>(), digits)
                                                                 : "-";
}

// These two index copies, in which a key that a stored answer lacks reads as null.
std::string intensities_text(Json answer) {
  std::vector<Row> rows{{"intensity", "detected", "error", "corrected", "error", "fraction", "error"}};
  Json const names = answer["intensities"];
  for (auto const& entry : names.items()) {
    Row& row = rows.emplace_back(Row{entry.key()});
    for (char const* kind : {"detected_intensities", "intensities", "fit_fractions"}) {
      if (!answer[kind].contains(entry.key())) continue;
      auto& estimate = answer[kind][entry.key()];
      row.insert(row.end(), {number_text(estimate["value"], 7), number_text(estimate["error"], 4)});
    }
    row.resize(rows.front().size());
  }
  return table_text(rows, "lrrrrrr");
}

std::string minima_text(Json minima) {
  std::vector<Row> rows{{"minimum", "neg2lnL", "above the best", "times found", "first by start"}};
  for (auto& minimum : minima) {
    auto const value = minimum["neg2lnL"].get<double>();
    rows.push_back({std::to_string(rows.size()), fmt::format("{:.4f}", value),
                    fmt::format("{:.4f}", value - minima[0]["neg2lnL"].get<double>()), minimum["found"].dump(),
                    minimum["starts"][0].dump()});
  }
  return table_text(rows, "rrrrr");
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

std::string amplitude_text(Json const& answer) {
  std::string text;
  if (answer.contains("intensities")) text += '\n' + intensities_text(answer);
  if (answer.contains("minima") && !answer["minima"].empty()) text += '\n' + minima_text(answer["minima"]);
  return text;
}

std::string ranking_text(std::span<amplitude::detail::Attempt const> attempts) {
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
