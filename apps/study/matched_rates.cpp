#include "apps/study/matched_rates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "apps/suite/deviations.hpp"
#include "apps/suite/members.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::app {
namespace {

using runtime::median;

/// As in a run's table, the samples of a rank that measured in several rounds are those rounds.
double spread_of_median_rank(std::vector<Measurement> const& group) {
  auto ranks = merged_rounds(group);
  std::stable_sort(ranks.begin(), ranks.end(), [](auto const& a, auto const& b) { return a.value < b.value; });
  return ranks[ranks.size() / 2].spread();
}

Figure figure_of(std::vector<Measurement> group, io::Provenance const& provenance, bool samples_are_rounds) {
  Figure figure{group.front(), unknown};
  figure.ranks = rank_rates(group, samples_are_rounds);
  figure.totals = NodeTotals(figure.typical, figure.ranks, provenance);
  std::vector<double> noises;
  for (auto const& own : figure.ranks)
    if (own.verified()) noises.push_back(own.noise);
  if (!noises.empty()) figure.noise = median(noises);
  if (noises.size() < figure.ranks.size()) return figure;

  std::vector<double> values;
  std::vector<double> watts;
  std::vector<double> per_joule;
  for (auto const& m : group) {
    values.push_back(m.value);
    if (m.watts > 0) watts.push_back(m.watts);
    if (work_per_joule(m) > 0) per_joule.push_back(work_per_joule(m));
  }
  figure.value = median(values);
  figure.spread = spread_of_median_rank(group);
  figure.watts = median(watts);
  figure.per_joule = median(per_joule);
  std::sort(group.begin(), group.end(), [](auto const& a, auto const& b) { return a.value < b.value; });
  figure.typical = group[group.size() / 2];
  return figure;
}

std::vector<Figure> figures_of(io::Results const& file) {
  Json const answer = stored_answer(file);
  bool const samples_are_rounds = presenter_of(answer).samples_are_rounds();
  std::vector<Figure> figures;
  for (auto& group : by_problem(file.measurements)) {
    // Ceilings and links are measured once, outside any rounds.
    bool const in_rounds =
        samples_are_rounds && !group.front().name.starts_with("ceiling.") && !is_link_rate(group.front().name);
    figures.push_back(figure_of(std::move(group), file.provenance, in_rounds));
    figures.back().pinned = pinned_copies_of(figures.back().typical, file, answer);
  }
  return figures;
}

/// The counts that a file has swept, for each name and precision. A count is 0 if there is none like the figure's.
class SweptCounts {
 public:
  explicit SweptCounts(io::Results const& file) {
    for (auto const& m : file.measurements)
      if (m.cost.known() && count_of(m.size) > 0) counts_[{m.name, m.precision}].insert(count_of(m.size));
  }

  [[nodiscard]] double largest(Figure const& like) const { return nearest(like, unknown); }

  /// By ratio; the largest, if `count` is NaN.
  [[nodiscard]] double nearest(Figure const& like, double count) const {
    auto const found = counts_.find({like.typical.name, like.typical.precision});
    if (found == counts_.end()) return 0;
    return *std::min_element(found->second.rbegin(), found->second.rend(), [&](double a, double b) {
      return std::abs(std::log(a / count)) < std::abs(std::log(b / count));
    });
  }

 private:
  std::map<std::pair<std::string, std::string>, std::set<double>> counts_;
};

}  // namespace

double Figure::count() const {
  return count_of(typical.size);
}

double Figure::job_seconds(Copies copies) const {
  if (copies == Copies::pageable) return typical.cost.end_to_end_seconds();
  return typical.cost.job_seconds + (copies == Copies::pinned ? pinned.seconds : 0);
}

double Figure::rate(Copies copies) const {
  return copies == Copies::none ? value : value * typical.cost.job_seconds / job_seconds(copies);
}

RankRate const& Figure::lowest() const {
  return *std::min_element(ranks.begin(), ranks.end(),
                           [](auto const& a, auto const& b) { return std::fmax(a.value, 0) < std::fmax(b.value, 0); });
}

Figure const& Comparison::first() const {
  return **std::find_if(figures.begin(), figures.end(), [](auto const& figure) { return figure.has_value(); });
}

double Comparison::speedup(std::size_t file, Copies copies) const {
  return figures[0] && figures[file] ? figures[file]->rate(copies) / figures[0]->rate(copies) : unknown;
}

std::string Comparison::difference(std::size_t file) const {
  if (!figures[0] || !figures[file]) return "";
  auto const& base = figures[0]->typical;
  auto const& other = figures[file]->typical;
  std::vector<std::string> notes;
  if (other.size != base.size && !is_ceiling() && !of_plateaus)
    notes.push_back(fmt::format("size {}, not {}", other.size, base.size));
  if (other.precision != base.precision)
    notes.push_back(fmt::format("precision {}, not {}", other.precision, base.precision));
  return fmt::format("{}", fmt::join(notes, "; "));
}

double Comparison::per_joule_ratio(std::size_t file) const {
  return figures[0] && figures[file] ? figures[file]->per_joule / figures[0]->per_joule : unknown;
}

std::vector<Comparison> line_up(std::vector<io::Results> const& files) {
  std::vector<SweptCounts> const swept(files.begin(), files.end());
  std::vector<Comparison> rows;
  for (std::size_t file = 0; file < files.size(); ++file) {
    auto figures = figures_of(files[file]);
    for (bool const exact : {true, false})
      std::erase_if(figures, [&](Figure const& figure) {
        auto const& m = figure.typical;
        auto row = std::find_if(rows.begin(), rows.end(), [&](Comparison const& r) {
          if (r.name != m.name || r.unit != m.unit || r.figures[file]) return false;
          auto const& first = r.first();
          if (exact) return first.typical.size == m.size && first.typical.precision == m.precision;
          if (figure.swept()) return !first.swept() && figure.count() == swept[file].nearest(figure, first.count());
          return !first.swept() || first.count() == swept[0].nearest(first, figure.count());
        });
        if (row == rows.end() && exact) return false;
        if (row == rows.end())
          row = rows.insert(row, {m.name, m.unit, std::vector<std::optional<Figure>>(files.size()), {}});
        row->figures[file] = figure;
        return true;
      });
  }
  for (auto& row : rows)
    for (auto const& counts : swept)
      row.ends_before.push_back(row.first().swept() && counts.largest(row.first()) > 0 &&
                                counts.largest(row.first()) < row.first().count());
  return rows;
}

}  // namespace granary::app
