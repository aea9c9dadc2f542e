// Each rank's own rates. Which ranks are slow or wrong is what the run stored; nothing is judged here.
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "apps/report/sections.hpp"
#include "apps/suite/deviations.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "core/runtime/host/numbers.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;
using Strip = std::vector<Measurement>;

constexpr std::size_t most_dots = 16000, most_rank_cells = 40000;

/// For each rate that several ranks measured for themselves, its largest size.
std::vector<Strip> strips_of(io::Results const& results) {
  auto rates = merged_rounds(results.measurements);
  std::erase_if(rates, [&](auto const& m) { return m.rank < 0 || m.rank >= std::ssize(results.provenance.ranks); });
  std::vector<Strip> strips;
  for (auto& group : by_problem(rates)) {
    auto const& m = group.front();
    if (group.size() < 2) continue;
    auto const same = std::find_if(strips.begin(), strips.end(), [&](Strip const& s) {
      return s.front().name == m.name && s.front().precision == m.precision;
    });
    if (same == strips.end()) {
      strips.push_back(std::move(group));
    } else if (count_of(m.size) > count_of(same->front().size)) {
      *same = std::move(group);
    }
  }
  return strips;
}

class RankRates {
 public:
  explicit RankRates(io::Results const& results) : ranks_(results.provenance.ranks), strips_(strips_of(results)) {
    Json const answer = stored_answer(results);
    for (auto& blamed : presenter_of(answer).blamed_ranks(answer))
      if (blamed.rank < std::ssize(ranks_)) blamed_[{blamed.rank, blamed.rate}] = std::move(blamed.why);
  }

  [[nodiscard]] bool empty() const { return strips_.empty(); }

  [[nodiscard]] Chart chart(std::string const& title) const {
    std::size_t const stride = 1 + strips_.size() * ranks_.size() / most_dots;
    Panel panel{.series = {{"usual", ranks_.size() > 32 ? Look::dots : Look::marks, 0},
                           {"blamed by the run", Look::marks, 1},
                           {"failed verification", Look::marks, 6}},
                .rules = {{true, 100}},
                .height = 34 * static_cast<double>(strips_.size())};
    for (auto const& strip : strips_) add_strip(panel, strip, stride);
    auto const note = stride > 1 ? fmt::format(" Of the usual ranks, one in {} is drawn.", stride) : "";
    return {title,
            "Within a strip, the ranks run from top to bottom." + note,
            {"% of the median rank's rate"},
            {panel},
            true};
  }

  [[nodiscard]] Table faults() const {
    Table table{"Ranks that the run found fault with", {"rank", "host", "uuid", "name", ""}, "rllll"};
    auto const add = [&](int rank, std::string const& name, std::string const& why) {
      table.rows.push_back({std::to_string(rank), fact(ranks_[rank], "host"), fact(ranks_[rank], "uuid"), name, why});
    };
    for (auto const& strip : strips_)
      for (auto const& m : strip)
        if (!m.verified()) add(m.rank, m.name, "FAILED verification");
    for (auto const& [key, why] : blamed_) add(key.first, key.second, why);
    table.drop_empty_columns();
    return table;
  }

  /// With a column for each rate, in tables that fit a page's width. Of too many ranks, the last rates are left out.
  [[nodiscard]] std::vector<Table> rates() const {
    constexpr std::size_t rates_in_table = 5;
    std::size_t const count = std::min(strips_.size(), most_rank_cells / ranks_.size());
    Table ranks{"Each rank's own rates", {"rank", "host"}, "rl"};
    for (auto const& rank : ranks_) ranks.rows.push_back({std::to_string(ranks.rows.size()), fact(rank, "host")});
    std::vector<Table> tables;
    for (std::size_t k = 0; k < count; ++k) {
      if (k % rates_in_table == 0) {
        tables.push_back(ranks);
        if (strips_.size() > rates_in_table || count < strips_.size())
          tables.back().title +=
              fmt::format(", {} to {} of {}", k + 1, std::min(count, k + rates_in_table), strips_.size());
      }
      Table& table = tables.back();
      table.header.push_back(fmt::format("{} ({})", name_of(strips_[k]), strips_[k].front().unit));
      table.alignment += 'r';
      for (auto& row : table.rows) row.emplace_back("-");
      for (auto const& m : strips_[k]) table.rows[m.rank].back() = m.verified() ? rate_text(m.value) : "FAILED";
    }
    return tables;
  }

 private:
  /// With its precision, where only that tells it from another.
  [[nodiscard]] std::string name_of(Strip const& strip) const {
    auto const& m = strip.front();
    auto const alike = std::count_if(strips_.begin(), strips_.end(), [&](auto& s) { return s.front().name == m.name; });
    return io::excerpt(alike > 1 ? m.name + ' ' + m.precision : m.name, 40);
  }

  void add_strip(Panel& panel, Strip const& strip, std::size_t stride) const {
    std::vector<double> values;
    for (auto const& m : strip)
      if (m.verified() && std::isfinite(m.value)) values.push_back(m.value);
    double const median = runtime::median(values);
    auto const is_blamed = [&](auto const& m) {
      return blamed_.contains({m.rank, m.name}) || blamed_.contains({m.rank, ""});
    };
    auto const marked =
        std::count_if(strip.begin(), strip.end(), [&](auto& m) { return !m.verified() || is_blamed(m); });
    auto const row = static_cast<double>(panel.y.categories.size());
    panel.y.categories.push_back(name_of(strip));
    for (std::size_t k = 0; k < strip.size(); ++k) {
      auto const& m = strip[k];
      std::size_t const kind = !m.verified() ? 2 : is_blamed(m) ? 1 : 0;
      if (kind == 0 && k % stride != 0) continue;
      panel.series[kind].points.push_back(
          {.x = m.verified() ? 100 * m.value / median : 0,
           .y = row + 0.6 * ((m.rank + 0.5) / static_cast<double>(ranks_.size()) - 0.5),
           .tip = fmt::format("rank {} on {}{}", m.rank, io::excerpt(fact(ranks_[m.rank], "host")),
                              m.verified() ? fmt::format(": {:.6g} {}", m.value, m.unit) : ""),
           .label = kind > 0 && marked <= 8 ? fmt::format("rank {}", m.rank) : ""});
    }
  }

  std::vector<io::Facts> const& ranks_;
  std::vector<Strip> strips_;
  std::map<std::pair<int, std::string>, std::string> blamed_;  ///< why, by rank and rate
};

}  // namespace

void add_ranks(Page& page, Study const& study) {
  page.begin("Ranks");
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    RankRates const ranks(study.files[file]);
    if (ranks.empty()) continue;
    page.add(ranks.chart(study.names[file]));
    page.add(ranks.faults(), true);
    for (auto const& table : ranks.rates()) page.add(table, true);
  }
}

}  // namespace granary::app::report
