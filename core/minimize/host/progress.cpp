#include "core/minimize/host/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/minimize/detail/position.hpp"

namespace granary::minimize {

// The number of steps is not known beforehand. The distance is taken to go on losing digits as fast as it has.
std::function<void(Progress const&)> logged_to(ProgressLog log, std::string quantity) {
  return [log = std::move(log), quantity = std::move(quantity), most_digits = 0.0,
          done = 0.0](Progress const& now) mutable {
    auto figures = fmt::format("iteration {}, {} {:.10g}", now.iteration, quantity, now.value);
    if (double const digits = std::log10(now.distance / detail::near); std::isfinite(digits)) {
      most_digits = std::max(most_digits, digits);
      double const steps = now.iteration;
      double const steps_left = 1 + std::max(digits, 0.0) * (2 + steps) / (2 + most_digits - digits);
      done = std::max(done, steps / (steps + steps_left));
      figures += fmt::format(", distance to the minimum {:.2g}", now.distance);
    }
    log(figures, done);
  };
}

}  // namespace granary::minimize
