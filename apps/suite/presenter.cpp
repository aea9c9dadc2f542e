#include "apps/suite/presenter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

class SuitePresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override {
    return answer.contains("kernels") || answer.contains("ended_by") || answer.contains("skipped") ||
           answer.contains("failed");
  }

  /// The kernels' own answers are of no interest at a glance, and are left to the JSON.
  [[nodiscard]] std::string text(Json const& answer) const override {
    std::string text = values_text(value_rows(answer));
    for (char const* part : {"burn_in", "verdict"}) {
      if (!answer.contains(part) || !answer[part].contains("lines")) continue;
      text += '\n';
      for (auto const& line : answer[part]["lines"]) text += table_text({{value_text(line)}}, "l");
    }
    return text;
  }

  [[nodiscard]] std::string csv(io::Results const& results, Json const& /*answer*/) const override {
    return rates_csv(results, {});
  }

  [[nodiscard]] io::Remarks implied_remarks(Json const& answer) const override {
    io::Remarks remarks;
    for (auto const& [kind, list] : {std::pair{"skipped", &remarks.warnings}, {"failed", &remarks.failures}})
      if (answer.contains(kind))
        for (auto const& [kernel, why] : answer[kind].items())
          list->push_back(fmt::format("{} {}: {}", kernel, kind, value_text(why)));
    return remarks;
  }

  /// The report's sections on rates and ranks say it all.
  void draw(report::Page& /*page*/, io::hdf5::Node const& /*file*/, Json const& /*answer*/) const override {}
};

}  // namespace

Presenter const& suite_presenter() {
  static SuitePresenter const presenter;
  return presenter;
}

}  // namespace granary::app
