#include "apps/kernels/pingpong/presenter.hpp"

#include <nlohmann/json.hpp>

#include "apps/kernels/pingpong/charts.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

/// A column for each kind of transfer.
std::string latencies_text(Json const& kinds) {
  std::vector<Row> rows{{"microseconds for bytes"}};
  for (auto const& [kind, times] : kinds.items()) {
    rows.front().push_back(kind);
    std::size_t row = 1;
    for (auto const& [size, time] : times.items()) {
      if (row == rows.size()) rows.push_back({size});
      rows[row].push_back(time.is_number() ? rate_text(time.get<double>()) : "-");
      ++row;
    }
  }
  return table_text(rows, std::string(rows.front().size(), 'r'));
}

class PingpongPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("microseconds"); }

  [[nodiscard]] std::string text(Json const& answer) const override {
    return Presenter::text(answer) + '\n' + latencies_text(answer["microseconds"]);
  }

  /// The answer only repeats the rates, so neither the CSV nor the report shows it.
  [[nodiscard]] std::string csv(io::Results const& results, Json const& /*answer*/) const override {
    return rates_csv(results, {});
  }

  void draw(report::Page& /*page*/, io::hdf5::Node const& /*file*/, Json const& /*answer*/) const override {}

  void draw_across_files(report::Page& page, Study const& study) const override { report::add_messages(page, study); }
};

}  // namespace

Presenter const& pingpong_presenter() {
  static PingpongPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
