#include "apps/text/rate_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/study/tables.hpp"
#include "apps/suite/deviations.hpp"
#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

constexpr std::size_t most_listed_ranks = 16, most_listed_hosts = 4;

/// One row of the table of rates.
struct RateLine {
  Measurement rate;
  std::string rank;
  Row range = {"", "", ""};  ///< the lowest, its rank, and the highest
  std::string failure = "FAILED";
};

RateLine line_of_one(Measurement const& rate) {
  return {rate, rate.rank == Measurement::all_ranks ? "all" : std::to_string(rate.rank)};
}

/// Its samples and its power are those of the median rank.
RateLine line_of_many(std::vector<Measurement> ranks) {
  if (ranks.size() == 1) return line_of_one(ranks.front());
  auto const wrong = std::stable_partition(ranks.begin(), ranks.end(),
                                           [](auto const& m) { return m.verified() && !std::isnan(m.value); });
  std::stable_sort(ranks.begin(), wrong, [](auto const& a, auto const& b) { return a.value < b.value; });
  auto const sound = wrong - ranks.begin();
  RateLine line{ranks[sound / 2], "each"};
  if (sound > 0) {
    line.rate.value = (ranks[(sound - 1) / 2].value + ranks[sound / 2].value) / 2;
    line.range = {rate_text(ranks.front().value), std::to_string(ranks.front().rank),
                  rate_text(ranks[sound - 1].value)};
  }
  if (wrong == ranks.end()) return line;
  line.rate.error = unknown;
  line.failure = fmt::format("FAILED on rank {}", wrong->rank);
  if (ranks.end() - wrong > 1) line.failure += fmt::format(" and {} more", ranks.end() - wrong - 1);
  return line;
}

std::vector<RateLine> rate_lines(io::Results const& results) {
  auto const rates = merged_rounds(results.measurements);
  std::vector<RateLine> lines;
  if (results.provenance.ranks.size() <= most_listed_ranks) {
    for (auto const& rate : rates) lines.push_back(line_of_one(rate));
  } else {
    for (auto& group : by_problem(rates)) lines.push_back(line_of_many(std::move(group)));
  }
  return lines;
}

Row energy_cells(Measurement const& m) {
  if (!(m.watts > 0)) return {"", "", ""};
  double const work = work_per_joule(m);
  return {rate_text(m.watts), rate_text(m.joules()),
          std::isnan(work) ? "-" : rate_text(work) + ' ' + per_joule_unit(m.unit)};
}

std::string lines_text(std::vector<RateLine> const& lines, bool several_ranks, char const* verified) {
  std::vector<Row> rows{{"name", "rank", "rate", "unit", "lowest", "at rank", "highest", "spread", "size", "precision",
                         "verified", "job", "ms", "with pageable copies", "watts", "joules", "work per joule"}};
  for (auto const& [m, rank, range, failure] : lines) {
    auto const with_copies = m.cost.transfer_seconds > 0 ? rate_text(1e3 * m.cost.end_to_end_seconds()) : "";
    Row const job = m.cost.known() && m.verified() ? Row{m.cost.job, rate_text(1e3 * m.cost.job_seconds), with_copies}
                                                   : Row{"", "", ""};
    Row const rate{m.name, several_ranks ? rank : "", rate_text(m.value), m.unit};
    Row const problem{m.seconds.size() > 1 ? fmt::format("{:.1f}%", 100 * m.spread()) : "-", m.size, m.precision,
                      m.verified() ? verified : failure};
    Row& cells = rows.emplace_back();
    for (Row const& part : {rate, range, problem, job, energy_cells(m)})
      cells.insert(cells.end(), part.begin(), part.end());
  }
  for (std::size_t c = 0; c < rows.front().size(); ++c)
    if (std::all_of(rows.begin() + 1, rows.end(), [&](Row const& row) { return row[c].empty(); })) rows[0][c].clear();
  return table_text(rows, "lrrlrrrrrlllrrrrr");
}

/// What the column of ranks means, if it shows a single rank's rate.
std::string ranks_legend(std::vector<RateLine> const& lines) {
  auto const has = [&](char const* rank) {
    return std::any_of(lines.begin(), lines.end(), [&](auto const& line) { return line.rank == rank; });
  };
  if (std::all_of(lines.begin(), lines.end(), [](auto const& line) { return line.rank == "all"; })) return "";
  return fmt::format("{}{}.\n",
                     has("each") ? "each: the median of the rates that single ranks measured alone"
                                 : "A rate beside a rank's number is that single rank's",
                     has("all") ? "; all: all ranks together" : "");
}

Table totals_table(io::Results const& results) {
  char const* const title = "Node totals: the sum over each host's ranks";
  Table each{title, {"host", "ranks", "name", "total", "unit"}, "lrlrl"};
  Table brief{title, {"hosts", "name", "median", "unit", "lowest", "on host", "highest"}, "rlrlrlr"};
  bool many_hosts = false;
  for (auto const& group : by_problem(results.measurements)) {
    auto const& m = group.front();
    NodeTotals const totals(m, rank_rates(group), results.provenance);
    if (!totals.sums_several_ranks()) continue;
    many_hosts = many_hosts || totals.nodes.size() > most_listed_hosts;
    for (auto const& [host, ranks, value] : totals.nodes)
      each.rows.push_back({host, std::to_string(ranks), m.name, rate_text(value), m.unit});
    brief.rows.push_back({std::to_string(totals.nodes.size()), m.name, rate_text(totals.median()), m.unit,
                          rate_text(totals.lowest().value), totals.lowest().host, rate_text(totals.highest().value)});
  }
  return many_hosts ? brief : each;
}

}  // namespace

std::string rate_tables_text(io::Results const& results, bool succeeded) {
  if (results.measurements.empty()) return "";
  bool const several = results.provenance.ranks.size() > 1;
  auto const lines = rate_lines(results);
  return lines_text(lines, several, succeeded || !results.solved_input ? "yes" : "arithmetic only; the run FAILED") +
         (several ? ranks_legend(lines) : "") +
         table_text(is_sweep(results) ? roofline_table(Study({""}, {results})) : totals_table(results));
}

}  // namespace granary::app
