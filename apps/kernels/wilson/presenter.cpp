#include "apps/kernels/wilson/presenter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/kernels/wilson/charts.hpp"
#include "apps/text/answer_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// A stored answer may have been edited.
std::string cell(Json const& object, char const* key, char const* format, std::optional<std::size_t> k = std::nullopt) {
  Json value = object.value(key, Json());
  if (k) value = value.is_array() && *k < value.size() ? Json(value[*k]) : Json();
  if (value.is_string()) return io::excerpt(value.get<std::string>());
  return value.is_number() ? fmt::format(fmt::runtime(format), value.get<double>()) : "-";
}

/// The solves and the correlator of each propagator.
std::string propagators_text(Json const& propagators) {
  std::string text;
  for (auto const& one : propagators) {
    if (!one.is_object()) continue;
    text += fmt::format("\n{}: mass {}, {} in {} to {}, {} at a time, {} s\n", cell(one, "name", "{}"),
                        cell(one, "mass", "{:.10g}"), cell(one, "solver", "{}"), cell(one, "precision", "{}"),
                        cell(one, "tolerance", "{:g}"), cell(one, "sides", "{:g}"), cell(one, "seconds", "{:.3g}"));
    std::vector<Row> solves{{"spin", "colour", "iterations", "residual"}};
    for (std::size_t k = 0; k < one.value("iterations", Json()).size(); ++k)
      solves.push_back({std::to_string(k / 3), std::to_string(k % 3), cell(one, "iterations", "{:.0f}", k),
                        cell(one, "residuals", "{:.2e}", k)});
    std::vector<Row> slices{{"t", "pion_correlator"}};
    for (std::size_t t = 0; t < one.value("pion_correlator", Json()).size(); ++t)
      slices.push_back({std::to_string(t), cell(one, "pion_correlator", "{:.10e}", t)});
    text += table_text(solves, "rrrr") + '\n' + table_text(slices, "rr");
  }
  return text;
}

class WilsonPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("plaquette"); }

  [[nodiscard]] std::string text(Json const& answer) const override {
    return Presenter::text(answer) + propagators_text(answer.value("propagators", Json::array()));
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    bool const failed = answer.value("converged", Json()) == false;
    return {fmt::format("The gauge field's plaquette is {:.8g}.{}", number_in(answer, "plaquette"),
                        failed ? " A solve did not converge." : ""),
            failed};
  }

  void draw(report::Page& page, io::hdf5::Node const& /*file*/, Json const& answer) const override {
    if (answer.contains("pion_correlator")) report::add_correlators(page, answer);
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& wilson_presenter() {
  static WilsonPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
