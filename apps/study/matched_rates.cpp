#include "apps/study/matched_rates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "core/runtime/host/numbers.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using runtime::median;

/// From the median to the fast end of its 95% interval, which lies sqrt(n) places away among n sorted samples. The slow
/// end would be set by a single disturbed sample.
double noise_of(Measurement const& m) {
  auto seconds = m.seconds;
  std::sort(seconds.begin(), seconds.end());
  auto const n = static_cast<double>(seconds.size());
  return std::log(m.median_seconds() / seconds[static_cast<std::size_t>(std::max(0.0, n / 2 - std::sqrt(n)))]);
}

/// For each round, the median over the ranks; ascending.
std::vector<double> round_values(std::vector<Measurement> const& group) {
  std::map<int, std::size_t> seen;
  std::vector<std::vector<double>> rounds;
  for (auto const& m : group) {
    std::size_t const round = seen[m.rank]++;
    (round < rounds.size() ? rounds[round] : rounds.emplace_back()).push_back(m.value);
  }
  std::vector<double> values(rounds.size());
  std::transform(rounds.begin(), rounds.end(), values.begin(), median);
  std::sort(values.begin(), values.end());
  return values;
}

Figure figure_of(std::vector<Measurement> group) {
  Figure figure{group.front(), unknown, std::numeric_limits<double>::infinity()};
  auto const is_time = [](double seconds) { return seconds > 0 && std::isfinite(seconds); };
  std::vector<double> values;
  std::vector<double> noises;
  for (auto const& m : group) {
    if (!m.verified() || !is_time(m.value) || !std::all_of(m.seconds.begin(), m.seconds.end(), is_time)) return figure;
    values.push_back(m.value);
    noises.push_back(noise_of(m));
    double const work = m.value * m.median_seconds();
    for (double const seconds : m.seconds) {
      figure.slowest = std::min(figure.slowest, work / seconds);
      figure.fastest = std::max(figure.fastest, work / seconds);
    }
  }
  figure.value = median(values);
  figure.noise = median(noises);
  auto const rounds = round_values(group);
  figure.slow_round = rounds[rounds.size() / 10];
  figure.fast_round = rounds[rounds.size() - 1 - rounds.size() / 10];
  std::sort(group.begin(), group.end(), [](auto const& a, auto const& b) { return a.value < b.value; });
  figure.typical = group[group.size() / 2];
  return figure;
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

double count_of(std::string const& size) {
  double count = size.empty() ? unknown : 1;
  for (auto const extent : io::split(size, "x")) count *= io::parse_number(extent).value_or(unknown);
  return count;
}

double Figure::count() const {
  return count_of(typical.size);
}

Figure const& Comparison::first() const {
  return **std::find_if(figures.begin(), figures.end(), [](auto const& figure) { return figure.has_value(); });
}

double Comparison::speedup(std::size_t file) const {
  return figures[0] && figures[file] ? figures[file]->value / figures[0]->value : unknown;
}

std::string Comparison::difference(std::size_t file) const {
  if (!figures[0] || !figures[file]) return "";
  auto const& base = figures[0]->typical;
  auto const& other = figures[file]->typical;
  std::vector<std::string> notes;
  if (other.size != base.size && !is_ceiling()) notes.push_back(fmt::format("size {}, not {}", other.size, base.size));
  if (other.precision != base.precision)
    notes.push_back(fmt::format("precision {}, not {}", other.precision, base.precision));
  return fmt::format("{}", fmt::join(notes, "; "));
}

double Comparison::best_case(std::size_t file) const {
  if (std::isnan(speedup(file))) return unknown;
  return figures[file]->fast_round / figures[0]->slow_round *
         std::exp(std::hypot(figures[0]->noise, figures[file]->noise));
}

bool Comparison::falls_below(std::size_t file, double ratio) const {
  if (!figures[file]) return figures[0] && !std::isnan(figures[0]->value) && !ends_before[file];
  return std::isnan(figures[file]->value) || best_case(file) < ratio;
}

std::vector<std::vector<Measurement>> by_problem(std::vector<Measurement> const& measurements) {
  std::map<std::array<std::string, 3>, std::size_t> places;
  std::vector<std::vector<Measurement>> groups;
  for (auto const& m : measurements) {
    auto const place = places.try_emplace({m.name, m.size, m.precision}, groups.size()).first->second;
    (place < groups.size() ? groups[place] : groups.emplace_back()).push_back(m);
  }
  return groups;
}

std::vector<Comparison> line_up(std::vector<io::Results> const& files) {
  std::vector<SweptCounts> const swept(files.begin(), files.end());
  std::vector<Comparison> rows;
  for (std::size_t file = 0; file < files.size(); ++file) {
    std::vector<Figure> figures;
    for (auto& group : by_problem(files[file].measurements)) figures.push_back(figure_of(std::move(group)));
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
