// Times granary and its native peers in turn, and prints granary's ratio to each.
//
//   granary-peers [--rounds N] [WORD...]     only the contests whose title has one of the words
//   mpirun -n 2 granary-peers                pingpong instead
#include <fmt/format.h>

#include <functional>
#include <map>

#include "apps/text/results_text.hpp"
#include "apps/text/table.hpp"
#include "core/fft/host/driver.hpp"
#include "core/fit/host/driver.hpp"
#include "core/jacobi/host/driver.hpp"
#include "core/lu/host/driver.hpp"
#include "core/nbody/host/driver.hpp"
#include "core/pingpong/host/driver.hpp"
#include "core/poisson/host/driver.hpp"
#include "core/runtime/host/session.hpp"
#include "core/stream/host/driver.hpp"
#include "io/text/text.hpp"
#include "tests/peers/peers.hpp"

namespace {

using namespace granary;
using runtime::Context;
using runtime::Precision;

/// One of granary's rates, and the peer's in the same unit.
struct Pair {
  Measurement ours;
  double theirs;
  std::string remark = {};  ///< such as which peer, where a rate has several
};
using Pairs = std::vector<Pair>;

struct Contest {
  std::string title;
  std::function<Pairs(Context const&)> round;
};

Pairs stream_round(Context const& context, Index n) {
  auto const ours = stream::benchmark(context, n, Precision::f64);
  auto const seconds = peers::stream(n);
  constexpr double arrays[] = {2, 2, 3, 3, 2};
  Pairs pairs;
  for (std::size_t k = 0; k < ours.size(); ++k)
    pairs.push_back({ours[k], arrays[k] * 8e-9 * static_cast<double>(n) / seconds[k]});
  return pairs;
}

template <class T>
Pairs nbody_round(Context const& context, Index n) {
  constexpr double softening = 0.01;
  constexpr auto precision = runtime::precision_of<T>;
  auto state = nbody::plummer_sphere(n);
  nbody::round_to(state, precision);
  auto const ours = nbody::simulate(context, state, {1, 1e-3, softening, precision}).rate;
  std::vector<T> bodies(4 * n);
  for (Index i = 0; i < n; ++i) {
    for (int axis = 0; axis < 3; ++axis) bodies[4 * i + axis] = static_cast<T>(state.position[3 * i + axis]);
    bodies[4 * i + 3] = static_cast<T>(state.mass[i]);
  }
  std::vector<T> accelerations;
  double const seconds = peers::nbody<T>(bodies, softening, accelerations);
  std::vector<double> const found(accelerations.begin(), accelerations.end());
  peers::require(nbody::check_accelerations(state, softening, found, precision).passed(), "n-body");
  return {{ours, 1e-9 * std::pow(static_cast<double>(n), 2) / seconds}};
}

Pairs jacobi_round(Context const& context, std::vector<Index> const& grid) {
  jacobi::Domain const domain(grid, {}, 1);
  jacobi::require_memory(context, domain, Precision::f64, false, 0);
  auto const ours = jacobi::relax(context, domain, std::nullopt, {.iterations = 100}).rates;
  constexpr int sweeps = 20;  // the peer's rate does not depend on their number
  double const seconds = peers::jacobi(grid[0], grid.size() == 3 ? grid[1] : 1, grid.back(), sweeps);
  double const theirs = 1e-9 * sweeps * static_cast<double>(domain.interior().cells()) / seconds;
  return {{ours[0], theirs}, {ours[1], theirs}};
}

Pairs lu_round(Context const& context, Index n) {
  lu::require_memory(context, {n}, 0);
  auto const ours = lu::factor_and_solve(context, std::nullopt, {n}).rates.front();
  return {{ours, 1e-9 * ours.flops / peers::lu(n).factor}};
}

/// Column-major, with the right-hand side as a last column.
std::vector<double> generated_system(lu::Settings const& settings) {
  Index const n = settings.n;
  std::vector<double> system(n * (n + 1));
  lu::generate_by_rows(settings, [&](Index first, Index rows, std::span<double const> slab) {
    for (Index j = 0; j <= n; ++j) std::copy_n(&slab[j * rows], rows, &system[first + j * n]);
  });
  return system;
}

/// Against the vendor's f64 solve, and against its own mixed solve of the same system.
Contest mixed_contest(std::string title, lu::Settings const& settings) {
  auto round = [settings, system = std::vector<double>()](Context const& context) mutable {
    lu::require_memory(context, settings, 1);
    auto const ours = lu::factor_and_solve(context, std::nullopt, settings).rates.front();
    if (ours.name != "lu.solve") throw std::runtime_error("refinement stalled");
    if (system.empty()) system = generated_system(settings);
    auto const exact = peers::lu(settings.n);
    return Pairs{{ours, 1e-9 * ours.flops / (exact.factor + exact.solve), "f64 solve"},
                 {ours, 1e-9 * ours.flops / peers::mixed_solve(settings.n, system), "mixed solve"}};
  };
  return {std::move(title), std::move(round)};
}

Pairs fit_round(Context const& context) {
  fit::MuonBenchmark benchmark(fit::MuonBenchmark::default_bins);
  auto const ours = fit::run_fit(context, benchmark.problem);
  auto const& v = ours.result.values;
  std::vector<double> counts;
  std::vector<double> parameters;
  std::vector<double> sums;
  for (std::size_t h = 0; h < benchmark.problem.sets.size(); ++h) {
    counts.insert(counts.end(), benchmark.problem.sets[h].y.begin(), benchmark.problem.sets[h].y.end());
    parameters.insert(parameters.end(), {v[4 + 2 * h], v[0], v[1], v[2], v[5 + 2 * h], v[3]});
  }
  double const seconds = peers::fit(counts, parameters, sums);
  double statistic = 0;
  for (std::size_t first = 0; first < sums.size(); first += peers::fit_sums) {
    statistic += sums[first];
    // At the minimum, the slope along a histogram's own phase is nothing beside the curvature.
    peers::require(std::pow(sums[first + 5], 2) < 1e-6 * sums[first + 21], "fit");
  }
  peers::require(std::abs(statistic / ours.result.minimum - 1) < 1e-10, "fit");
  return {{ours.rate, 1e-9 * static_cast<double>(counts.size()) / seconds}};
}

Pairs peaks_round(Context const& context, int peaks) {
  constexpr Index bins = 4'000'000;
  auto problem = fit::peaks_on_a_slope(peaks, bins);
  auto const ours = fit::run_fit(context, problem);
  if (!ours.result.converged) throw std::runtime_error("the fit did not converge: " + ours.result.failure);
  std::vector<double> sums;
  double const seconds = peers::peaks(problem.sets.front().y, ours.result.values, sums);
  peers::require(std::abs(sums.back() / ours.result.minimum - 1) < 1e-10, "peaks");
  // At the minimum there is no slope, and the curvature is close to the inverse of the covariance.
  std::size_t const n = problem.parameters.size();
  for (std::size_t i = 0; i < n; ++i) {
    double product = 0;
    for (std::size_t j = 0; j < n; ++j)
      product += sums[std::max(i, j) * (n + 1) + std::min(i, j)] * ours.result.covariance[i * n + j];
    peers::require(std::pow(sums[n * (n + 1) + i], 2) < 1e-4 * sums[i * (n + 2)] && std::abs(product - 1) < 0.02,
                   "peaks");
  }
  return {{ours.rate, 1e-9 * bins / seconds, fmt::format("whole fit {:.3g} s", ours.seconds)}};
}

/// hypre has no threads, so these run on several ranks of one thread each.
std::vector<Contest> poisson_contests() {
  std::vector<Contest> all;
#ifdef PEERS_WITH_HYPRE
  for (auto const& grid : {std::vector<Index>{2049, 2049}, {3000, 1700}, {193, 193, 193}})
    all.push_back({fmt::format("poisson-{}d", grid.size()), [grid](Context const& context) {
                     poisson::Domain const domain({grid}, context.ranks.size());
                     poisson::require_memory(context, domain, {.f = true});
                     poisson::Settings const settings;
                     auto const ours = poisson::solve_generated(context, domain, nullptr, settings);
                     Index const points = domain.whole().cells();
                     double highest = 0;
                     double const seconds = peers::poisson(
                         grid, [&](Index point) { return poisson::generated_source(point, points); },
                         settings.tolerance, highest);
                     peers::require(std::abs(highest / ours.highest - 1) < 1e-6, "hypre");
                     return Pairs{{ours.rate, 1e-6 * static_cast<double>(points) / seconds}};
                   }});
#endif
  return all;
}

std::vector<Contest> contests_of_two_ranks() {
  std::vector<Contest> all = poisson_contests();
  for (int const power : {3, 10, 16, 20, 24, 28})
    all.push_back(
        {"pingpong", [bytes = Index{1} << power](Context const& context) {
           auto const ours = pingpong::between_ranks(context, {bytes}).front();
           auto const size = static_cast<double>(bytes);
           return Pairs{{ours, 1e-9 * size / peers::pingpong(bytes, static_cast<Index>(ours.bytes / size / 2))}};
         }});
  return all;
}

std::vector<Contest> contests(bool gpu) {
  Index const bodies = gpu ? 270336 : 32768;
  Index const side = gpu ? 16384 : 8192;
  std::vector<Contest> all{
      {"stream", [=](auto const& c) { return stream_round(c, Index{1} << (gpu ? 28 : 26)); }},
      {"jacobi-2d",
       [=](auto const& c) {
         return jacobi_round(c, {side, side});
       }},
      {"jacobi-3d",
       [](auto const& c) {
         return jacobi_round(c, {512, 512, 512});
       }},
      {"nbody-f32", [=](auto const& c) { return nbody_round<float>(c, bodies); }},
      {"nbody-f64", [=](auto const& c) { return nbody_round<double>(c, bodies); }},
      {"fit", fit_round},
  };
  for (int const peaks : {3, 6, 12})
    all.push_back(
        {fmt::format("fit-{}-parameters", 3 * peaks + 2), [=](auto const& c) { return peaks_round(c, peaks); }});
  for (Index const n : gpu ? std::vector<Index>{1000, 2000, 4500, 8192, 16384, 45000} : std::vector<Index>{4500})
    all.push_back({fmt::format("lu-{}", n), [n](auto const& c) { return lu_round(c, n); }});
#ifndef PEERS_WITHOUT_FFT
  all.push_back({"fft", [n = Index{gpu ? 512 : 256}](Context const& context) {
                   auto const ours = fft::transform(context, std::nullopt, {{n, n, n}}).rate;
                   auto const points = static_cast<double>(n * n * n);
                   return Pairs{{ours, 5e-9 * points * std::log2(points) / peers::fft(n)}};
                 }});
#endif
  Index const n = gpu ? 45000 : 4500;
  all.push_back(mixed_contest("mixed-condition-1e4", {n, Precision::f64, 1e4, true}));
  all.push_back(mixed_contest("mixed-uniform", {n, Precision::f64, std::nullopt, true}));
  return all;
}

/// For each rate, the round whose ratio is the median.
std::vector<app::Row> run(Contest const& contest, Context const& context, Index rounds) {
  std::map<std::size_t, Pairs> by_rate;
  for (Index round = 0; round < rounds; ++round) {
    Pairs const pairs = contest.round(context);
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      if (!pairs[k].ours.verified()) throw std::runtime_error(pairs[k].ours.name + " failed verification");
      by_rate[k].push_back(pairs[k]);
    }
  }
  auto const ratio = [](Pair const& pair) { return pair.ours.value / pair.theirs; };
  std::vector<app::Row> rows;
  for (auto& [k, pairs] : by_rate) {
    std::sort(pairs.begin(), pairs.end(), [&](auto const& a, auto const& b) { return ratio(a) < ratio(b); });
    auto const& median = pairs[(pairs.size() - 1) / 2];
    auto const& ours = median.ours;
    rows.push_back({contest.title, ours.name, ours.size, ours.precision, app::rate_text(ours.value),
                    app::rate_text(median.theirs), ours.unit, fmt::format("{:.3f}", ratio(median)),
                    fmt::format("{:.3f}-{:.3f}", ratio(pairs.front()), ratio(pairs.back())), ours.shape,
                    median.remark});
  }
  return rows;
}

