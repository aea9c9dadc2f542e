#include "core/runtime/host/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/runtime/host/stopwatch.hpp"

namespace granary::runtime {

std::size_t Tuner::choose(Ranks const& ranks, TuningKey const& key, std::vector<std::string> const& shapes,
                          std::function<double(std::size_t)> const& seconds_with) {
  if (shapes.size() < 2) return 0;
  auto const entry = fmt::format("{} {} 4^{}", key.kernel, key.precision, std::ilogb(std::max(1.0, key.elements)) / 2);
  auto const cached = std::find(shapes.begin(), shapes.end(), ranks.broadcast(known_[entry]));
  if (cached != shapes.end()) return cached - shapes.begin();

  // The best of three rounds, so that neither a first launch nor a passing disturbance decides.
  std::vector<double> best(shapes.size(), std::numeric_limits<double>::infinity());
  Stopwatch const watch;
  for (std::size_t trial = 0; trial < 3 * shapes.size() && ranks.max(watch.seconds()) < time_limit; ++trial) {
    std::size_t const shape = trial % shapes.size();
    best[shape] = std::min(best[shape], ranks.max(seconds_with(shape)));
  }
  std::size_t const winner = std::min_element(best.begin(), best.end()) - best.begin();
  known_[entry] = found_[entry] = shapes[winner];
  return winner;
}

}  // namespace granary::runtime
