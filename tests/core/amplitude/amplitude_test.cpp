#include <granary/amplitude.hpp>

#include "core/amplitude/detail/dalitz.hpp"
#include "core/amplitude/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

amplitude::Events decay_events(Index count, bool resonant) {
  Vector<double> const p4("granary::test::p4", 12 * count);
  amplitude::detail::generate_decays(*amplitude::detail::default_device(), {0, count}, resonant, p4.data());
  return {p4};
}

TEST(Amplitude, PublicInterfaceFitsViews) {
  amplitude::DalitzBenchmark benchmark(20'000);
  amplitude::Samples samples{decay_events(2000, true), decay_events(20'000, false), 20'000};
  auto const result = amplitude::fit(Exec(), benchmark.model, {samples});
  EXPECT_TRUE(result.converged && amplitude::DalitzBenchmark::check(result).passed());
  EXPECT_NEAR(result.minimum, analyse(context(), benchmark.model, benchmark.sources, {}).best.result.minimum, 1e-6);
  samples.data.weight = on_device<double>({1, 2});
  EXPECT_THAT(refusal([&] { amplitude::fit(Exec(), benchmark.model, {samples}); }), HasSubstr("one weight or none"));
  benchmark.model.reactions[0].amplitudes[0].coefficient = 7;
  EXPECT_THAT(refusal([&] { amplitude::fit(Exec(), benchmark.model, {samples}); }), HasSubstr("no parameter 8"));
}

}  // namespace granary::test
