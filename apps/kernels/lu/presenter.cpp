#include "apps/kernels/lu/presenter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

/// The first unknowns, with no more digits than are certain. None for a made-up b, whose unknowns are all 1.
std::vector<Row> unknown_rows(Json const& answer) {
  std::vector<Row> rows;
  if (answer.value("b_is_made_up", Json()) == true) return rows;
  double const certain = number_in(answer, "certain_digits");
  int const digits = certain >= 2 ? static_cast<int>(std::min(certain, 12.0)) : 2;
  for (auto const& values : answer.value("x_preview", Json::array())) {
    Row row{fmt::format("x[{}]", rows.size() + 1)};
    for (auto const& value : values)
      row.push_back(value.is_number() ? fmt::format("{:.{}g}", value.get<double>(), digits) : "-");
    row.resize(5);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string unknowns_text(Json const& answer) {
  auto const rows = unknown_rows(answer);
  if (rows.empty()) return "";
  double const order = number_in(answer, "order");
  double const count = number_in(answer, "right_hand_sides");
  bool const whole = order <= static_cast<double>(rows.size()) && count <= 4;
  return '\n' + table_text(rows, "lrrrr") +
         (whole ? "" : fmt::format("...  of {:.0f} x {:.0f}, which -o stores as /x\n", order, count));
}

/// What says how good the answer is comes first. Estimates have the few digits that they deserve.
std::vector<Row> figure_rows(Json const& answer) {
  std::vector<Row> rows;
  if (answer.contains("certain_digits")) rows.push_back({"certain_digits", value_text(answer["certain_digits"])});
  if (answer.contains("condition_estimate")) {
    double const condition = number_in(answer, "condition_estimate");
    rows.push_back({"condition_estimate", std::isfinite(condition) ? fmt::format("{:.3g}", condition) : "-"});
  }
  for (auto const* key : {"sign", "log10_abs_det", "scaled_residual", "singular", "refined", "refinement_iterations",
                          "determinant_precision"})
    if (answer.contains(key)) rows.push_back({key, value_text(answer[key])});
  return rows;
}

class LuPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("scaled_residual"); }

  [[nodiscard]] std::string text(Json const& answer) const override {
    return unknowns_text(answer) + values_text(figure_rows(answer));
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    if (answer.value("singular", Json()) == true)
      return {"The matrix is singular, so there is no solution to trust.", true};
    if (!answer.contains("certain_digits"))
      return {fmt::format("The system was solved, with a scaled residual of {:.3g}.",
                          number_in(answer, "scaled_residual"))};
    if (!answer.contains("x_preview")) return {"No solution was found.", true};
    return {fmt::format("The system was solved to {:.0f} certain digit(s); the condition number is about {:.3g}.",
                        number_in(answer, "certain_digits"), number_in(answer, "condition_estimate"))};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    if (auto rows = unknown_rows(answer); !rows.empty())
      page.add(Table{"The first unknowns", Row(5), "lrrrr", std::move(rows)});
    Presenter::draw(page, file, answer);
  }
};

}  // namespace

Presenter const& lu_presenter() {
  static LuPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
