#include "apps/study/compare_data.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/study/gate_text.hpp"
#include "apps/study/prices.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

Json break_even_json(BreakEven const& found, std::size_t file) {
  using Kind = BreakEven::Kind;
  if (found.kind == Kind::no_common_size) return nullptr;
  return {{"size", found.count},
          {"between", found.kind == Kind::crossing ? Json::array({found.below, found.above}) : Json()},
          {"range", Json::array({found.smallest, found.largest})},
          {"winner", found.kind == Kind::level ? Json() : Json(found.other_wins ? file : 0)},
          {"speedup", found.speedup}};
}

Json plateau_json(Study const& study, SweptRate const& rate, std::size_t file) {
  auto const& row = rate.plateaus;
  if (!row.figures[file]) return nullptr;
  Json plateau{{"size", row.figures[file]->typical.size},
               {"value", row.figures[file]->value},
               {"still_rises", rate.files[file].still_rises},
               {"still_falls", rate.files[file].still_falls},
               {"speedup", row.speedup(file)},
               {"speedup_with_pinned_transfers", row.speedup(file, Copies::pinned)},
               {"speedup_with_transfers", row.speedup(file, Copies::pageable)},
               {"pinned_is_estimated", row.figures[file]->pinned.is_estimated}};
  if (study.has_energy()) plateau["per_joule_ratio"] = row.per_joule_ratio(file);
  if (!study.prices.empty()) plateau["cost_of_work"] = cost_of_work(study, row, file);
  return plateau;
}

Json sweep_json(Study const& study, SweptRate const& rate) {
  Json break_even = Json::array();
  Json roofline = Json::array();
  Json plateau = Json::array();
  for (std::size_t file = 0; file < rate.files.size(); ++file) {
    auto const& own = rate.files[file];
    plateau.push_back(plateau_json(study, rate, file));
    break_even.push_back(file == 0 ? Json()
                                   : Json{{"kernel", break_even_json(own.kernel_alone, file)},
                                          {"with_transfers", break_even_json(own.with_pageable, file)},
                                          {"with_pinned_transfers", break_even_json(own.with_pinned, file)}});
    auto const& point = own.roofline;
    roofline.push_back(!point ? Json()
                              : Json{{"share", point->share},
                                     {"size", point->size},
                                     {"intensity", point->intensity},
                                     {"gflops", point->gflops},
                                     {"bound", point->memory_bound ? "memory" : "arithmetic"}});
  }
  return {{"name", rate.name},        {"job", rate.job},      {"counted", rate.counted},
          {"break_even", break_even}, {"roofline", roofline}, {"portability", rate.portability()},
          {"plateau", plateau}};
}

Json figure_json(Study const& study, Comparison const& row, std::size_t file, bool with_energy) {
  if (!row.figures[file]) return nullptr;
  auto const& f = *row.figures[file];
  Json figure{{"value", f.value},
              {"spread", f.spread},
              {"size", f.typical.size},
              {"precision", f.typical.precision},
              {"speedup", row.speedup(file)},
              {"of", scope_text(f)},
              {"lowest", nullptr},
              {"node_total", f.totals.median()},
              {"node_totals", f.totals.json()}};
  if (f.of_single_ranks())
    figure["lowest"] = {{"value", f.lowest().value},
                        {"rank", f.lowest().rank},
                        {"host", rank_fact(study.files[file].provenance, f.lowest().rank, "host")}};
  if (with_energy)
    figure.update(
        {{"watts", f.watts}, {"work_per_joule", f.per_joule}, {"per_joule_ratio", row.per_joule_ratio(file)}});
  if (!study.prices.empty())
    figure.update({{"cost_of_work", cost_of_work(study, row, file)}, {"cost_of_job", cost_of_job(study, row, file)}});
  return figure;
}

bool is_plateau(Study const& study, Figure const& figure, std::size_t file) {
  return std::any_of(study.sweeps.begin(), study.sweeps.end(), [&](SweptRate const& rate) {
    auto const& plateau = rate.files[file].plateau;
    return plateau && rate.name == figure.typical.name && plateau->typical.size == figure.typical.size;
  });
}

}  // namespace

std::string study_csv(Study const& study) {
  bool const with_energy = study.has_energy();
  Row header{"name", "file",   "size",        "precision",   "value",
             "unit", "spread", "speedup",     "job_seconds", "end_to_end_seconds",
             "of",   "lowest", "lowest_rank", "node_total"};
  if (with_energy) header.insert(header.end(), {"watts", "work_per_joule", "per_joule_unit", "per_joule_ratio"});
  if (!study.sweeps.empty()) header.insert(header.end(), {"pinned_end_to_end_seconds", "on_plateau"});
  if (!study.prices.empty()) header.insert(header.end(), {"cost_of_work", "cost_of_job"});
  std::string text = csv_line(header);
  for (auto const& row : study.rows)
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const& f = row.figures[file];
      if (!f) continue;
      auto const& m = f->typical;
      Row cells{row.name,
                study.paths[file],
                m.size,
                m.precision,
                exact_text(f->value),
                row.unit,
                exact_text(f->spread),
                exact_text(row.speedup(file)),
                f->swept() ? exact_text(m.cost.job_seconds) : "",
                f->swept() ? exact_text(m.cost.end_to_end_seconds()) : "",
                scope_text(*f),
                f->of_single_ranks() ? exact_text(f->lowest().value) : "",
                f->of_single_ranks() ? std::to_string(f->lowest().rank) : "",
                exact_text(f->totals.median())};
      if (with_energy)
        cells.insert(cells.end(),
                     {exact_text(f->watts), exact_text(f->per_joule),
                      std::isnan(f->per_joule) ? "" : per_joule_unit(row.unit), exact_text(row.per_joule_ratio(file))});
      if (!study.sweeps.empty())
        cells.insert(cells.end(), {f->swept() ? exact_text(f->job_seconds(Copies::pinned)) : "",
                                   is_plateau(study, *f, file) ? "true" : "false"});
      if (!study.prices.empty())
        cells.insert(cells.end(),
                     {exact_text(cost_of_work(study, row, file)), exact_text(cost_of_job(study, row, file))});
      text += csv_line(cells);
    }
  return text;
}

std::string study_json(Study const& study, std::optional<Gate> const& gate) {
  bool const with_energy = study.has_energy();
  Json rates = Json::array();
  Json sweeps = Json::array();
  Json differences = Json::object();
  for (auto const& row : study.rows) {
    Json& rate = rates.emplace_back(Json{{"name", row.name}, {"unit", row.unit}});
    if (with_energy) rate["per_joule_unit"] = per_joule_unit(row.unit);
    for (std::size_t file = 0; file < study.files.size(); ++file)
      rate["figures"].push_back(figure_json(study, row, file, with_energy));
  }
  for (auto const& rate : study.sweeps) sweeps.push_back(sweep_json(study, rate));
  for (auto const& [name, values] : study.differences()) differences[name] = values;
  Json const all{{"files", study.paths},
                 {"rates", std::move(rates)},
                 {"sweeps", sweeps},
                 {"differences", differences},
                 {"gate", gate ? gate_json(*gate) : Json()},
                 {"machines", study.names}};
  return json_text(all, 2) + '\n';
}

}  // namespace granary::app
