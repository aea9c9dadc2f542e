#include "apps/ceilings.hpp"

#include "apps/suite.hpp"
#include "core/ceilings/detail/driver.hpp"
#include "core/pingpong/detail/driver.hpp"
#include "core/runtime/detail/device.hpp"
#include "core/stream/detail/driver.hpp"

namespace granary::app {
namespace {

using runtime::Context;
using runtime::Precision;
using Rates = std::vector<Measurement>;

/// The best of STREAM's operations, on arrays that leave the cache behind. Any that is wrong takes its place.
Rates memory(Context context) {
  Index bytes = Index{1} << (runtime::build().gpu ? 30 : 28);
  while (static_cast<double>(bytes) < 4 * runtime::current_device().cache_bytes) bytes *= 2;
  double const free = context.budget.shared ? context.budget.host : context.budget.device;
  while (bytes > 1 << 20 && 4 * static_cast<double>(bytes) > free) bytes /= 2;
  context.repeat = context.repeat.value_or(5);
  auto const rates = stream::benchmark(context, bytes / bytes_of(Precision::f64), Precision::f64);
  auto best = *std::max_element(rates.begin(), rates.end(), [](auto const& a, auto const& b) {
    return std::pair(!a.verified(), a.value) < std::pair(!b.verified(), b.value);
  });
  best.shape = std::exchange(best.name, "ceiling.memory");
  return {best};
}

Rates host_and_device(Context const& context) {
  constexpr Index bytes = Index{1} << 26;
  pingpong::require_memory(context, bytes);
  auto rates = pingpong::host_and_device(context, {bytes});
  for (auto& rate : rates) rate.name.replace(0, rate.name.find('.'), "ceiling");
  return rates;
}

}  // namespace

void measure_ceilings(Job const& job, Outcome& all) {
  auto const& ranks = job.context.ranks;
  Context alone = job.context;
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
  measure("memory", [&] { return memory(alone); });
  for (auto const precision : {Precision::f32, Precision::f64})
    measure("arithmetic", [&] { return Rates{ceilings::arithmetic(alone, precision)}; });
  for (auto const precision : {Precision::f32, Precision::f64})
    measure("product", [&] { return Rates{ceilings::product(alone, precision)}; });
  measure("launch", [&] { return Rates{ceilings::launch(alone)}; });
  measure("transfer", [&] { return host_and_device(alone); });
}

}  // namespace granary::app
