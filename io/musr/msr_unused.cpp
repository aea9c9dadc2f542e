// Lines of the GLOBAL and RUN blocks that are understood, but play no part in the fit.
#include <fmt/format.h>

#include <algorithm>

#include "io/musr/msr_lines.hpp"

namespace granary::io::msr {
namespace {

bool type_uses(musr::RunBlock const& run, std::string const& key) {
  using musr::FitType;
  FitType const type = *run.type;
  if (key.starts_with("rrf_")) return false;
  if (key == "norm" || key == "lifetime" || key == "backgr.fit") return type == FitType::histogram;
  if (key == "alpha" || key == "beta" || key == "backward") return run.has_two_sides();
  if (key == "background" || key == "backgr.fix") return type == FitType::histogram || run.has_two_sides();
  if (key == "forward" || key == "data" || key == "t0") return type != FitType::xy;
  return key != "xy-data" || type == FitType::xy;
}

/// How many values of a line with this key the block can use; nothing if any number will do.
std::optional<std::size_t> usable_values(musr::RunBlock const& run, std::string const& key) {
  std::size_t const sides = run.has_two_sides() ? 2 : 1;
  if (key == "data" || key == "background") return 2 * sides;
  if (key == "backgr.fix") return sides;
  if (key != "t0" && key != "addt0") return std::nullopt;
  return sides == 1 ? run.forward.value.size() : 2 * std::max(run.forward.value.size(), run.backward.value.size());
}

/// Why a line of a RUN block is not used in full; empty if it is.
std::string why_unused(Line const& line, musr::RunBlock const& run) {
  auto const key = line.key();
  if (!type_uses(run, key))
    return fmt::format("`{}` is ignored, since fittype {} has no use for it", key, static_cast<int>(*run.type));
  bool const fits_background = run.type == musr::FitType::histogram && run.references.contains("backgr.fit");
  if ((key == "background" || key == "backgr.fix") && fits_background)
    return fmt::format("`{}` is ignored, since `backgr.fit` takes its place", key);
  if (key == "background" && !run.fixed_background.empty())
    return "`background` is ignored, since `backgr.fix` takes its place";
  if (auto const usable = usable_values(run, key); usable && line.words().size() - 1 > *usable)
    return fmt::format("`{}` has more values than the block's histograms take; all but the first {} are ignored", key,
                       *usable);
  return {};
}

/// The lines that each reason applies to.
using Reasons = std::map<std::string, std::vector<Index>>;

void note_replaced(BlockLines const& block, Reasons& reasons) {
  std::map<std::string, Line const*> latest;
  for (auto const& line : block) {
    auto const key = line.key();
    if (key == "addrun" || key == "addt0") continue;
    auto& earlier = latest[key];
    if (earlier != nullptr && earlier->words() != line.words())
      reasons[fmt::format("`{}` is ignored, since a later line of the block gives it again", key)].push_back(
          earlier->number);
    earlier = &line;
  }
}

}  // namespace

std::vector<std::string> unused_line_warnings(Blocks const& blocks, musr::Setup const& setup) {
  Reasons reasons;
  note_replaced(blocks.global, reasons);
  for (auto const& line : blocks.global)
    if (line.key().starts_with("rrf_"))
      reasons[fmt::format("`{}` is ignored, since no run is fitted in a rotating frame", line.key())].push_back(
          line.number);
  for (std::size_t k = 0; k < blocks.runs.size(); ++k) {
    note_replaced(blocks.runs[k], reasons);
    for (auto const& line : blocks.runs[k])
      if (auto const why = why_unused(line, setup.runs[k]); !why.empty()) reasons[why].push_back(line.number);
  }
  std::vector<std::string> warnings;
  for (auto& [why, lines] : reasons) {
    std::sort(lines.begin(), lines.end());
    warnings.push_back(fmt::format("{}: {}", musr::lines_text(lines), why));
  }
  return warnings;
}

}  // namespace granary::io::msr
