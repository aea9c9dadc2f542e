#include "apps/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include "core/runtime/detail/numbers.hpp"

namespace granary::app {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

bool same_problem(Measurement const& a, Measurement const& b) {
  return a.name == b.name && a.size == b.size && a.precision == b.precision;
}

std::vector<std::vector<Measurement>> by_problem(std::vector<Measurement> const& measurements) {
  std::vector<std::vector<Measurement>> groups;
  for (auto const& m : measurements) {
    auto const group =
        std::find_if(groups.begin(), groups.end(), [&](auto const& g) { return same_problem(g.front(), m); });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(m);
  }
  return groups;
}

Figure figure_of(std::vector<Measurement> const& group) {
  Figure figure{group.front().size, group.front().precision, unknown, std::numeric_limits<double>::infinity(), 0};
  std::vector<double> values;
  for (auto const& m : group) {
    if (!m.verified() || !(m.value > 0)) return figure;
    values.push_back(m.value);
    double const work = m.value * m.median_seconds();
    for (double const seconds : m.seconds) {
      figure.slowest = std::min(figure.slowest, work / seconds);
      figure.fastest = std::max(figure.fastest, work / seconds);
    }
  }
  figure.value = runtime::median(values);
  return figure;
}

}  // namespace

double Comparison::speedup(std::size_t file) const {
  return figures[0] && figures[file] ? figures[file]->value / figures[0]->value : unknown;
}

std::string Comparison::difference(std::size_t file) const {
  auto const& base = figures[0];
  auto const& other = figures[file];
  std::vector<std::string> notes;
  if (base && other && other->size != base->size)
    notes.push_back(fmt::format("size {}, not {}", other->size, base->size));
  if (base && other && other->precision != base->precision)
    notes.push_back(fmt::format("precision {}, not {}", other->precision, base->precision));
  return fmt::format("{}", fmt::join(notes, "; "));
}

bool Comparison::falls_below(std::size_t file, double ratio) const {
  if (!figures[0] || std::isnan(figures[0]->value)) return false;
  return std::isnan(speedup(file)) || figures[file]->fastest < ratio * figures[0]->value;
}

std::vector<Comparison> line_up(std::vector<io::Results> const& files) {
  std::vector<Comparison> rows;
  for (std::size_t file = 0; file < files.size(); ++file) {
    auto groups = by_problem(files[file].measurements);
    for (bool const exact : {true, false})
      std::erase_if(groups, [&](std::vector<Measurement> const& group) {
        auto const& m = group.front();
        auto row = std::find_if(rows.begin(), rows.end(), [&](Comparison const& r) {
          auto const& first =
              **std::find_if(r.figures.begin(), r.figures.end(), [](auto const& f) { return f.has_value(); });
          return r.name == m.name && r.unit == m.unit && !r.figures[file] &&
                 (!exact || (first.size == m.size && first.precision == m.precision));
        });
        if (row == rows.end() && exact) return false;
        if (row == rows.end())
          row = rows.insert(row, {m.name, m.unit, std::vector<std::optional<Figure>>(files.size())});
        row->figures[file] = figure_of(group);
        return true;
      });
  }
  return rows;
}

}  // namespace granary::app
