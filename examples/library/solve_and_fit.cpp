// Solves a linear system and fits a curve, both on Views that this program fills on the device.
#include <cmath>
#include <cstdio>
#include <granary/fit.hpp>
#include <granary/lu.hpp>

using granary::Exec;

/// A chain of unit springs, pulled at one end. The far end moves by 1 / (n + 1).
bool solve_springs(Exec const& exec, int n) {
  granary::Matrix<double> const stiffness("stiffness", n, n);
  granary::Matrix<double> const force("force", n, 1);
  Kokkos::parallel_for(
      "assemble", Kokkos::RangePolicy<Exec>(exec, 0, n), KOKKOS_LAMBDA(int i) {
        stiffness(i, i) = 2;
        if (i > 0) stiffness(i, i - 1) = stiffness(i - 1, i) = -1;
        force(i, 0) = i == 0 ? 1 : 0;
      });

  auto const factors = granary::lu::factor(exec, stiffness);
  auto const shift = granary::lu::solve(exec, factors, force);

  double const far_end = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), shift)(n - 1, 0);
  std::printf("the far end moves by %.6f; the determinant is %.1f\n", far_end,
              std::pow(10, granary::lu::determinant(exec, factors).log10_abs));
  return std::abs(far_end * (n + 1) - 1) < 1e-9;
}

/// Whole counts from a decay with a lifetime of 2.5.
bool fit_decay(Exec const& exec, int bins) {
  granary::Vector<double> const time("time", bins);
  granary::Vector<double> const counts("counts", bins);
  Kokkos::parallel_for(
      "count", Kokkos::RangePolicy<Exec>(exec, 0, bins), KOKKOS_LAMBDA(int i) {
        time(i) = 10 * (i + 0.5) / bins;
        counts(i) = round(5000 * exp(-time(i) / 2.5));
      });

  auto const result = granary::fit::fit(exec, "n * exp(-x / tau)", {{time, counts}}, {{"n", 1000}, {"tau", 1}},
                                        granary::fit::Statistic::poisson);

  std::printf("tau = %.4f +- %.4f\n", result.values[1], result.errors[1]);
  return result.converged && std::abs(result.values[1] - 2.5) < result.errors[1];
}

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  try {
    return solve_springs(Exec(), 499) && fit_decay(Exec(), 200) ? 0 : 1;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
