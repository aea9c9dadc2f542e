#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <granary/wilson.hpp>

#include "core/wilson/detail/convergence.hpp"
#include "core/wilson/detail/solver.hpp"
#include "core/wilson/detail/traversal.hpp"
#include "core/wilson/detail/verifier.hpp"
#include "core/wilson/host/driver.hpp"
#include "tests/core/device_support.hpp"
#include "tests/core/wilson/wilson_support.hpp"

namespace granary::test {

using namespace wilson;

/// A lattice that all ranks know as a whole, and of which each hands its block to the library.
class Shared {
 public:
  Shared(Lattice const& lattice, Numbers const& links, MPI_Comm comm = MPI_COMM_WORLD)
      : lattice_(lattice), comm_(comm), links_(to_device(own(links, link_width))) {}

  /// This rank's sites of one or more fields.
  [[nodiscard]] Numbers own(Numbers const& whole, Index width = spinor_width) const {
    Block const block = block_of(comm_, lattice_);
    Numbers part;
    for (Index site = 0; site < std::ssize(whole) / width; ++site) {
      Coordinates const x = coordinates_of(lattice_.extents, site);
      bool mine = true;
      for (int mu = 0; mu < 4; ++mu)
        mine = mine && x[mu] >= block.start[mu] && x[mu] < block.start[mu] + block.extents[mu];
      if (mine) part.insert(part.end(), whole.begin() + site * width, whole.begin() + (site + 1) * width);
    }
    return part;
  }

  [[nodiscard]] Numbers apply(Action const& action, Numbers const& in, bool adjoint = false) const {
    auto const field = to_device(own(in));
    wilson::apply(Exec(), comm_, lattice_, links_, action, field, field, adjoint);
    return to_host(field);
  }

  Numbers solve(Action const& action, Numbers const& b, Inverter const& inverter = {}) {
    auto const x = to_device(own(b));
    solved = wilson::solve(Exec(), comm_, lattice_, links_, action, x, to_device(own(b)), inverter);
    return to_host(x);
  }

  [[nodiscard]] Operator make_operator(Action const& action) const { return {Exec(), comm_, lattice_, links_, action}; }

  [[nodiscard]] Observables observe() const { return wilson::observe(Exec(), comm_, lattice_, links_); }

  static Vector<Complex> to_device(Numbers const& values) {
    return runtime::to_device(Exec(), "granary::test::field", std::vector<Complex>(values.begin(), values.end()));
  }
  static Numbers to_host(Vector<Complex> const& field) {
    Numbers values;
    for (Complex const& z : runtime::to_host(Exec(), field)) values.emplace_back(z.real(), z.imag());
    return values;
  }

  std::vector<Solved> solved;

