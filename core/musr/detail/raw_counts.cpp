#include "core/musr/detail/raw_counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace granary::musr {
namespace {

RunData::Histogram const& histogram_of(RunData const& data, Source const& source, Index number, Index line) {
  if (auto const found = data.histograms.find(number); found != data.histograms.end()) return found->second;
  throw at_line(line,
                fmt::format("{} has no histogram {}; it has {}, numbered from {} to {}", source.name, number,
                            data.histograms.size(), data.histograms.begin()->first, data.histograms.rbegin()->first));
}

/// From the line that gives it, or else from the data file; nothing if neither does.
std::optional<double> known_t0(RunData::Histogram const& histogram, Given<std::vector<double>> const& given,
                               std::size_t place, Source const& source) {
  auto const& counts = histogram.counts;
  bool const is_given = place < given.value.size();
  if (!is_given && !(histogram.t0 > 0)) return std::nullopt;
  double const t0 = is_given ? given.value[place] : histogram.t0;
  if (t0 < 0 || t0 > static_cast<double>(counts.size()))
    throw at_line(is_given ? given.line : source.line, fmt::format("t0 is {}, but the histogram in {} has bins 0 to {}",
                                                                   t0, source.name, counts.size() - 1));
  return t0;
}

Index fullest_bin(RunData::Histogram const& histogram) {
  return std::max_element(histogram.counts.begin(), histogram.counts.end()) - histogram.counts.begin();
}

/// Microseconds between the accelerator's pulses; 0 if that does not matter or is unknown.
double beam_period(std::string institute) {
  std::transform(institute.begin(), institute.end(), institute.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  if (institute == "psi") return 0.01975;
  return institute == "triumf" ? 0.04337 : 0;
}

}  // namespace

RawCounts::RawCounts(RunBlock const& run, std::span<RunData const* const> data, int side)
    : side(side), step(data.front()->bin_nanoseconds / 1e3) {
  for (std::size_t added = 1; added < data.size(); ++added)
    if (std::abs(data[added]->bin_nanoseconds / data.front()->bin_nanoseconds - 1) > 1e-6)
      throw at_line(run.sources[added].line,
                    fmt::format("this run has bins of {} ns, and cannot be added to one of {} ns",
                                data[added]->bin_nanoseconds, data.front()->bin_nanoseconds));
  auto const& group = side == 0 ? run.forward : run.backward;
  std::size_t const sides = run.type == FitType::asymmetry ? 2 : 1;
  Given<std::vector<double>> const none;
  for (std::size_t member = 0; member < group.value.size(); ++member)
    for (std::size_t k = 0; k < data.size(); ++k) {
      auto const& histogram = histogram_of(*data[k], run.sources[k], group.value[member], group.line);
      auto const& given = k == 0 ? run.t0 : k <= run.added_t0.size() ? run.added_t0[k - 1] : none;
      std::size_t const place = member * sides + side;
      auto const known = known_t0(histogram, given, place, run.sources[k]);
      double const own_t0 = known ? *known : static_cast<double>(fullest_bin(histogram));
      if (!known || (place >= given.value.size() && data[k]->rival_t0))
        assumed.t0.push_back({k, group.value[member], own_t0, known ? data[k]->rival_t0 : std::nullopt});
      if (double const share = histogram.dead_share_per_count; share > 0)
        assumed.dead_time_loss = std::max(assumed.dead_time_loss, share * histogram.counts[fullest_bin(histogram)]);
      if (counts.empty()) {
        counts = histogram.counts;
        t0 = sides == 2 ? own_t0 : std::trunc(own_t0);
        if (histogram.first_good > 0) assumed.recorded_begin = (histogram.first_good - t0) * step;
        if (histogram.last_good > 0) assumed.recorded_end = (histogram.last_good - t0) * step;
        continue;
      }
      Index const shift = static_cast<Index>(own_t0) - static_cast<Index>(t0);
      Index const end = std::min(std::ssize(counts), std::ssize(histogram.counts) - shift);
      for (Index bin = std::max<Index>(0, -shift); bin < end; ++bin) counts[bin] += histogram.counts[bin + shift];
    }

  Index const length = std::ssize(counts);
  bool const given = std::ssize(run.data.value) > 2 * side;
  first_good = given ? run.data.value[2 * side] : static_cast<Index>(t0) + static_cast<Index>(0.010 / step);
  good_end = given ? run.data.value[2 * side + 1] : length;
  if (good_end > length) good_end = length - 1;
  if (first_good >= good_end)
    throw at_line(
        given ? run.data.line : run.line(),
        fmt::format("the good bins run from {} to {} of {}, so there are none", first_good, good_end, length));
}

std::pair<Index, Index> RawCounts::background_bins(RunBlock const& run) const {
  bool const given = std::ssize(run.background.value) > 2 * side;
  Index const first = given ? run.background.value[2 * side] : static_cast<Index>(0.1 * t0);
  Index last = given ? run.background.value[2 * side + 1] : static_cast<Index>(0.6 * t0);
  // Whole periods of the beam. Q1: musrfit takes these raw bins for packed ones.
  if (double const period = beam_period(run.sources.front().institute); period > 0) {
    double const width = step * static_cast<double>(run.packing.value_or(1));
    double const periods = std::trunc(static_cast<double>(last - first) * width / period);
    if (auto const length = static_cast<Index>(periods * period / width); length != 0) last = first + length;
  }
  if (last < first || last >= std::ssize(counts))
    throw at_line(given ? run.background.line : run.line(),
                  fmt::format("the background is to come from bins {} to {}, but they run from 0 to {}", first, last,
                              counts.size() - 1));
  return {first, last};
}

double RawCounts::sum(Index first, Index end) const {
  return std::accumulate(counts.begin() + first, counts.begin() + end, 0.0);
}

Index RawCounts::packed_count(Index packing) const {
  return std::max<Index>(0, packing == 1 ? good_end - first_good : (good_end - first_good - 1) / packing);
}

}  // namespace granary::musr
