#include "apps/study/speedups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/study/prices.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// From which size the other file wins.
std::string winning_sizes(SweptRate const& rate, BreakEven const& found) {
  switch (found.kind) {
    case BreakEven::Kind::crossing:
      return fmt::format("{}{} {}", found.other_wins ? "" : "only below ", count_text(found.count, rate.axes),
                         rate.counted);
    case BreakEven::Kind::none: return found.other_wins ? "any size" : "never";
    case BreakEven::Kind::level: return "ends level";
    default: return "";
  }
}

std::string plateau_size(SweptRate::OfFile const& own) {
  return size_text(own.plateau->typical.size) + (own.still_rises ? ", rising" : "") +
         (own.still_falls ? ", falling" : "");
}

/// Empty unless the base is a CPU and the other file has a GPU.
std::string base_note(Study const& study, std::size_t file) {
  auto const& ranks = study.files[0].provenance.ranks;
  if (ranks.empty() || !fact(ranks.front(), "uuid").empty() ||
      rank_fact(study.files[file].provenance, 0, "uuid").empty())
    return "";
  Index threads = 0;
  for (auto const& rank : ranks)
    threads += std::clamp<Index>(io::parse_integer(fact(rank, "threads")).value_or(1), 1, 1 << 20);
  return fmt::format("The base ran on {} CPU thread{}. Against a larger node, every speed-up is smaller.", threads,
                     threads == 1 ? "" : "s");
}

/// Empty if the file copies nothing, or lacks these ceilings.
std::string copies_note(Study const& study, std::size_t file) {
  Roofs const roofs(study.rows, file);
  if (std::isnan(roofs.to_device(Copies::pinned) + roofs.to_device(Copies::pageable))) return "";
  bool const estimated = std::any_of(study.sweeps.begin(), study.sweeps.end(), [&](SweptRate const& rate) {
    return rate.files[file].plateau && rate.files[file].plateau->pinned.is_estimated;
  });
  return fmt::format(
      "Copies move each job's input and output. They reach {} at {:.3g} GB/s from pinned memory, and at {:.2g} GB/s "
      "from pageable memory, which malloc gives.{}",
      study.labels[file], roofs.to_device(Copies::pinned), roofs.to_device(Copies::pageable),
      estimated ? " This sweep timed only pageable copies of jobs, so pinned ones are estimated." : "");
}

}  // namespace

std::vector<Comparison const*> kernel_rows(Study const& study, std::size_t file) {
  std::vector<Comparison const*> rows;
  for (auto const& row : study.rows) {
    if (row.is_ceiling() || std::isnan(row.speedup(file))) continue;
    auto const same =
        std::find_if(rows.begin(), rows.end(), [&](auto const* other) { return other->name == row.name; });
    if (same == rows.end()) {
      rows.push_back(&row);
    } else if (row.first().count() > (*same)->first().count()) {
      *same = &row;
    }
  }
  for (auto const& rate : study.sweeps) {
    if (std::isnan(rate.plateaus.speedup(file))) continue;
    auto const same = std::find_if(rows.begin(), rows.end(), [&](auto const* row) { return row->name == rate.name; });
    (same == rows.end() ? rows.emplace_back() : *same) = &rate.plateaus;
  }
  return rows;
}

Table speedup_table(Study const& study, std::size_t file) {
  Table table{fmt::format("Speed-up of {} over {}", study.labels[file], study.labels[0]),
              {"kernel", "data in place", "pinned copies", "pageable copies", "per joule", "for the price", "wins from",
               "with pinned copies", "size on " + study.labels[0], "size on " + study.labels[file], ""},
              "lrrrrrlllll"};
  for (auto const& rate : study.sweeps) {
    auto const& row = rate.plateaus;
    if (std::isnan(row.speedup(file))) continue;
    auto const& own = rate.files[file];
    bool const copies = rate.has_copies(file);
    table.rows.push_back({rate.kernel(), speedup_text(row.speedup(file)),
                          copies ? speedup_text(row.speedup(file, Copies::pinned)) : "",
                          copies ? speedup_text(row.speedup(file, Copies::pageable)) : "",
                          speedup_text(row.per_joule_ratio(file)), speedup_text(work_for_money(study, row, file)),
                          winning_sizes(rate, own.kernel_alone), copies ? winning_sizes(rate, own.with_pinned) : "",
                          plateau_size(rate.files[0]), plateau_size(own), row.difference(file)});
  }
  table.drop_empty_columns();
  return table;
}

std::vector<std::string> speedup_notes(Study const& study, std::size_t file) {
  if (kernel_rows(study, file).empty()) return {};
  auto const is_compared = [&](SweptRate const& rate) { return !std::isnan(rate.plateaus.speedup(file)); };
  auto const any_plateau = [&](bool SweptRate::OfFile::*is_so) {
    return std::any_of(study.sweeps.begin(), study.sweeps.end(), [&](SweptRate const& rate) {
      return is_compared(rate) && (rate.files[0].*is_so || rate.files[file].*is_so);
    });
  };
  std::vector<std::string> notes;
  bool const has_plateaus = std::any_of(study.sweeps.begin(), study.sweeps.end(), is_compared);
  if (has_plateaus) notes.emplace_back("Each machine is taken on its own plateau, at the size shown.");
  if (any_plateau(&SweptRate::OfFile::still_rises))
    notes.emplace_back("A rising one was still gaining speed where its sweep ended.");
  if (any_plateau(&SweptRate::OfFile::still_falls))
    notes.emplace_back(
        "A falling one was much slower at its sweep's last size, which was disturbed or had left a cache.");
  notes.push_back(base_note(study, file));
  if (has_plateaus) notes.insert(notes.end(), {copies_note(study, 0), copies_note(study, file)});
  std::erase(notes, "");
  return notes;
}

}  // namespace granary::app
