#include "core/fit/host/survey.hpp"

#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/pinned_block.hpp"

namespace granary::fit {

using namespace runtime;

namespace detail {

struct SurveyedPart {
  Survey survey;
  double sum = 0;  ///< of the differences from the first value, whose squares are in the `variation`
};

/// Surveys every `step`th value of a stretch.
KOKKOS_INLINE_FUNCTION SurveyedPart survey_part(double const* values, Index first, Index end, Index step) {
  SurveyedPart part;
  Survey& own = part.survey;
  for (Index i = first; i < end; i += step) {
    double const value = values[i];
    own.least = smaller(own.least, value);
    own.most = larger(own.most, value);
    part.sum += value - values[0];
    own.variation += (value - values[0]) * (value - values[0]);
    own.zeros += value == 0 ? 1 : 0;
    own.fractions += value != ::floor(value) ? 1 : 0;
    own.beyond_f32 += ::fabs(value) < 1e38 && static_cast<float>(value) == value ? 0 : 1;
    if (i == 0) continue;
    double const rise = value - values[i - 1];
    own.least_step = smaller(own.least_step, rise);
    own.most_step = larger(own.most_step, rise);
    own.step_squares += rise * rise;
  }
  return part;
}

/// A GPU's neighbouring threads take neighbouring values, and a CPU's take stretches.
std::vector<SurveyedPart> survey_on_device(double const* values, Index size) {
  Exec const exec;
  int const threads = on_gpu ? smaller(256, limits().team_size) : 1;
  Index const teams = smaller<Index>(divide_up(size, threads), on_gpu ? 256 : 64);
  auto const block = pinned_block(teams * sizeof(SurveyedPart));
  auto* const parts = reinterpret_cast<SurveyedPart*>(block.data());
  Kokkos::parallel_for(
      "granary::fit::survey", BoundedTeams<256>(exec, static_cast<int>(teams), threads),
      KOKKOS_LAMBDA(Team const& team) {
        Index const k = team.league_rank();
        SurveyedPart part = on_gpu ? survey_part(values, k * threads + team.team_rank(), size, teams * threads)
                                   : survey_part(values, size * k / teams, size * (k + 1) / teams, 1);
        Survey& own = part.survey;
        team.team_reduce(Kokkos::Min<double>(own.least));
        team.team_reduce(Kokkos::Max<double>(own.most));
        team.team_reduce(Kokkos::Min<double>(own.least_step));
        team.team_reduce(Kokkos::Max<double>(own.most_step));
        team.team_reduce(Kokkos::Sum<double>(own.step_squares));
        team.team_reduce(Kokkos::Sum<double>(own.variation));
        team.team_reduce(Kokkos::Sum<double>(part.sum));
        team.team_reduce(Kokkos::Sum<Index>(own.zeros));
        team.team_reduce(Kokkos::Sum<Index>(own.fractions));
        team.team_reduce(Kokkos::Sum<Index>(own.beyond_f32));
        if (team.team_rank() == 0) parts[k] = part;
      });
  exec.fence();
  return {parts, parts + teams};
}

}  // namespace detail

Survey survey_of(SharedArray const& values) {
  Survey all;
  if (values.empty()) return all;
  double sum = 0;
  for (auto const& part : values.place() == Place::device
                              ? detail::survey_on_device(values.data(), values.size())
                              : std::vector{detail::survey_part(values.data(), 0, values.size(), 1)}) {
    Survey const& own = part.survey;
    all = {smaller(all.least, own.least),
           larger(all.most, own.most),
           smaller(all.least_step, own.least_step),
           larger(all.most_step, own.most_step),
           all.step_squares + own.step_squares,
           all.variation + own.variation,
           all.zeros + own.zeros,
           all.fractions + own.fractions,
           all.beyond_f32 + own.beyond_f32};
    sum += part.sum;
  }
  all.variation -= sum * sum / static_cast<double>(values.size());
  return all;
}

}  // namespace granary::fit
