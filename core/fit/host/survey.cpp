#include "core/fit/host/survey.hpp"

#include "core/runtime/device/launch.hpp"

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
  Index const count = smaller<Index>(size, on_gpu ? 4096 : 64);
  auto const parts = allocate<Vector<SurveyedPart>>("granary::fit::survey", count);
  Kokkos::parallel_for(
      "granary::fit::survey", Range(exec, 0, count), KOKKOS_LAMBDA(Index k) {
        parts(k) = on_gpu ? survey_part(values, k, size, count)
                          : survey_part(values, size * k / count, size * (k + 1) / count, 1);
      });
  return to_host(exec, parts);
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
