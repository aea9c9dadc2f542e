#include "apps/kernels/amplitude/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

void add_minos(Json& answer, amplitude::Model const& model, std::span<minimize::Interval const> ends) {
  for (auto const& [name, i] : amplitude::listed_parameters(model))
    if (i < std::ssize(ends))
      answer["parameters"][name].update({{"minos_lower", ends[i].lower}, {"minos_upper", ends[i].upper}});
}

void add_scan(Json& answer, amplitude::Model const& model, amplitude::Scan const& scan, amplitude::Run const& run) {
  Json points = Json::array();
  for (std::size_t k = 0; k < run.attempts.size(); ++k)
    points.push_back({{"value", scan.values[k]},
                      {"neg2lnL", run.attempts[k].neg2lnL},
                      {"converged", run.attempts[k].failure.empty()}});
  answer["scan"] = {
      {"parameter", model.parameters[scan.parameter].name}, {"best_point", run.best_start}, {"points", points}};
}

/// The mean and the standard deviation, over the replicas that converged.
void add_spreads(Json& answer, amplitude::Model const& model, amplitude::Settings const& settings,
                 amplitude::Run const& run) {
  using amplitude::Replica;
  std::vector<Replica const*> sound;
  for (auto const& replica : run.replicas)
    if (replica.failure.empty()) sound.push_back(&replica);
  answer.update(Json{{"seed", settings.seed},
                     {"replicas", settings.replicas},
                     {"finished_replicas", run.replicas.size()},
                     {"failed_replicas", run.replicas.size() - sound.size()}});
  if (sound.size() < 2) return;
  auto const add = [&](Json& estimate, std::function<double(Replica const&)> const& value_in) {
    auto const count = static_cast<double>(sound.size());
    double const first = value_in(*sound.front());  // so that a constant has no spread at all
    double shift = 0;
    double squares = 0;
    for (Replica const* replica : sound) shift += (value_in(*replica) - first) / count;
    for (Replica const* replica : sound) squares += std::pow(value_in(*replica) - first - shift, 2);
    estimate.update({{"bootstrap_mean", first + shift}, {"bootstrap_error", std::sqrt(squares / (count - 1))}});
  };
  for (auto const& listed : amplitude::listed_parameters(model))
    add(answer["parameters"][listed.name], [&](Replica const& r) { return r.values[listed.parameter]; });
  for (std::size_t k = 0; k < run.yields.size(); ++k) {
    auto const& name = run.yields[k].name;
    add(answer["intensities"][name], [&](Replica const& r) { return r.yields[k].corrected.value; });
    add(answer["detected_intensities"][name], [&](Replica const& r) { return r.yields[k].detected.value; });
    if (k > 0) add(answer["fit_fractions"][name], [&](Replica const& r) { return r.yields[k].fraction.value; });
  }
  for (std::size_t k = 0; k < run.waves.size(); ++k) {
    add(answer["wave_intensities"][run.waves[k].name], [&](Replica const& r) { return r.waves[k].corrected.value; });
    add(answer["wave_fractions"][run.waves[k].name], [&](Replica const& r) { return r.waves[k].fraction.value; });
  }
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
  for (auto const& wave : run.waves) {
    answer["wave_intensities"][wave.name] = estimate_json(wave.corrected);
    answer["wave_fractions"][wave.name] = estimate_json(wave.fraction);
  }
  add_minos(answer, model, run.minos);
  if (settings.scan) add_scan(answer, model, *settings.scan, run);
  if (settings.replicas > 0) add_spreads(answer, model, settings, run);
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