int compare(std::vector<std::string> words) {
  Index rounds = 3;
  if (words.size() >= 2 && words[0] == "--rounds") {
    rounds = io::parse_integer(words[1]).value_or(0);
    words.erase(words.begin(), words.begin() + 2);
  }
  runtime::MpiSession const mpi;
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  auto chosen = ranks.size() == 2 ? contests_of_two_ranks() : contests(runtime::build().gpu);
  std::erase_if(chosen, [&](Contest const& contest) {
    return !words.empty() && std::none_of(words.begin(), words.end(), [&](auto const& word) {
      return contest.title.find(word) != std::string::npos;
    });
  });
  if (rounds < 1 || chosen.empty() || ranks.size() > 2)
    throw InputError(
        "usage: granary-peers [--rounds N] [stream] [jacobi] [nbody] [fit] [lu] [mixed] [fft]; on two ranks [poisson] "
        "[pingpong]");

  runtime::KokkosSession const session(ranks, {});
  for (auto const& warning : session.warnings()) fmt::print(stderr, "warning: {}\n", warning.text);
  runtime::Tuner tuner;
  Context context{ranks, session.budget(), &tuner, std::nullopt};
  context.direct_mpi = runtime::mpi_reads_device_memory();
  std::vector<app::Row> rows{{"contest", "rate", "size", "", "granary", "peer", "unit", "ratio", "range", "shape", ""}};
  int status = 0;
  for (auto& contest : chosen) {
    fmt::print(stderr, "timing {}\n", contest.title);
    try {
      for (auto& row : run(contest, context, rounds)) rows.push_back(std::move(row));
    } catch (runtime::TooLarge const& error) {
      fmt::print(stderr, "skipped: {}\n", error.what());
    } catch (std::runtime_error const& error) {
      fmt::print(stderr, "FAILED: {}\n", error.what());
      status = 1;
    }
    contest.round = nullptr;  // with any data that it kept
  }
  if (ranks.is_root())
    app::print(fmt::format("{}\n\n{}", session.placements().front().device.name, app::table_text(rows, "llrlrrlrlll")));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return compare({argv + 1, argv + argc});
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
