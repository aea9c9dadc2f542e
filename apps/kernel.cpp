#include <fmt/format.h>

#include "apps/computation.hpp"

namespace granary {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, job, counted, job_seconds, input_bytes, output_bytes, real_bytes, real_flops,
                                   matrix_product, transfer_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, name, unit, size, precision, shape, start_time, rank, seconds, value,
                                   bytes, flops, error, tolerance, cost)

namespace app {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, status, message)

void gather_rates(runtime::Ranks const& ranks, Outcome& outcome) {
  for (auto& rate : outcome.rates) rate.rank = ranks.rank();
  // CBOR, unlike JSON, keeps NaN.
  std::string own;
  nlohmann::json::to_cbor({{"rates", outcome.rates}, {"problems", outcome.problems}}, own);
  std::vector<std::vector<Measurement>> by_rank;
  outcome.problems.clear();
  for (auto const& bytes : ranks.gather(own)) {
    auto const theirs = nlohmann::json::from_cbor(bytes);
    for (auto const& problem : theirs["problems"].get<std::vector<Problem>>()) {
      auto const same = [&](Problem const& other) { return other.message == problem.message; };
      if (std::none_of(outcome.problems.begin(), outcome.problems.end(), same)) outcome.problems.push_back(problem);
    }
    by_rank.push_back(theirs["rates"].get<std::vector<Measurement>>());
  }
  outcome.rates.clear();
  for (std::size_t k = 0, found = 1; found > 0; ++k) {
    found = outcome.rates.size();
    for (auto const& rates : by_rank)
      if (k < rates.size()) outcome.rates.push_back(rates[k]);
    found = outcome.rates.size() - found;
  }
}

std::vector<Index> Kernel::geometric(Index first, Index last, bool half_steps) {
  std::vector<Index> sizes;
  for (Index base = first; base <= last; base *= 2) {
    sizes.push_back(base);
    if (half_steps && base * 3 / 2 <= last) sizes.push_back(base * 3 / 2);
  }
  return sizes;
}

void Kernel::describe_job(Measurement& rate, std::string job, std::string counted, double work, double input_bytes,
                          double output_bytes) {
  rate.cost.job = std::move(job);
  rate.cost.counted = std::move(counted);
  rate.cost.job_seconds = work / rate.value;
  rate.cost.input_bytes = input_bytes;
  rate.cost.output_bytes = output_bytes;
}

Outcome Kernel::outcome(Job const& job) {
  if (divides_among_ranks()) return compute(job);
  auto const ranks = job.context.ranks;
  Job alone = job;
  alone.context.ranks = runtime::Ranks();
  Outcome result;
  ranks.together([&] { result = compute(alone); });
  gather_rates(ranks, result);
  return result;
}

}  // namespace app
}  // namespace granary