 private:
  Lattice lattice_;
  MPI_Comm comm_;
  Vector<Complex> links_;
};

/// Split along each direction in turn, and with four ranks along two at once. Rows are shorter and longer than vectors.
std::vector<Lattice> lattices() {
  Index const ranks = runtime::Ranks(MPI_COMM_WORLD).size();
  Coordinates const extents[] = {{6, 2, 4, 2}, {18, 2, 2, 4}, {2, 6, 4, 2}, {16, 4, 2, 2}};
  std::vector<Lattice> all;
  for (int mu = 0; mu < 4; ++mu) {
    Lattice lattice{extents[mu], Coordinates{1, 1, 1, 1}};
    lattice.extents[mu] *= ranks;
    (*lattice.geometry)[mu] = ranks;
    all.push_back(lattice);
  }
  if (ranks == 4)
    all.insert(all.end(), {{{4, 8, 2, 4}, Coordinates{2, 2, 1, 1}}, {{4, 2, 4, 8}, Coordinates{1, 1, 2, 2}}});
  return all;
}

TEST(MpiWilson, OperatorMatchesItsDefinitionOnAnyDevice) {
  std::vector<Action> const actions{{0.3, {-1, 0, 1, -1}, 0.4, 3}, {-0.2, {0, -1, -1, 0}, 1.7, 1}, {0.1, {1, 1, 0, 1}}};
  std::size_t trial = 0;
  for (Lattice const& lattice : lattices())
    for (bool const special : {true, false}) {
      SmallDevice const device(devices()[trial % devices().size()]);
      Action const& action = actions[trial++ % actions.size()];
      Index const volume = volume_of(lattice.extents);
      Numbers const links = special ? random_su3(4 * volume, 1) : random_numbers(link_width * volume, 1);
      Numbers const psi = random_numbers(spinor_width * volume, 2);
      Shared const shared(lattice, links);
      for (bool const adjoint : {false, true})
        EXPECT_LT(distance(shared.apply(action, psi, adjoint),
                           shared.own(plain_wilson(lattice.extents, links, action, psi, adjoint))),
                  1e-13)
            << trial;
    }
}

TEST(MpiWilson, IsGaugeCovariantAndGammaFiveHermitian) {
  Lattice const lattice = lattices()[1];
  Index const volume = volume_of(lattice.extents);
  Numbers const links = random_su3(4 * volume, 3);
  Numbers const rotation = random_su3(volume, 4);
  Numbers const psi = random_numbers(spinor_width * volume, 5);
  Numbers const chi = random_numbers(spinor_width * volume, 6);
  Action const action{0.2, {1, -1, 0, -1}, 0.7};
  Shared const shared(lattice, links);
  Shared const turned(lattice, gauge_transformed(lattice.extents, links, rotation));
  EXPECT_LT(distance(turned.apply(action, rotated(rotation, psi)),
                     rotated(shared.own(rotation, 9), shared.apply(action, psi))),
            1e-13);
  EXPECT_NEAR(turned.observe().spatial, shared.observe().spatial, 1e-15);
  EXPECT_NEAR(turned.observe().temporal, shared.observe().temporal, 1e-15);

  EXPECT_LT(distance(gamma_five(shared.apply(action, gamma_five(psi))), shared.apply(action, psi, true)), 1e-13);
  Number const left = inner(shared.own(chi), shared.apply(action, psi));
  Number const right = inner(gamma_five(shared.apply(action, gamma_five(chi))), shared.own(psi));
  std::array<double, 3> sums{(left - right).real(), (left - right).imag(), std::abs(left)};
  runtime::Ranks(MPI_COMM_WORLD).sum(sums);
  EXPECT_LT(std::hypot(sums[0], sums[1]), 1e-12 * sums[2]);
}

TEST(MpiWilson, EverySolverFindsKnownSolutions) {
  std::size_t trial = 0;
  for (Lattice const& lattice : lattices()) {
    Index const volume = volume_of(lattice.extents);
    Numbers const links = random_su3(4 * volume, 7);
    Action const action{0.5, {1, -1, 0, -1}, 0.8};
    // The second is too small for f32, and the third is zero.
    Numbers x;
    Numbers b;
    for (double const scale : {1.0, 1e-60, 0.0}) {
      Numbers one = random_numbers(spinor_width * volume, 8 + x.size());
      for (Number& z : one) z *= scale;
      Numbers const image = plain_wilson(lattice.extents, links, action, one, false);
      x.insert(x.end(), one.begin(), one.end());
      b.insert(b.end(), image.begin(), image.end());
    }
    Shared shared(lattice, links);
    for (bool const mixed : {false, true}) {
      SmallDevice const device(devices()[trial % devices().size()]);
      Method const method = (trial + (mixed ? 1 : 0)) % 2 == 0 ? Method::cg : Method::bicgstab;
      Numbers const found = shared.solve(action, b, {method, 1e-12, 200, mixed, 0.01, trial != 1});
      EXPECT_LT(distance(found, shared.own(x)), 1e-10);
      for (Solved const& solved : shared.solved)
        EXPECT_TRUE(solved.converged && solved.residual < 1.01e-12) << solved.residual;
      EXPECT_GT(shared.solved[1].iterations, 5);
      EXPECT_EQ(shared.solved[2].iterations, 0);
    }
    ++trial;
  }
}

TEST(Wilson, RightHandSidesAreSolvedAsIfAloneAlsoBeyondTwelve) {
  Lattice const lattice{{4, 2, 2, 4}};
  Index const length = spinor_width * volume_of(lattice.extents);
  Shared shared(lattice, random_su3(4 * volume_of(lattice.extents), 9), MPI_COMM_SELF);
  Numbers const b = random_numbers(14 * length, 10);
  Numbers const all = shared.solve({-1}, b, {.mixed = true});
  for (Index const rhs : {0, 11, 13}) {
    auto const part = [&](Numbers const& of) {
      return Numbers(of.begin() + rhs * length, of.begin() + (rhs + 1) * length);
    };
    EXPECT_EQ(shared.solve({-1}, part(b), {.mixed = true}), part(all));
  }
}

TEST(MpiWilson, AnOperatorServesManyCallsOfAnyKind) {
  Index const ranks = runtime::Ranks(MPI_COMM_WORLD).size();
  Lattice const lattice{{4, 2, 2, 2 * ranks}};
  Index const volume = volume_of(lattice.extents);
  Numbers const links = random_su3(4 * volume, 21);
  Action const action{0.3};
  Shared shared(lattice, links);
  Operator made = shared.make_operator(action);
  Operator wilson = std::move(made);
  unsigned seed = 22;
  // The count grows and shrinks, and the inverter changes.
  for (auto const& [count, inverter] : std::vector<std::pair<Index, Inverter>>{
           {1, {}}, {3, {}}, {2, {}}, {2, {.method = Method::cg}}, {13, {.mixed = true}}, {1, {.mixed = true}}}) {
    Numbers const b = random_numbers(count * spinor_width * volume, seed++);
    auto const x = Shared::to_device(shared.own(b));
    auto const solved = wilson.solve(x, Shared::to_device(shared.own(b)), inverter);
    ASSERT_EQ(std::ssize(solved), count);
    for (Solved const& one : solved) EXPECT_TRUE(one.converged);
    EXPECT_EQ(Shared::to_host(x), shared.solve(action, b, inverter));
    wilson.apply(x, x);
    EXPECT_LT(distance(Shared::to_host(x), shared.own(b)), 1e-7);
  }
  Numbers const psi = random_numbers(spinor_width * volume, seed);
  auto const field = Shared::to_device(shared.own(psi));
  wilson.apply(field, field, true);
  EXPECT_LT(distance(Shared::to_host(field), shared.own(plain_wilson(lattice.extents, links, action, psi, true))),
            1e-12);
}

TEST(Wilson, BicgstabSurvivesAnExactBreakdown) {
  // On this plane wave the Schur operator is skew, so <r, A r> is 0: BiCGStab would divide by it, and then by omega.
  Lattice const lattice{{4, 2, 2, 2}};
  Numbers b(spinor_width * 32);
  for (Index site = 0; site < 32; ++site) {
    Coordinates const x = coordinates_of(lattice.extents, site);
    if ((x[0] + x[1] + x[2] + x[3]) % 2 == 1)
      b[spinor_width * site] = std::array<Number, 4>{1, {0, 1}, -1, {0, -1}}[x[0]];
  }
  Shared shared(lattice, phase_links(lattice.extents, {}), MPI_COMM_SELF);
  Action const action{std::sqrt(8.0) - 4, {1, 1, 1, 1}};
  for (bool const mixed : {false, true}) {
    Numbers const x = shared.solve(action, b, {.max_iterations = 200, .mixed = mixed});
    EXPECT_LT(distance(plain_wilson(lattice.extents, phase_links(lattice.extents, {}), action, x, false), b), 1e-9);
    EXPECT_TRUE(shared.solved[0].converged);
    EXPECT_GT(shared.solved[0].restarts, 0);
  }
}

TEST(Wilson, MixedBicgstabStartsAgainWhenItsShadowIsSpent) {
  // The free field has few distinct eigenvalues, so <shadow, r> sinks into the rounding of f32 long before r is small.
  Lattice const lattice{{4, 4, 4, 8}};
  Numbers b(spinor_width * volume_of(lattice.extents));
  b[0] = 1;
  Shared shared(lattice, phase_links(lattice.extents, {}), MPI_COMM_SELF);
  for (double const mass : {0.1, 0.01})
    for (double const delta : {0.1, 0.001}) {
      shared.solve({mass}, b, {Method::bicgstab, 1e-12, 120, true, delta});
      EXPECT_TRUE(shared.solved[0].converged) << mass << ' ' << delta;
    }
}

TEST(Wilson, SaysSoWhenItDoesNotConverge) {
  Lattice const lattice{{4, 2, 2, 4}};
  Shared shared(lattice, random_su3(256, 11), MPI_COMM_SELF);
  Numbers const b = random_numbers(spinor_width * 64, 12);
  for (bool const mixed : {false, true}) {
    shared.solve({}, b, {.max_iterations = 3, .mixed = mixed});
    EXPECT_TRUE(!shared.solved[0].converged && shared.solved[0].iterations == 3 && shared.solved[0].residual < 0.1);
    EXPECT_EQ(shared.solved[0].ending, Ending::out_of_iterations);
    shared.solve({}, b, {.tolerance = 1e-25, .mixed = mixed});
    EXPECT_TRUE(!shared.solved[0].converged && shared.solved[0].iterations < 200 && shared.solved[0].residual < 1e-14);
    EXPECT_EQ(shared.solved[0].ending, Ending::rounding);
  }
  // A constant spinor is in the kernel of the free massless operator.
  Shared singular(lattice, phase_links(lattice.extents, {}), MPI_COMM_SELF);
  for (Method const method : {Method::bicgstab, Method::cg}) {
    singular.solve({0, {1, 1, 1, 1}}, Numbers(b.size(), 1), {method, 1e-10, 50});
    EXPECT_FALSE(singular.solved[0].converged);
  }
}

/// How and when a solve ends whose residual is `course(iteration)`, with leaps above that for BiCGStab.
std::pair<Ending, Index> follow(Inverter const& inverter, std::function<double(double)> const& course) {
  Convergence convergence(inverter, inverter.tolerance, inverter.max_iterations);
  std::mt19937 random(17);
  for (Index iteration = 1;; ++iteration) {
    double const leap = inverter.method == Method::cg ? 1 : std::pow(10, static_cast<double>(random() % 100) / 70);
    double const residual = leap * course(static_cast<double>(iteration));
    if (residual <= inverter.tolerance) return {Ending::reached, iteration};
    if (auto const ending = convergence.note(residual)) return {*ending, iteration};
  }
}

TEST(Wilson, GivesUpOnlyWhereTheResidualGetsNowhere) {
  using testing::Lt;
  using testing::Pair;
  Inverter const patient{.max_iterations = 1'000'000};
  Inverter const hasty{.max_iterations = 500};
  auto const crawls = [](double k) { return std::exp(-k / 20'000); };
  auto const climbs_first = [](double k) { return std::pow(10, 7 - std::abs(k - 3000) / 430); };
  auto const rests_late = [](double k) { return std::exp(-(std::min(k, 5000.0) + std::max(k - 13'000, 0.0)) / 500); };
  EXPECT_EQ(follow(patient, crawls).first, Ending::reached);
  EXPECT_EQ(follow(patient, climbs_first).first, Ending::reached);
  EXPECT_EQ(follow(patient, rests_late).first, Ending::reached);
  EXPECT_EQ(follow({Method::cg, 1e-3, 1'000'000}, [](double k) { return k < 20'000 ? 1 - k / 1e6 : 0; }).first,
            Ending::reached);
  EXPECT_THAT(follow(hasty, [](double k) { return 1 / k; }), Pair(Ending::out_of_iterations, 500));

  auto const rests = [](double) { return 0.2; };
  auto const swings = [](double k) { return k == 1 ? 0.001 : std::pow(10, 1 - 2 * std::cos(k / 300)); };
  EXPECT_THAT(follow(patient, rests), Pair(Ending::stalled, Lt(4500)));
  EXPECT_THAT(follow(hasty, rests), Pair(Ending::stalled, 500));
  EXPECT_THAT(follow(patient, swings), Pair(testing::AnyOf(Ending::stalled, Ending::diverged), Lt(20'000)));
  EXPECT_THAT(follow(patient, [](double k) { return std::exp(k / 10); }), Pair(Ending::diverged, Lt(300)));
  EXPECT_THAT(follow({.max_iterations = 20}, [](double k) { return k * k; }), Pair(Ending::diverged, 20));
  EXPECT_THAT(follow(patient, [](double) { return std::nan(""); }), Pair(Ending::diverged, 1));
}

TEST(Wilson, TheIterationsLeftFollowThePace) {
  Convergence convergence({}, 1e-10, 10'000);
  for (int k = 1; k <= 300; ++k) convergence.note(std::pow(10, -k / 100.0));
  EXPECT_NEAR(convergence.iterations_left(), 700, 1e-6);
}

TEST(Wilson, VerifierRejectsOneWrongNumber) {
  Coordinates const extents{4, 2, 2, 4};
  Numbers const links = random_su3(256, 13);
  Numbers const x = random_numbers(spinor_width * 64, 14);
  auto const b = Shared::to_device(plain_wilson(extents, links, {}, x, false));
  auto const u = Shared::to_device(links);
  Gauge const gauge({Exec(), runtime::Ranks(), Partition({extents}, 1)}, u.data());
  Verifier verifier(gauge, hops_of({}));
  for (double const error : {0.0, 1e-7, 1e300, std::nan("")}) {
    Numbers changed = x;
    changed[100] += error;
    Solved solved;
    verifier.judge(solved, 1e-10, Shared::to_device(changed).data(), b.data());
    EXPECT_EQ(solved.converged, error == 0) << error;
  }
}

/// The pion correlator of a point source at the origin, by solving and from the sum over momenta.
TEST(MpiWilson, LinksWithPhasesGiveTheFreeCorrelator) {
  Index const ranks = runtime::Ranks(MPI_COMM_WORLD).size();
  PhaseCase const twisted = phase_case().value_or(PhaseCase{{4, 2, 4, 8}, {0.3, 0.1, 0}, {0.7, {1, 1, 1, -1}}});
  if (twisted.extents[3] % (2 * ranks) != 0) GTEST_SKIP() << "the lattice cannot be divided among these ranks";
  Coordinates const& extents = twisted.extents;
  Index const volume = volume_of(extents);
  Index const slice = spinor_width * volume / extents[3];
  Numbers b(spinor_width * spinor_width * volume);
  for (Index column = 0; column < spinor_width; ++column) b[column * (spinor_width * volume + 1)] = 1;
  Shared shared({extents, Coordinates{1, 1, 1, ranks}}, phase_links(extents, twisted.phases));
  Numbers const x = shared.solve(twisted.action, b, {.tolerance = 1e-13, .mixed = true});
  std::vector<double> found(extents[3]);
  Index const own = extents[3] / ranks;
  for (Index k = 0; k < std::ssize(x); ++k)
    found[runtime::Ranks(MPI_COMM_WORLD).rank() * own + k / slice % own] += std::norm(x[k]);
  runtime::Ranks(MPI_COMM_WORLD).sum(found);
  auto const wanted = free_correlator(twisted);
  for (Index t = 0; t < extents[3]; ++t) EXPECT_NEAR(found[t] / wanted[t], 1, 1e-9);
  if (twisted.chroma.empty()) GTEST_SKIP() << "Chroma's correlator is absent; GRANARY_REFERENCE_DATA names its folder";
  for (Index t = 0; t < extents[3]; ++t) EXPECT_NEAR(found[t] / twisted.chroma[t], 1, 1e-5);
}

TEST(Wilson, SmallerMemoriesGetFewerRightHandSidesAndTheSameAnswer) {
  Partition const partition({{4, 4, 4, 4}}, 1);
  Task const task{"propagator", {}, {0.5}, {}};
  auto const propagate = [&](double bytes) {
    auto with = context();
    with.budget = {.device = bytes, .host = 1e12, .shared = false};
    return Driver(with, partition, {}, {Start::rough, 1, 0.2}).propagate(task);
  };
  double const for_twelve = solver_bytes(partition.sites(0), {}, most_rhs);
  auto const roomy = propagate(3 * for_twelve);
  auto const tight = propagate(for_twelve);
  EXPECT_EQ(roomy.rhs_count, most_rhs);
  EXPECT_LT(tight.rhs_count, most_rhs / 2);
  for (int t = 0; t < 4; ++t) EXPECT_NEAR(tight.pion_correlator[t] / roomy.pion_correlator[t], 1, 1e-8);
  EXPECT_THROW(propagate(for_twelve / 20), runtime::TooLarge);

  auto t4 = context();
  t4.budget = t4_memory;
  EXPECT_NO_THROW(require_memory(t4, Partition({{32, 32, 32, 64}}, 1), {.quark_fields = 2}));
  EXPECT_THROW(require_memory(t4, Partition({{48, 48, 48, 96}}, 1), {}), runtime::TooLarge);
}

TEST(Wilson, PropagatorsThatWaitOnTheHostGiveTheSameHadrons) {
  Partition const partition({{4, 2, 2, 4}}, 1);
  Task const task{"propagator", {}, {0.5}, {}};
  auto const hadrons = [&](Index quark_fields) {
    auto with = context();
    with.budget = {.device = 1e9, .host = 1e12, .shared = false};
    Driver const driver(with, partition, {.quark_fields = quark_fields}, {Start::rough, 1, 0.2});
    auto const quark = driver.propagate(task, {.field = true}).field;
    auto const smeared = driver.smear(*quark, {1, 3}, 3);
    return driver.spectrum(*quark, *smeared, task.source, {}, {true, true, true, false, true, momenta_up_to(1, true)});
  };
  Spectrum const on_device = hadrons(2);
  Spectrum const on_host = hadrons(100'000);
  EXPECT_GT(on_device.mesons.values[on_device.mesons.index(15, 0, 0)], 0);
  EXPECT_EQ(on_host.baryons.values, on_device.baryons.values);
  EXPECT_EQ(on_host.vector_currents, on_device.vector_currents);
}

/// The library's M and its inverse both pass the plain operator's check, which also tells another clover term from it.
TEST(MpiWilson, CloverTermAgreesWithThePlainOperator) {
  Action const action{0.6, {1, -1, 0, -1}, 0.8, 3, 0.7, 1.1};
  bool mixed = false;
  for (Lattice const& lattice : lattices()) {
    Index const volume = volume_of(lattice.extents);
    Numbers const links = random_su3(4 * volume, 17);
    Numbers const b = random_numbers(spinor_width * volume, 18);
    Shared const shared(lattice, links);
    Operator dirac = shared.make_operator(action);
    auto const given = Shared::to_device(shared.own(b));
    auto const x = Shared::to_device(shared.own(b));
    mixed = !mixed;
    EXPECT_TRUE(dirac.solve(x, given, {.tolerance = 1e-12, .mixed = mixed}).front().converged);
    dirac.apply(x, x);
    EXPECT_LT(distance(Shared::to_host(x), shared.own(b)), 1e-10);
    EXPECT_LT(distance(gamma_five(shared.apply(action, gamma_five(b))), shared.apply(action, b, true)), 1e-13);

    auto const u = Shared::to_device(shared.own(links, link_width));
    runtime::Ranks const ranks(MPI_COMM_WORLD);
    Gauge const gauge({Exec(), ranks, Partition(lattice, ranks.size())}, u.data());
    dirac.apply(x, given);
    for (double const error : {0.0, 1e-6}) {
      Action other = action;
      other.clover_temporal += error;
      EXPECT_EQ(Verifier(gauge, hops_of(other)).compare(1, -0.5, given.data(), x.data()).error < 1e-14, error == 0);
    }
  }
}

TEST(MpiWilson, AllRanksThrowIfOneLacksMemory) {
  if (runtime::on_gpu || std::getenv("GRANARY_SANITIZED") != nullptr) GTEST_SKIP() << "needs a limit on host memory";
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  Lattice const lattice{{16, 16, 16, Index{16} * ranks.size()}, Coordinates{1, 1, 1, ranks.size()}};
  constexpr Index sites = 65536;
  Vector<Complex> const links("granary::test::links", link_width * sites);
  Vector<Complex> const x("granary::test::x", spinor_width * sites);
  Vector<Complex> const b("granary::test::b", spinor_width * sites);
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit const tight{pages * getpagesize() + 30'000'000, usual.rlim_max};
  if (ranks.rank() == ranks.size() - 1) setrlimit(RLIMIT_AS, &tight);
  EXPECT_THROW(solve(Exec(), MPI_COMM_WORLD, lattice, links, {}, x, b), runtime::TooLarge);
  EXPECT_THROW(wilson::apply(Exec(), MPI_COMM_WORLD, lattice, links, {}, x, b), runtime::TooLarge);
  setrlimit(RLIMIT_AS, &usual);
}

TEST(Wilson, RefusesWhatMakesNoSense) {
  auto const divided = [](Coordinates extents, int ranks, std::optional<Coordinates> geometry = std::nullopt) {
    return refusal([&] { return Partition({extents, geometry}, ranks); });
  };
  EXPECT_THAT(divided({4, 4, 5, 4}, 1), HasSubstr("an extent of 5"));
  EXPECT_THAT(divided({4, 4, 4, 8}, 3), HasSubstr("among 3 ranks"));
  EXPECT_THAT(divided({4, 4, 4, 8}, 4, Coordinates{4, 1, 1, 1}), HasSubstr("4 ranks share 4 sites along x"));
  EXPECT_THAT(divided({4, 4, 4, 8}, 2, Coordinates{1, 1, 1, 4}), HasSubstr("4 ranks, but 2"));
  EXPECT_EQ(Partition({{8, 8, 8, 16}}, 2).geometry(), (Coordinates{1, 1, 1, 2}));
  for (int const ranks : {3, 7, 12, 1000}) EXPECT_NO_THROW(Partition(grown_to_fit({{8, 8, 8, 8}}, ranks), ranks));

  Lattice const lattice{{2, 2, 2, 2}};
  Shared shared(lattice, random_su3(64, 15), MPI_COMM_SELF);
  Numbers const b(spinor_width * 16, 1);
  EXPECT_THAT(refusal([&] { shared.solve({-4}, b); }), HasSubstr("diagonal 0"));
  EXPECT_THAT(refusal([&] { shared.solve({0, {1, 1, 2, 1}}, b); }), HasSubstr("boundary is 2"));
  EXPECT_THAT(refusal([&] { shared.solve({}, b, {.tolerance = 0}); }), HasSubstr("tolerance"));
  EXPECT_THAT(refusal([&] { shared.solve({}, Numbers(spinor_width, 1)); }), HasSubstr("multiple of 192"));
  EXPECT_THAT(refusal([&] { return Shared(lattice, random_su3(60, 1), MPI_COMM_SELF).observe(); }),
              HasSubstr("540 numbers"));
}

TEST(Wilson, DivisorsAreExactBelowTwoToThe31) {
  std::mt19937 random(16);
  for (int trial = 0; trial < 20'000; ++trial) {
    Divisor const by(1 + (random() >> (12 + trial % 20)));
    std::uint32_t const number = trial % 2 == 0 ? random() >> 1 : 0x7FFFFFFFU / by.value * by.value - 1;
    ASSERT_EQ(std::uint64_t{number} * by.multiplier >> by.shift, number / by.value);
  }
}

}  // namespace granary::test
