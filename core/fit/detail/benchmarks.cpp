// The seeded problems that `granary fit` solves without an input.
#include <numbers>

#include "core/fit/host/driver.hpp"
#include "core/fit/host/rows.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/random.hpp"

namespace granary::fit {

using namespace runtime;

namespace detail {

/// By inversion, which takes about `mean` steps.
KOKKOS_INLINE_FUNCTION double poisson_count(double mean, double uniform) {
  double probability = ::exp(-mean);
  int count = 0;
  for (double below = probability; below < uniform && probability > 0; below += probability)
    probability *= mean / ++count;
  return count;
}

constexpr double duration = 10;  // microseconds; with the default bins, each is 0.0244140625 ns wide
constexpr double true_asymmetry = 0.25;
constexpr double true_rate = 0.3;
constexpr double true_field = 73000;
constexpr double true_background = 2;
constexpr double true_norm = 1000;

std::vector<double> draw_histogram(Exec const& exec, int histogram, Index bins, double phase) {
  constexpr double turn = 2 * std::numbers::pi;
  double const width = duration / static_cast<double>(bins);
  auto const counts = allocate<Vector<double>>("granary::fit::counts", bins);
  Kokkos::parallel_for(
      "granary::fit::generate", Range(exec, 0, bins), KOKKOS_LAMBDA(Index bin) {
        double const t = (static_cast<double>(bin) + 0.5) * width;
        double const precession = ::cos(turn * (0.01355388094 * true_field * t + phase / 360));
        double const asymmetry = true_asymmetry * ::exp(-true_rate * true_rate * t * t / 2) * precession;
        double const mean = 0.0244140625 * (true_norm * ::exp(-t / 2.1969811) * (1 + asymmetry) + true_background);
        counts(bin) = poisson_count(mean, uniform_pair(1936, bin, histogram).first);
      });
  return to_host(exec, counts);
}

/// Each row's height, centre, width and background, and its counts.
void draw_peaks(Exec const& exec, Vector<double> const& truth, Vector<double> const& counts) {
  constexpr Index bins = PeakBenchmark::bins;
  Kokkos::parallel_for(
      "granary::fit::generate", Range(exec, 0, static_cast<Index>(counts.size())), KOKKOS_LAMBDA(Index i) {
        auto const shape = uniform_pair(1937, i / bins, 0);
        auto const level = uniform_pair(1937, i / bins, 1);
        double const p[] = {150 + 100 * level.first, 29 + 6 * shape.first, 3 + 2 * shape.second,
                            10 + 20 * level.second};
        double const distance = (static_cast<double>(i % bins) + 0.5 - p[1]) / p[2];
        counts(i) = poisson_count(p[0] * ::exp(-distance * distance / 2) + p[3], uniform_pair(1938, i, 0).first);
        if (i % bins < 4) truth(i / bins * 4 + i % bins) = p[i % bins];
      });
}

/// Peak k of `peaks` along x from 0 to 1: its height, centre and width.
struct DrawnPeak {
  double height, centre, width;

