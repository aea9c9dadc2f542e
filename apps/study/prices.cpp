#include "apps/study/prices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/study/tables.hpp"
#include "apps/suite/members.hpp"
#include "io/text/text.hpp"

namespace granary::app {

Flag prices_flag(std::vector<double>& prices) {
  return {"--price-per-hour,--price", "PRICE,...",
          "For each file in turn, what an hour of all its ranks costs; adds the cost of each result",
          [&prices](Flag::Words const& words) {
            for (auto const item : io::split(words.front(), ",")) {
              prices.push_back(finite_number(item));
              if (!(prices.back() > 0))
                throw InputError(fmt::format("found {}, but a price must be above 0", io::excerpt(item)));
            }
            if (prices.empty()) throw InputError("the list is empty");
          }};
}

double cost_of_work(Study const& study, Comparison const& row, std::size_t file) {
  auto const& figure = row.figures[file];
  if (study.prices.empty() || !figure || row.is_ceiling() || is_link_rate(row.name) || !row.unit.ends_with("/s"))
    return unknown;
  double all_ranks = 0;
  for (auto const& rank : figure->ranks) all_ranks += rank.value;
  return 1e6 / all_ranks * study.prices[file] / 3600;
}

std::string priced_work(std::string const& unit) {
  return "million " + unit.substr(0, unit.rfind('/'));
}

double cost_of_job(Study const& study, Comparison const& row, std::size_t file) {
  if (std::isnan(cost_of_work(study, row, file)) || !row.figures[file]->swept()) return unknown;
  auto const& figure = *row.figures[file];
  return figure.job_seconds(Copies::pageable) * study.prices[file] / 3600 / static_cast<double>(figure.ranks.size());
}

double work_for_money(Study const& study, Comparison const& row, std::size_t file) {
  return cost_of_work(study, row, 0) / cost_of_work(study, row, file);
}

Table cost_table(Study const& study) {
  bool const several = study.files.size() > 1;
  Table table{"Cost at the prices given, with the data in place", {"name", "for a"}, "ll"};
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    table.header.insert(table.header.end(), {several ? study.labels[file] : "cost", file > 0 ? "times as cheap" : ""});
    table.alignment += "rr";
  }
  for (auto const* row : study.main_rows()) {
    Row cells{row->name, priced_work(row->unit)};
    bool is_priced = false;
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      double const cost = cost_of_work(study, *row, file);
      is_priced = is_priced || !std::isnan(cost);
      cells.insert(cells.end(), {rate_text(cost), file > 0 ? speedup_text(work_for_money(study, *row, file)) : ""});
    }
    if (is_priced) table.rows.push_back(std::move(cells));
  }
  return table;
}

}  // namespace granary::app
