#include "apps/suite/ceilings.hpp"

#include "apps/suite/members.hpp"
#include "core/ceilings/host/driver.hpp"

namespace granary::app {

void measure_ceilings(Job const& job, Outcome& all) {
  using runtime::Precision;
  using Rates = std::vector<Measurement>;
  auto const& ranks = job.context.ranks;
  runtime::Context alone = job.context;
  alone.ranks = runtime::Ranks();
  // The ranks begin each together, so that those which share a memory or a device each get their share.
  auto const measure = [&](std::string const& what, std::function<Rates()> const& rates) {
    job.context.progress("ceiling." + what, 0);
    attempt(job, "ceiling." + what, all, [&] {
      Outcome own;
      ranks.together([&] { own.rates = rates(); });
      gather_rates(ranks, own);
      all.rates.insert(all.rates.end(), own.rates.begin(), own.rates.end());
    });
  };
  ranks.barrier();
  measure("memory", [&] { return Rates{ceilings::memory(alone)}; });
  for (auto const precision : {Precision::f32, Precision::f64})
    measure("arithmetic", [&] { return Rates{ceilings::arithmetic(alone, precision)}; });
  for (auto const precision : {Precision::f32, Precision::f64})
    measure("product", [&] { return Rates{ceilings::product(alone, precision)}; });
  measure("launch", [&] { return Rates{ceilings::launch(alone)}; });
  measure("transfer", [&] { return ceilings::host_and_device(alone); });
}

}  // namespace granary::app
