#include "apps/study/pinned_copies.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/study/rank_rates.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

constexpr char const* pinned_key = "pinned_transfer_seconds";

/// The bytes at the ceilings' rates, after the wait that even the kernel's smallest copies have.
double estimated_pinned_seconds(Measurement const& rate, io::Results const& file) {
  double to_device = unknown;
  double from_device = unknown;
  double wait = rate.cost.transfer_seconds;
  for (auto const& m : file.measurements) {
    if (m.name == "ceiling.to_device_pinned") to_device = m.value;
    if (m.name == "ceiling.from_device_pinned") from_device = m.value;
    if (m.name == rate.name && m.cost.known()) wait = std::min(wait, m.cost.transfer_seconds);
  }
  double const parts =
      rate.rank == Measurement::all_ranks ? std::max(1.0, static_cast<double>(file.provenance.ranks.size())) : 1;
  double const seconds =
      wait + (rate.cost.input_bytes / to_device + rate.cost.output_bytes / from_device) / parts / 1e9;
  return std::isnan(seconds) ? unknown : std::min(seconds, rate.cost.transfer_seconds);
}

}  // namespace

void note_pinned_seconds(Json& answer, Measurement const& rate, double seconds) {
  answer[pinned_key][rate.name][rate.size] = seconds;
}

PinnedCopies pinned_copies_of(Measurement const& rate, io::Results const& file, Json const& answer) {
  if (!(rate.cost.transfer_seconds > 0)) return {};
  if (answer.contains(pinned_key) && answer[pinned_key].contains(rate.name))
    return {number_in(answer[pinned_key][rate.name], rate.size.c_str())};
  double const seconds = estimated_pinned_seconds(rate, file);
  return {seconds, !std::isnan(seconds)};
}

}  // namespace granary::app
