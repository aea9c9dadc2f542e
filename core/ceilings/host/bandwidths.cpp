// The ceilings that are measured with other modules' benchmarks.
#include <algorithm>
#include <utility>

#include "core/ceilings/host/driver.hpp"
#include "core/pingpong/host/driver.hpp"
#include "core/runtime/host/device_info.hpp"
#include "core/stream/host/driver.hpp"

namespace granary::ceilings {

using runtime::Context;
using runtime::Precision;

Measurement memory(Context context) {
  Index bytes = Index{1} << (runtime::build().gpu ? 30 : 28);
  while (static_cast<double>(bytes) < 4 * runtime::current_device().cache_bytes) bytes *= 2;
  double const free = context.budget.shared ? context.budget.host : context.budget.device;
  while (bytes > 1 << 20 && 4 * static_cast<double>(bytes) > free) bytes /= 2;
  context.repeat = context.repeat.value_or(5);
  auto const rates = stream::benchmark(context, bytes / bytes_of(Precision::f64), Precision::f64);
  auto best = *std::max_element(rates.begin(), rates.end(), [](auto const& a, auto const& b) {
    return std::pair(!a.verified(), a.value) < std::pair(!b.verified(), b.value);
  });
  best.shape = best.name;
  best.name = "ceiling.memory";
  return best;
}

std::vector<Measurement> host_and_device(Context const& context) {
  constexpr Index bytes = Index{1} << 26;
  pingpong::require_memory(context, bytes);
  auto rates = pingpong::host_and_device(context, {bytes});
  for (auto& rate : rates) rate.name.replace(0, rate.name.find('.'), "ceiling");
  return rates;
}

}  // namespace granary::ceilings