  KOKKOS_INLINE_FUNCTION DrawnPeak(int k, int peaks)
      : height(20 + 5 * (k % 4)), centre((k + 0.5) / peaks), width((0.15 + 0.02 * (k % 3)) / peaks) {}
};

constexpr double true_level = 30;
constexpr double true_decay = 1.5;

std::vector<double> draw_peaks_on_a_slope(Exec const& exec, int peaks, Index bins) {
  auto const counts = allocate<Vector<double>>("granary::fit::counts", bins);
  Kokkos::parallel_for(
      "granary::fit::generate", Range(exec, 0, bins), KOKKOS_LAMBDA(Index bin) {
        double const x = (static_cast<double>(bin) + 0.5) / static_cast<double>(bins);
        double mean = true_level * ::exp(-true_decay * x);
        for (int k = 0; k < peaks; ++k) {
          DrawnPeak const peak(k, peaks);
          double const distance = (x - peak.centre) / peak.width;
          mean += peak.height * ::exp(-distance * distance / 2);
        }
        counts(bin) = poisson_count(mean, uniform_pair(1939, bin, 0).first);
      });
  return to_host(exec, counts);
}

}  // namespace detail

Problem peaks_on_a_slope(int peaks, Index bins) {
  Problem problem{"level * exp(-decay * x)",
                  {{std::vector<double>(bins), detail::draw_peaks_on_a_slope(Exec(), peaks, bins), {}, {}}},
                  {{"level", 1.1 * detail::true_level}, {"decay", 0.9 * detail::true_decay}},
                  Statistic::poisson};
  for (Index bin = 0; bin < bins; ++bin)
    problem.sets[0].x[bin] = (static_cast<double>(bin) + 0.5) / static_cast<double>(bins);
  for (int k = 0; k < peaks; ++k) {
    detail::DrawnPeak const peak(k, peaks);
    auto const add = [&](char const* stem, double start) {
      return problem.parameters.emplace_back(minimize::Parameter{stem + std::to_string(k), start}).name;
    };
    problem.formula += " + " + add("height", 0.9 * peak.height);
    problem.formula += " * gauss(x, " + add("centre", peak.centre + 0.2 * peak.width);
    problem.formula += ", " + add("width", 1.1 * peak.width) + ')';
  }
  return problem;
}

PeakBenchmark::PeakBenchmark(Index fits) {
  Exec const exec;
  auto const drawn = allocate<Vector<double>>("granary::fit::truth", 4 * fits);
  auto const counts = allocate<Vector<double>>("granary::fit::counts", fits * bins);
  detail::draw_peaks(exec, drawn, counts);
  truth = to_host(exec, drawn);
  problem.formula = "height * gauss(x, centre, width) + background";
  problem.parameters = {{"height", 200}, {"centre", 32}, {"width", 4}, {"background", 20}};
  problem.y = to_host(exec, counts);
  for (Index bin = 0; bin < bins; ++bin) problem.x.push_back(static_cast<double>(bin) + 0.5);
  for (Index i = 0; i < 4 * fits; ++i) problem.starts.push_back(problem.parameters[i % 4].value);
}

MuonBenchmark::MuonBenchmark(Index bins) {
  // x in microseconds, N0 and B in counts per nanosecond, the field in gauss and the phase in degrees.
  problem.formula =
      "0.0244140625 * (N0 * exp(-x / 2.1969811) * (1 + A * exp(-(rate * x)^2 / 2) * "
      "cos(2 * pi * 0.01355388094 * field * x + phase * pi / 180)) + B)";
  problem.statistic = Statistic::poisson;
  auto const add = [&](std::string const& name, double true_value, double start) {
    problem.parameters.push_back({name, start});
    truth.push_back(true_value);
  };
  add("A", detail::true_asymmetry, 0.23);
  add("rate", detail::true_rate, 0.33);
  add("field", detail::true_field, detail::true_field + 0.2);
  add("B", detail::true_background, 2.5);
  std::vector<double> x(bins);
  for (Index bin = 0; bin < bins; ++bin)
    x[bin] = (static_cast<double>(bin) + 0.5) * (detail::duration / static_cast<double>(bins));
  for (int histogram = 0; histogram < histograms; ++histogram) {
    auto const suffix = '_' + std::to_string(histogram);
    double const phase = 10 + 22.5 * histogram;
    add("N0" + suffix, detail::true_norm, 980);
    add("phase" + suffix, phase, phase + 5);
    problem.sets.push_back({x,
                            detail::draw_histogram(Exec(), histogram, bins, phase),
                            {},
                            {{"N0", "N0" + suffix}, {"phase", "phase" + suffix}}});
  }
}

Check MuonBenchmark::check(minimize::Result const& result) const {
  Check pulls{0, 5};
  for (std::size_t i = 0; i < truth.size(); ++i)
    note_error(pulls.error, (std::abs(result.values[i]) - truth[i]) / result.errors[i]);  // the rate's sign is free
  return pulls;
}

}  // namespace granary::fit
