// What a Kokkos tool sees of granary.
#include <set>

#include "core/amplitude/host/driver.hpp"
#include "core/fit/host/driver.hpp"
#include "core/jacobi/host/driver.hpp"
#include "core/lu/host/driver.hpp"
#include "core/nbody/host/driver.hpp"
#include "core/stream/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

struct Seen {
  std::set<std::string> kernels;
  int allocations = 0;
};

Seen watch_all_kernels(int repeat) {
  static Seen seen;
  seen = {};
  namespace tools = Kokkos::Tools::Experimental;
  auto const launched = [](char const* label, std::uint32_t, std::uint64_t*) { seen.kernels.insert(label); };
  tools::set_begin_parallel_for_callback(launched);
  tools::set_begin_parallel_reduce_callback(launched);
  tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, char const*, void const*, std::uint64_t) { ++seen.allocations; });
  auto const with = context(repeat);
  auto const precision = runtime::Precision::f64;
  stream::benchmark(with, 1000, precision);
  nbody::simulate(with, nbody::plummer_sphere(600), {repeat, 1e-3, 0.01, precision});
  jacobi::relax(with, jacobi::Domain({300, 300}, {}, 1), std::nullopt, {.iterations = repeat});
  for (auto problem : {fit::MuonBenchmark(1000).problem, fit::peaks_on_a_slope(3, 1000)}) fit::run_fit(with, problem);
  lu::factor_and_solve(with, std::nullopt, {300});
  amplitude::DalitzBenchmark const dalitz(5000);
  amplitude::analyse(with, dalitz.model, dalitz.sources, {.projects = true});
  tools::set_begin_parallel_for_callback(nullptr);
  tools::set_begin_parallel_reduce_callback(nullptr);
  tools::set_allocate_data_callback(nullptr);
  return seen;
}

TEST(Profiling, KernelsAreLabelledAndTimedLoopsAllocateNothing) {
  Seen const first = watch_all_kernels(1);  // Kokkos's own scratch grows in this one
  EXPECT_GT(first.kernels.size(), 20U);
  for (auto const& label : first.kernels)
    EXPECT_TRUE(label.starts_with("granary::") || label.starts_with("Kokkos")) << label;
  int const once = watch_all_kernels(1).allocations;
  EXPECT_GT(once, 0);
  EXPECT_EQ(watch_all_kernels(4).allocations, once);
}

}  // namespace granary::test
