#include "core/wilson/detail/convergence.hpp"

#include <algorithm>
#include <cmath>

namespace granary::wilson {

std::optional<Ending> Convergence::note(double residual) {
  now_ = {now_.iteration + 1, std::min(now_.best, residual)};
  // CG's residual never rises, but it may hardly fall while CG looks for a low mode.
  if (now_.best < (is_cg_ ? 0.999 : 0.9) * gain_.best) gain_ = now_;
  if (now_.iteration >= 2 * newer_.iteration) {
    older_ = newer_;
    newer_ = now_;
  }
  follow_hump(residual);

  // From here the iteration has too few digits to come back.
  if (!(residual < (mixed_ ? 1e8 : 1e12))) return Ending::diverged;
  bool const far_above_start = residual > 100;
  if (stuck()) return far_above_start ? Ending::diverged : Ending::stalled;
  if (now_.iteration < max_iterations_) return std::nullopt;
  return far_above_start ? Ending::diverged : Ending::out_of_iterations;
}

void Convergence::follow_hump(double residual) {
  // The residual leaps by powers of ten from one iteration to the next, so a hump's height is its least in a window.
  constexpr Index window = 250;
  if (residual < 0.9 * descent_.best) descent_ = {now_.iteration, residual};
  least_in_window_ = std::min(least_in_window_, residual);
  if (now_.iteration % window != 0) return;
  descent_.best = std::max(descent_.best, least_in_window_ / 10);
  least_in_window_ = HUGE_VAL;
}

bool Convergence::stuck() const {
  Index const idle = now_.iteration - gain_.iteration;
  // Where the limit comes first, less evidence must do to say whether a higher one would help.
  if (now_.iteration >= max_iterations_ && !is_cg_) return idle > std::max<Index>(100, gain_.iteration);
  Index const patience = std::max<Index>(4000, 2 * gain_.iteration);
  bool const descending = now_.iteration - descent_.iteration <= patience;
  return idle > (descending && !is_cg_ ? 4 * patience : patience);
}

void Convergence::correct(double least) {
  for (Mark* mark : {&now_, &gain_, &descent_, &older_, &newer_}) mark->best = std::max(mark->best, least);
}

double Convergence::iterations_left() const {
  auto const allowed = static_cast<double>(max_iterations_ - now_.iteration);
  if (now_.best <= target_) return 0;
  if (!(now_.best < older_.best)) return allowed;
  double const pace = std::log(older_.best / now_.best) / static_cast<double>(now_.iteration - older_.iteration);
  return std::min(allowed, std::log(now_.best / target_) / pace);
}

}  // namespace granary::wilson
