#include "apps/suite/presenter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/report/page.hpp"
#include "apps/study/study.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// What the run said of its ranks and its rounds, word for word.
void repeat_verdict(report::Page& page, Json const& answer, std::string const& whose) {
  using Tone = report::Page::Tone;
  for (char const* part : {"verdict", "burn_in"}) {
    if (!answer.contains(part)) continue;
    auto const has = [&](char const* key) { return !list_at(answer[part], key).empty(); };
    // Beside other files, the comparison comes first.
    Tone tone = whose.empty() ? Tone::main : Tone::plain;
    if (has("failed") || has("slow") || has("wrong")) tone = Tone::bad;
    for (auto const& line : list_at(answer[part], "lines")) {
      page.conclude(tone, whose + std::string(io::trimmed(value_text(line))));
      if (tone == Tone::main) tone = Tone::plain;
    }
  }
}

Table measured_again_table(Json const& answer, std::string const& machine) {
  Table table{machine + ": the faster rate counts", {"name", "size", "first", "second"}, "lrrr"};
  for (auto const& point : list_at(answer, "measured_again"))
    table.rows.push_back({text_in(point, "name"), size_text(text_in(point, "size")),
                          rate_text(number_in(point, "first")), rate_text(number_in(point, "second"))});
  return table;
}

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

  [[nodiscard]] std::vector<BlamedRank> blamed_ranks(Json const& answer) const override {
    std::vector<BlamedRank> blamed;
    if (!answer.contains("verdict")) return blamed;
    for (auto const& slow : list_at(answer["verdict"], "slow"))
      if (double const rank = number_in(slow, "rank"); rank >= 0 && rank < 1e9)
        blamed.push_back({static_cast<int>(rank), text_in(slow, "name"),
                          fmt::format("slow: {:.0f}% of its peers' rate", 100 * number_in(slow, "ratio"))});
    return blamed;
  }

  /// The report's sections on rates and ranks say it all.
  void draw(report::Page& /*page*/, io::hdf5::Node const& /*file*/, Json const& /*answer*/) const override {}

  void draw_across_files(report::Page& page, Study const& study) const override {
    page.begin("Sizes that were measured again");
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      Json const answer = stored_answer(study.files[file]);
      if (!recognises(answer)) continue;
      repeat_verdict(page, answer, study.files.size() > 1 ? study.paths[file] + ": " : "");
      page.add(measured_again_table(answer, study.labels[file]));
    }
  }
};

}  // namespace

Presenter const& suite_presenter() {
  static SuitePresenter const presenter;
  return presenter;
}

}  // namespace granary::app
