#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "apps/report/sections.hpp"
#include "apps/study/speedups.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using Tone = Page::Tone;
using Words = std::vector<std::string>;

/// As in "a, b and c".
std::string listed(Words const& words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

std::string times_text(double ratio) {
  if (ratio < 2) return fmt::format("{:.2f}", ratio);
  return fmt::format("{:.{}f}", ratio, ratio < 10 ? 1 : 0);
}

void conclude_verification(Page& page, Study const& study) {
  std::size_t rates = 0;
  bool any_failure = false;
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    auto const& ranks = study.files[file].provenance.ranks;
    std::set<std::string> failed;
    std::set<int> culprits;
    for (auto const& m : study.files[file].measurements) {
      if (m.verified()) continue;
      failed.insert(m.name);
      if (ranks.size() > 1 && m.rank >= 0 && m.rank < std::ssize(ranks)) culprits.insert(m.rank);
    }
    rates += study.files[file].measurements.size();
    any_failure = any_failure || !failed.empty() || !remarks_of(study.files[file]).failures.empty();
    auto const where = culprits.size() == 1 ? fmt::format(" on rank {}, host {}", *culprits.begin(),
                                                          io::excerpt(fact(ranks[*culprits.begin()], "host")))
                       : culprits.empty()   ? ""
                                            : fmt::format(" on {} ranks", culprits.size());
    if (!failed.empty())
      page.conclude(Tone::wrong, fmt::format("In {}, {} failed verification{}.", study.paths[file],
                                             listed({failed.begin(), failed.end()}), where));
    if (study.files[file].measurements.empty())
      page.conclude(Tone::plain, study.paths[file] + " holds no measurements.");
  }
  // Right arithmetic is no comfort under an answer that is of no use.
  if (!any_failure && rates > 0)
    page.conclude(Tone::plain, rates == 1 ? "The arithmetic passed verification."
                                          : fmt::format("All {} measurements passed verification.", rates));
}

void conclude_speed(Page& page, Study const& study, std::size_t file) {
  auto const& names = study.names;
  auto rows = kernel_rows(study, file);
  if (rows.empty())
    return page.conclude(Tone::plain,
                         fmt::format("{} and {} have no kernel's rate in common, so their speeds are not compared.",
                                     study.paths[0], study.paths[file]));
  std::sort(rows.begin(), rows.end(),
            [&](auto const* a, auto const* b) { return a->speedup(file) < b->speedup(file); });
  double const least = rows.front()->speedup(file);
  double const most = rows.back()->speedup(file);
  auto const faster = [&](std::size_t winner, std::size_t loser, double low, double high) {
    return fmt::format("{} is {}{} times as fast as {}", names[winner], rows.size() > 1 ? times_text(low) + " to " : "",
                       times_text(high), names[loser]);
  };
  constexpr double margin = BreakEven::level_within;
  std::string text = most < 1 / margin                       ? faster(0, file, 1 / most, 1 / least)
                     : least >= 1 / margin && most <= margin ? fmt::format("{} is level with {}", names[file], names[0])
                                                             : faster(file, 0, least, most);
  if (rows.size() == 1) text += " in " + rows.front()->name;
  text += rows.front()->of_plateaus ? ", for large problems whose data are in place." : ".";
  if (least < 1 / margin && most >= 1 / margin)
    text += fmt::format(" It falls furthest behind in {}.", rows.front()->name);
  if (std::any_of(rows.begin(), rows.end(), [&](auto const* row) { return !row->difference(file).empty(); }))
    text += " Their problems differ in size or precision.";
  if (std::max(study.files[0].provenance.ranks.size(), study.files[file].provenance.ranks.size()) > 1 &&
      std::any_of(rows.begin(), rows.end(), [](auto const* row) { return row->first().of_single_ranks(); }))
    text += " Where each rank works alone, the rates are those of one rank.";
  // Between two outputs of one solver, the answers matter more.
  page.conclude(study.sweeps.empty() && rows.size() == 1 ? Tone::plain : Tone::main, text);
}

void conclude_rooflines(Page& page, Study const& study, std::size_t file) {
  std::vector<std::pair<double, std::string>> shares;
  for (auto const& rate : study.sweeps)
    if (auto const& point = rate.files[file].roofline) shares.emplace_back(100 * point->share, rate.kernel());
  if (shares.empty()) return;
  auto const [low, high] = std::minmax_element(shares.begin(), shares.end());
  page.conclude(
      study.files.size() == 1 ? Tone::main : Tone::plain,
      fmt::format("{} reaches {:.0f}% of its own roofline in {}{}.", study.names[file], high->first, high->second,
                  low == high ? "" : fmt::format(", its best, and {:.0f}% in {}, its worst", low->first, low->second)));
  if (high->first > 110)
    page.conclude(Tone::plain,
                  "Far over 100%, a problem still fitted in the cache, or a shared machine had sped up. "
                  "A larger --budget reaches larger sizes.");
}

}  // namespace

void add_summary(Page& page, Study const& study) {
  Words notes;
  bool has_table = false;
  for (std::size_t file = 1; file < study.files.size(); ++file) {
    if (study.is_another_solve(file)) continue;
    conclude_speed(page, study, file);
    auto const table = speedup_table(study, file);
    page.lead_with(table);
    has_table = has_table || !table.rows.empty();
    for (auto const& note : speedup_notes(study, file))
      if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }
  for (auto const& note : notes) page.conclude(Tone::plain, note);
  if (!has_table)
    for (std::size_t file = 0; file < study.files.size(); ++file) conclude_rooflines(page, study, file);
  conclude_verification(page, study);
}

void add_provenance(Page& page, Study const& study) {
  page.begin("Provenance");
  page.add(differences_table(study), true);
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    Table facts{study.paths[file], {"", ""}, "ll"};
    for (auto const& [name, value] : study.files[file].provenance.run) facts.rows.push_back({name, value});
    page.add(facts);
  }
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    auto const ranks = rank_rows(study.files[file].provenance);
    Table table{"Ranks of " + study.paths[file], ranks.front(), "rlllrrrrl", {ranks.begin() + 1, ranks.end()}};
    table.drop_empty_columns();
    page.add(table);
  }
}

}  // namespace granary::app::report
