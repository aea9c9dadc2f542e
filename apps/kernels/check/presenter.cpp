#include "apps/kernels/check/presenter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/check/charts.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"
#include "core/runtime/host/memory.hpp"
#include "core/runtime/host/telemetry/telemetry.hpp"

namespace granary::app {
namespace {

Table figures_table(Json const& answer) {
  Table table{"", {"name", "median", "unit", "lowest", "on", "highest", "microseconds", "per joule"}, "lrlrlrrr"};
  for (auto const& figure : list_at(answer, "figures")) {
    auto const cell = [&](char const* key) { return figure.contains(key) ? rate_text(number_in(figure, key)) : ""; };
    auto const where = fmt::format("{}, rank {}", text_in(figure, "lowest_host"), number_in(figure, "lowest_rank"));
    table.rows.push_back({text_in(figure, "name"), cell("median"), text_in(figure, "unit"), cell("lowest"),
                          figure.contains("lowest") ? where : "", cell("highest"), cell("median_microseconds"),
                          cell("median_per_joule")});
  }
  table.drop_empty_columns();
  return table;
}

/// What was tested, how near the devices came to their own limits, and what their sensors said.
std::vector<std::string> device_sentences(Json const& answer) {
  auto const range_of = [&](auto const& figure, auto const& as_text) -> std::string {
    runtime::Extremes extremes;
    for (auto const& device : list_at(answer, "devices")) extremes.add(figure(device));
    if (extremes.count == 0) return "";
    auto const least = as_text(extremes.least);
    return least == as_text(extremes.most) ? least : fmt::format("{} to {}", least, as_text(extremes.most));
  };
  auto const key = [](char const* name) { return [name](Json const& device) { return number_in(device, name); }; };
  auto const sensor = [](char const* name) {
    return [name](Json const& device) {
      return device.contains("telemetry") ? number_in(device["telemetry"], name) : std::nan("");
    };
  };
  auto const share_tested = [](Json const& device) {
    return number_in(device, "tested_bytes") / number_in(device, "free_bytes");
  };
  auto const percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  auto const whole = [](double value) { return fmt::format("{:.0f}", value); };

  std::vector<std::string> sentences;
  auto const add = [&](char const* start, std::string const& range, std::string const& end) {
    if (!range.empty()) sentences.push_back(start + range + end);
  };
  add("The patterns covered ", range_of(key("tested_bytes"), runtime::bytes_text),
      fmt::format(" for each rank, {} of its free memory.", range_of(share_tested, percent)));
  add("The verified products ran at ", range_of(key("share_of_product_ceiling"), percent),
      " of the product's ceiling.");
  add("The triad reached ", range_of(key("share_of_memory_peak"), percent),
      " of what the memory's clock and bus allow.");
  add("Copies to the GPU reached ", range_of(key("share_of_link_peak"), percent), " of what its link allows.");
  add("The temperature peaked at ", range_of(sensor("celsius_max"), whole), " C.");
  add("The power peaked at ", range_of(sensor("watts_max"), whole), " W.");
  return sentences;
}

class CheckPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override {
    return answer.contains("nodes") && answer.contains("figures");
  }
  [[nodiscard]] bool shows_rates() const override { return false; }
  [[nodiscard]] bool samples_are_rounds() const override { return true; }

  [[nodiscard]] std::vector<BlamedRank> blamed_ranks(Json const& answer) const override {
    std::vector<BlamedRank> blamed;
    for (auto const& entry : list_at(answer, "blamed_ranks"))
      if (double const rank = number_in(entry, "rank"); rank >= 0 && rank < 1e9)
        blamed.push_back({static_cast<int>(rank), "", text_in(entry, "reason")});
    return blamed;
  }

  [[nodiscard]] std::string text(Json const& answer) const override {
    auto const sentences = device_sentences(answer);
    return fmt::format("{}\n{}{}{}\n", table_text(figures_table(answer)), fmt::join(sentences, "\n"),
                       sentences.empty() ? "" : "\n\n", finding(answer).sentence);
  }

  [[nodiscard]] std::string csv(io::Results const& results, Json const& /*answer*/) const override {
    return rates_csv(results, {});
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    auto const& nodes = list_at(answer, "nodes");
    auto const passed =
        std::count_if(nodes.begin(), nodes.end(), [](auto const& node) { return text_in(node, "status") == "pass"; });
    if (!(number_in(answer, "rounds") > 0))
      return {"The check ended before every test had run, so no node passes.", true};
    return {fmt::format("{} of {} node(s) passed, after {} round(s) in {:.0f} s.", passed, nodes.size(),
                        number_in(answer, "rounds"), number_in(answer, "seconds")),
            passed < std::ssize(nodes)};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    Table nodes{"Nodes", {"host", "status", "reasons"}, "lll"};
    for (auto const& node : list_at(answer, "nodes")) {
      std::vector<std::string> reasons;
      for (auto const& reason : list_at(node, "reasons")) reasons.push_back(value_text(reason));
      nodes.rows.push_back(
          {text_in(node, "host"), text_in(node, "status"), fmt::format("{}", fmt::join(reasons, "; "))});
    }
    std::stable_partition(nodes.rows.begin(), nodes.rows.end(), [](Row const& row) { return row[1] != "pass"; });
    page.add(nodes, true);
    page.add(figures_table(answer), true);
    if (auto const sentences = device_sentences(answer); !sentences.empty())
      page.say(fmt::format("{}", fmt::join(sentences, " ")));
    if (file.has("links")) report::add_link_matrices(page, file);
  }
};

}  // namespace

Presenter const& check_presenter() {
  static CheckPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
