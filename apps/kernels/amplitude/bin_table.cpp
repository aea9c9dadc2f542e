#include "apps/kernels/amplitude/bin_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace granary::app {

std::string events_text(double events, double error) {
  return value_to_its_error(events, error > 0 ? error : 1);
}

BinTable::BinTable(Json const& answer) : waves{"total"} {
  auto const member = [](Json const& object, std::string const& key) {
    return object.contains(key) ? object[key] : Json::object();
  };
  for (auto const& cfg : answer["cfgs"]) {
    has_bootstrap = has_bootstrap || cfg.contains("replicas");
    Json const own = member(cfg, "wave_intensities");
    for (auto const& entry : own.items())
      if (std::find(waves.begin() + 1, waves.end(), entry.key()) == waves.end()) waves.push_back(entry.key());
  }
  for (auto const& cfg : answer["cfgs"]) {
    Bin bin{text_in(cfg, "cfg"),       number_in(cfg, "mass_low"),        number_in(cfg, "mass_high"),
            number_in(cfg, "neg2lnL"), member(cfg, "converged") == false, {}};
    Json const totals = member(cfg, "intensities");
    Json const own = member(cfg, "wave_intensities");
    for (std::size_t k = 0; k < waves.size(); ++k) {
      Json const estimate = bin.failed ? Json::object() : member(k == 0 ? totals : own, waves[k]);
      // Replicas all have the same number of events, so their spread says nothing of the total's error.
      bin.intensities.push_back(
          {number_in(estimate, "value"), number_in(estimate, has_bootstrap && k > 0 ? "bootstrap_error" : "error")});
    }
    bins.push_back(std::move(bin));
  }
}

bool BinTable::is_binned_in_mass() const {
  std::vector<std::pair<double, double>> ranges;
  for (auto const& bin : bins)
    if (std::isfinite(bin.mass_low + bin.mass_high)) ranges.emplace_back(bin.mass_low, bin.mass_high);
  std::sort(ranges.begin(), ranges.end());
  // Neighbours may overlap, as sliding bins do, but their centres must be a quarter of a width apart.
  auto const coincide = [](auto const& a, auto const& b) {
    return b.first + b.second - a.first - a.second <= (a.second - a.first) / 2 + 1e-6;
  };
  return ranges.size() > 1 && std::adjacent_find(ranges.begin(), ranges.end(), coincide) == ranges.end();
}

Table BinTable::table() const {
  Table made{"Intensities, corrected for the acceptance", {"cfg", "mass from", "to", "neg2lnL", ""}, "lrrrl"};
  for (auto const& wave : waves) {
    made.header.insert(made.header.end(), {wave, "error"});
    made.alignment += "rr";
  }
  auto const fixed = [](double value) { return std::isfinite(value) ? fmt::format("{:.3f}", value) : "-"; };
  for (auto const& bin : bins) {
    Row& row = made.rows.emplace_back(
        Row{bin.cfg, fixed(bin.mass_low), fixed(bin.mass_high), fixed(bin.neg2lnL), bin.failed ? "failed" : ""});
    for (auto const& [value, error] : bin.intensities)
      for (double const number : {value, error})
        row.push_back(std::isfinite(number) ? events_text(number, error) : "-");
  }
  return made;
}

std::string bins_csv(Json const& answer) {
  std::vector<Cells> rows;
  for (auto const& cfg : answer["cfgs"]) rows.push_back(answer_cells(cfg));
  return csv_with_all_columns(rows);
}

}  // namespace granary::app
