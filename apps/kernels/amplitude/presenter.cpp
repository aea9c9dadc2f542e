#include "apps/kernels/amplitude/presenter.hpp"

#include <fmt/format.h>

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

class AmplitudePresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("neg2lnL"); }

  [[nodiscard]] std::string text(Json const& answer) const override {
    std::string text = Presenter::text(answer) + parameters_text(answer);
    if (answer.contains("intensities")) text += '\n' + intensities_text(answer);
    if (answer.contains("minima") && !answer["minima"].empty()) text += '\n' + minima_text(answer["minima"]);
    return text;
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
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
    if (file.has("projections")) report::add_projections(page, file["projections"]);
    if (answer.contains("fit_fractions")) page.add(estimates_table("Fit fractions", answer["fit_fractions"]));
    if (answer.contains("parameters")) page.add(estimates_table("Parameters", answer["parameters"]));
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& amplitude_presenter() {
  static AmplitudePresenter const presenter;
  return presenter;
}

}  // namespace granary::app
