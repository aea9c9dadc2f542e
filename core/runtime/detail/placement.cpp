#include "core/runtime/detail/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <granary/error.hpp>
#include <map>

namespace granary::runtime {
namespace {

std::vector<Warning> gpu_warnings(std::vector<Placement> const& ranks) {
  std::map<std::string, std::vector<std::size_t>> users;
  for (std::size_t r = 0; r < ranks.size(); ++r) users[ranks[r].device.uuid].push_back(r);
  for (auto const& [uuid, sharing] : users)
    if (sharing.size() > 1)
      return {{fmt::format("ranks {} share one GPU ({} on {}), so each gets part of its speed. Start one rank per GPU: "
                           "srun --gpus-per-task=1, or mpirun --map-by ppr:GPUS:node.",
                           fmt::join(sharing, ", "), uuid, ranks[sharing.front()].host),
               true}};
  return {};
}

std::vector<Warning> thread_warnings(std::vector<Placement> const& ranks) {
  constexpr char const* more_cores = "mpirun --map-by slot:PE=CORES (or --bind-to none), or srun --cpus-per-task=CORES";
  std::map<std::string, int> ranks_on;
  for (auto const& rank : ranks) ++ranks_on[rank.host];
  auto const first = [&](auto const& faulty) { return std::find_if(ranks.begin(), ranks.end(), faulty); };

  if (auto const rank = first([](auto const& r) { return r.threads > r.processors; }); rank != ranks.end())
    return {{fmt::format("{} threads are bound to {} processor(s) ({} on {}). Give each rank more cores with {}, or "
                         "lower --kokkos-num-threads.",
                         rank->threads, rank->processors, rank->binding, rank->host, more_cores),
             true}};
  auto const confined = [&](auto const& r) {
    return r.cores == 1 && r.processors == r.threads && r.host_cores >= 2 * ranks_on[r.host];
  };
  if (auto const rank = first(confined); rank != ranks.end())
    return {{fmt::format("a rank is bound to one of the {} cores of {}. To use the others, start it with {}.",
                         rank->host_cores, rank->host, more_cores)}};
  if (first([](auto const& r) { return r.threads > 1 && !r.threads_bound; }) != ranks.end())
    return {
        {"threads are not bound to cores, which can halve the speed. Set OMP_PROC_BIND=spread OMP_PLACES=threads."}};
  return {};
}

}  // namespace

std::vector<Warning> placement_warnings(std::vector<Placement> const& ranks, bool gpu) {
  return gpu ? gpu_warnings(ranks) : thread_warnings(ranks);
}

std::string check_architecture(std::string const& built, std::string const& found) {
  if (built == found) return {};
  auto const facts = fmt::format("this granary was built for {}, but the GPU is {}", built, found);
  auto const cure = fmt::format("Build it against a Kokkos for {}.", found);
  // NVIDIA's machine code runs on later minor versions of the same major one; the last digit is the minor version.
  auto const major = [](std::string const& name) { return name.substr(0, name.size() - 1); };
  if (built.starts_with("sm_") && major(built) == major(found) && built < found)
    return fmt::format("{}, so it may run slowly. {}", facts, cure);
  throw ResourceError(fmt::format("{}. {}", facts, cure));
}

}  // namespace granary::runtime
