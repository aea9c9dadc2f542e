#include "apps/kernels/amplitude/presenter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/amplitude/charts.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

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

Table scan_table(Json const& scan) {
  Table table{"Scan", {text_in(scan, "parameter"), "neg2lnL", ""}, "rrl"};
  for (auto const& point : scan.value("points", Json::array()))
    table.rows.push_back({fmt::format("{:.8g}", number_in(point, "value")),
                          fmt::format("{:.4f}", number_in(point, "neg2lnL")),
                          point.value("converged", false) ? "" : "failed"});
  return table;
}

/// Without rows if there was no bootstrap.
Table bootstrap_table(Json const& answer) {
  Table table{"Bootstrap", {"", "", "value", "error", "mean of the replicas", "their spread"}, "llrrrr"};
  for (auto const& [key, kind] :
       {std::pair{"parameters", "parameter"}, {"fit_fractions", "fraction"}, {"wave_fractions", "wave's fraction"}}) {
    Json const estimates = answer.value(key, Json::object());
    for (auto const& [name, estimate] : estimates.items()) {
      double const spread = number_in(estimate, "bootstrap_error");
      if (!(spread > 0)) continue;
      Row& row = table.rows.emplace_back(Row{kind, name});
      for (char const* figure : {"value", "error", "bootstrap_mean", "bootstrap_error"})
        row.push_back(value_to_its_error(number_in(estimate, figure), spread));
    }
  }
  return table;
}

Finding finding_of_bins(BinTable const& table) {
  auto const failed = std::count_if(table.bins.begin(), table.bins.end(), [](auto const& bin) { return bin.failed; });
  return {fmt::format("Of {} amplitude models, {} failed.", table.bins.size(),
                      failed > 0 ? std::to_string(failed) : "none"),
          failed > 0};
}

class AmplitudePresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override {
    return answer.contains("neg2lnL") || answer.contains("cfgs");
  }

  [[nodiscard]] std::string text(Json const& answer) const override {
    if (answer.contains("cfgs")) return table_text(BinTable(answer).table());
    std::string text = Presenter::text(answer) + parameters_text(answer);
    if (answer.contains("intensities")) text += '\n' + intensities_text(answer);
    if (answer.contains("minima") && !answer["minima"].empty()) text += '\n' + minima_text(answer["minima"]);
    if (answer.contains("scan")) text += table_text(scan_table(answer["scan"]));
    return text + table_text(bootstrap_table(answer));
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    if (answer.contains("cfgs")) return finding_of_bins(BinTable(answer));
    bool const failed = answer.value("converged", Json()) == false;
    char const* ending = failed ? "The amplitude fit did not converge" : "The amplitude fit converged";
    if (!answer.contains("converged")) ending = "The amplitudes were evaluated";
    auto sentence = fmt::format("{}, at -2 ln L = {:.10g}.", ending, number_in(answer, "neg2lnL"));
    if (answer.contains("finished_starts"))
      sentence += fmt::format(" Of {:.0f} random starts, {:.0f} converged.", number_in(answer, "starts"),
                              number_in(answer, "finished_starts") - number_in(answer, "failed_starts"));
    return {sentence, failed};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    if (answer.contains("cfgs")) {
      BinTable const bins(answer);
      report::add_waves_by_bin(page, bins);
      return page.add(bins.table(), true);
    }
    if (file.has("projections")) report::add_projections(page, file["projections"]);
    if (answer.contains("intensities")) report::add_intensities(page, answer);
    if (answer.contains("minima") && !answer["minima"].empty()) report::add_minima(page, answer["minima"]);
    if (answer.contains("scan")) report::add_scan_profile(page, answer["scan"]);
    if (answer.contains("fit_fractions")) page.add(estimates_table("Fit fractions", answer["fit_fractions"]));
    if (answer.contains("parameters")) page.add(estimates_table("Parameters", answer["parameters"]));
    if (Table const spreads = bootstrap_table(answer); !spreads.rows.empty()) page.add(spreads);
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& amplitude_presenter() {
  static AmplitudePresenter const presenter;
  return presenter;
}

}  // namespace granary::app
