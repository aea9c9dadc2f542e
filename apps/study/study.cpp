#include "apps/study/study.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "apps/study/machine_names.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// The run's facts, and for each of the ranks' the values that occur.
io::Facts facts_of(io::Provenance const& provenance) {
  constexpr std::ptrdiff_t most_shown = 4;
  io::Facts facts{{"ranks", std::to_string(provenance.ranks.size())}};
  std::map<std::string, std::set<std::string>> of_ranks;
  for (auto const& rank : provenance.ranks)
    for (auto const& [name, value] : rank) of_ranks[name].insert(value);
  for (auto const& [name, values] : of_ranks) {
    auto const shown = std::min(most_shown, std::ssize(values));
    auto text = fmt::format("{}", fmt::join(values.begin(), std::next(values.begin(), shown), ", "));
    // The digest tells lists apart that begin alike.
    if (shown < std::ssize(values))
      text += fmt::format(" and {} more (#{:04x})", std::ssize(values) - shown,
                          std::hash<std::string>()(fmt::format("{}", fmt::join(values, "\n"))) & 0xffff);
    facts.emplace_back(name == "architecture" ? "device architecture" : name, text);
  }
  for (auto const& [name, value] : provenance.run)
    if (name != "time" && name != "command_line" && (name != "host" || !of_ranks.contains(name)))
      facts.emplace_back(name, value);
  return facts;
}

/// In the place of the rows of that rate which only sweeps have.
void put_plateaus(Comparison const& plateaus, std::vector<Comparison const*>& rows) {
  auto const& figures = plateaus.figures;
  if (std::none_of(figures.begin(), figures.end(), [](auto const& f) { return f.has_value(); })) return;
  auto const is_replaced = [&](Comparison const* row) {
    return row->name == plateaus.name &&
           std::all_of(row->figures.begin(), row->figures.end(), [](auto const& f) { return !f || f->swept(); });
  };
  auto const first = std::find_if(rows.begin(), rows.end(), is_replaced);
  if (first == rows.end()) return;
  *first = &plateaus;
  rows.erase(std::remove_if(first + 1, rows.end(), is_replaced), rows.end());
}

}  // namespace

Study::Study(std::vector<std::string> file_paths, std::vector<io::Results> results)
    : paths(std::move(file_paths)),
      files(std::move(results)),
      rows(line_up(files)),
      sweeps(swept_rates(files, rows)),
      names(machine_names(files, paths)),
      labels(short_names(names)) {}

Study Study::read(std::vector<std::string> const& paths, std::vector<double> const& prices) {
  if (!prices.empty() && prices.size() != paths.size())
    throw InputError(fmt::format("--price-per-hour: found {} price(s) for {} file(s), but each file needs one",
                                 prices.size(), paths.size()));
  if (paths.size() > most_files)
    throw InputError(fmt::format("{} files were given, but at most {} are taken at once", paths.size(), most_files));
  std::vector<io::Results> files(paths.size());
  std::transform(paths.begin(), paths.end(), files.begin(), io::read_results);
  Study study(paths, std::move(files));
  study.prices = prices;
  return study;
}

bool Study::shares_a_rate(std::size_t file) const {
  return std::any_of(rows.begin(), rows.end(), [&](auto const& row) { return row.figures[0] && row.figures[file]; });
}

bool Study::is_another_solve(std::size_t file) const {
  return files[0].solved_input && files[file].solved_input &&
         machine_text(files[0].provenance) == machine_text(files[file].provenance);
}

bool Study::has_energy() const {
  return std::any_of(rows.begin(), rows.end(), [](auto const& row) {
    return std::any_of(row.figures.begin(), row.figures.end(), [](auto const& f) { return f && f->watts > 0; });
  });
}

std::vector<Comparison const*> Study::main_rows() const {
  auto const weight = [](Comparison const& row) {
    return std::pair(std::count_if(row.figures.begin(), row.figures.end(), [](auto const& f) { return f.has_value(); }),
                     row.first().count());
  };
  std::vector<Comparison const*> chosen;
  for (auto const& row : rows) {
    auto const rival = std::find_if(chosen.begin(), chosen.end(), [&](auto const* other) {
      return row.first().swept() && other->name == row.name &&
             (other->first().swept() ? other->first().typical.precision == row.first().typical.precision
                                     : weight(*other).first > 1);
    });
    if (rival == chosen.end()) {
      chosen.push_back(&row);
    } else if (weight(row) > weight(**rival)) {
      *rival = &row;
    }
  }
  for (auto const& rate : sweeps) put_plateaus(rate.plateaus, chosen);
  for (auto const& row : rows)
    if (std::any_of(row.figures.begin(), row.figures.end(), [](auto const& f) { return f && std::isnan(f->value); }) &&
        std::find(chosen.begin(), chosen.end(), &row) == chosen.end())
      chosen.push_back(&row);
  std::stable_partition(chosen.begin(), chosen.end(), [](auto const* row) { return !row->is_ceiling(); });
  return chosen;
}

std::vector<Difference> Study::differences() const {
  std::vector<Difference> all;
  std::map<std::string, std::size_t> places;
  for (std::size_t file = 0; file < files.size(); ++file)
    for (auto const& [name, value] : facts_of(files[file].provenance)) {
      auto const place = places.try_emplace(name, all.size()).first->second;
      if (place == all.size()) all.push_back({name, std::vector<std::string>(files.size())});
      all[place].values[file] = value;
    }
  std::erase_if(all, [](Difference const& d) {
    return std::count(d.values.begin(), d.values.end(), d.values.front()) == std::ssize(d.values);
  });
  return all;
}

}  // namespace granary::app
