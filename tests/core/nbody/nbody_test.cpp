#include <numbers>

#include "core/nbody/detail/integrator.hpp"
#include "core/nbody/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

using nbody::State;
using nbody::detail::Integrator;
using nbody::detail::LaunchShape;

/// Those that this device offers for some number of bodies.
template <class T>
std::vector<LaunchShape> all_shapes() {
  auto shapes = nbody::detail::shapes_for<T>(Index{1} << 20);
  shapes.push_back({1, LaunchShape::Kind::resident});
  return shapes;
}

template <class T>
class Nbody : public testing::Test {};
TYPED_TEST_SUITE(Nbody, Precisions);

template <class T>
nbody::Bodies<T> bodies_of(State const& state) {
  nbody::Bodies<T> bodies{nbody::Triples<T>("granary::test::x", state.count()),
                          nbody::Triples<T>("granary::test::v", state.count()), on_device<T>(state.mass)};
  runtime::upload<T>(Exec(), std::vector<T>(state.position.begin(), state.position.end()), bodies.position.data());
  runtime::upload<T>(Exec(), std::vector<T>(state.velocity.begin(), state.velocity.end()), bodies.velocity.data());
  return bodies;
}

State random_state(Index n) {
  State state{random_values(3 * n, 1), random_values(3 * n, 2), random_values(n, 3)};
  for (double& mass : state.mass) mass += 0.5;
  return state;
}

struct Plain {
  std::vector<double> acceleration, sizes;
  double kinetic = 0, potential = 0;

  Plain(State const& s, double softening) : acceleration(s.position.size()), sizes(s.mass.size()) {
    for (Index i = 0; i < s.count(); ++i) {
      for (int k = 0; k < 3; ++k) kinetic += s.mass[i] * std::pow(s.velocity[3 * i + k], 2) / 2;
      for (Index j = 0; j < s.count(); ++j) {
        if (i == j) continue;
        double r2 = softening * softening;
        for (int k = 0; k < 3; ++k) r2 += std::pow(s.position[3 * j + k] - s.position[3 * i + k], 2);
        for (int k = 0; k < 3; ++k)
          acceleration[3 * i + k] += s.mass[j] * (s.position[3 * j + k] - s.position[3 * i + k]) / (r2 * std::sqrt(r2));
        sizes[i] += s.mass[j] / r2;
        potential -= s.mass[i] * s.mass[j] / std::sqrt(r2) / 2;
      }
    }
  }
};

TYPED_TEST(Nbody, EveryShapeMatchesAPlainSum) {
  using T = TypeParam;
  for (Index const n : {0, 1, 2, 65, 513, 1031})
    for (double const softening : {0.0, 1e-20, 0.05}) {
      State const state = random_state(n);
      Plain const plain(state, softening);
      for (auto const device : devices()) {
        SmallDevice const small(device);
        Integrator<T> integrator(Exec(), bodies_of<T>(state), softening);
        for (LaunchShape const shape : all_shapes<T>()) {
          auto const found = on_host(integrator.accelerations(shape));
          for (Index i = 0; i < 3 * n; ++i)
            ASSERT_NEAR(found[i], plain.acceleration[i], 32 * epsilon<T> * plain.sizes[i / 3]) << n << shape.name();
        }
        EXPECT_NEAR(integrator.energy(), plain.kinetic + plain.potential,
                    1000 * epsilon<T> * (plain.kinetic - plain.potential));
      }
    }
}

TYPED_TEST(Nbody, MutualSumsAddUpOverSeveralLaunches) {
  SmallDevice const small({1, 1024, 48 << 10});
  State const state = random_state(runtime::on_gpu ? 20011 : 5003);
  Integrator<TypeParam> integrator(Exec(), bodies_of<TypeParam>(state), 0.01);
  for (int const group : nbody::detail::mutual_groups) {
    auto const found = on_host(integrator.accelerations({group, LaunchShape::Kind::mutual}));
    EXPECT_TRUE(nbody::check_accelerations(state, 0.01, found, runtime::precision_of<TypeParam>).passed());
  }
}

TEST(MpiNbody, EveryShapeAddsUpOverTheRanks) {
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  for (Index const n : {2, 1601}) {
    State const state = random_state(n);
    Plain const plain(state, 0);
    Integrator<double> integrator(Exec(), bodies_of<double>(state), 0, ranks, runtime::mpi_reads_device_memory());
    for (LaunchShape const shape : nbody::detail::shapes_for<double>(Index{1} << 20, ranks)) {
      auto const found = on_host(integrator.accelerations(shape));
      EXPECT_TRUE(nbody::check_accelerations(state, 0, found, runtime::Precision::f64).passed()) << shape.name();
    }
    EXPECT_NEAR(integrator.energy(), plain.kinetic + plain.potential, -1e-12 * plain.potential);
  }
}

TYPED_TEST(Nbody, AstronomicalUnitsStayInRange) {
  State state = random_state(70);
  for (double& x : state.position) x *= 0x1p50;
  for (double& mass : state.mass) mass *= 0x1p100;
  Integrator<TypeParam> integrator(Exec(), bodies_of<TypeParam>(state), 0);
  for (LaunchShape const shape : all_shapes<TypeParam>()) {
    auto const found = on_host(integrator.accelerations(shape));
    EXPECT_TRUE(nbody::check_accelerations(state, 0, found, runtime::precision_of<TypeParam>).passed());
  }
}

TYPED_TEST(Nbody, TwoBodiesCompleteACircle) {
  using T = TypeParam;
  State const state{{-0.5, 0, 0, 0.5, 0, 0}, {0, -0.5, 0, 0, 0.5, 0}, {0.5, 0.5}};
  auto const bodies = bodies_of<T>(state);
  nbody::advance(Exec(), bodies, 500, std::numbers::pi / 500, 0);
  EXPECT_THAT(on_host(bodies.position),
              testing::Pointwise(testing::DoubleNear(1e-4), std::vector<double>{0.5, 0, 0, -0.5, 0, 0}));
  EXPECT_NEAR(nbody::energy(Exec(), bodies, 0), -0.125, 1e-5);
}

TYPED_TEST(Nbody, StoppingOnTheWayChangesNoBitAndShapesAgree) {
  using T = TypeParam;
  State const state = random_state(100);
  auto const after = [&](LaunchShape shape, std::vector<Index> const& legs) {
    auto const bodies = bodies_of<T>(state);
    for (Index const steps : legs) Integrator<T>(Exec(), bodies, 0.1).advance(shape, steps, 1e-3);
    return on_host(bodies.velocity);
  };
  for (auto const shape : all_shapes<T>()) {
    EXPECT_EQ(after(shape, {10, 0, 13}), after(shape, {23}));
    EXPECT_THAT(after(shape, {23}), testing::Pointwise(testing::DoubleNear(500 * epsilon<T>), after({1}, {23})));
  }
}

TYPED_TEST(Nbody, RepeatsNeverAdvanceTheState) {
  nbody::Settings const settings{2, 1e-3, 0.01, runtime::precision_of<TypeParam>};
  auto const once = nbody::simulate(context(1), random_state(50), settings);
  auto const often = nbody::simulate(context(10), random_state(50), settings);
  EXPECT_TRUE(often.rate.verified());
  EXPECT_EQ(often.rate.seconds.size(), 10U);
  EXPECT_EQ(often.state.position, once.state.position);
}

TYPED_TEST(Nbody, VerifierRejectsWrongForces) {
  State const state = random_state(200);
  auto const passes = [&](std::vector<double> const& a) {
    return nbody::check_accelerations(state, 0.01, a, runtime::precision_of<TypeParam>).passed();
  };
  auto found = on_host(nbody::accelerations(Exec(), bodies_of<TypeParam>(state), 0.01));
  EXPECT_TRUE(passes(found));
  found.back() *= 1.01;
  EXPECT_FALSE(passes(found));
  found.back() /= 1.01;
  found[4] = std::nan("");  // of a body that is not sampled
  EXPECT_FALSE(passes(found));
}

TEST(NbodyInput, PlummerSphereIsInEquilibrium) {
  Plain const plain(nbody::plummer_sphere(3000), 0);
  EXPECT_NEAR(plain.kinetic, 0.25, 0.015);
  EXPECT_NEAR(plain.potential, -0.5, 0.025);
}

TEST(NbodyInput, CoincidentBodiesNeedSoftening) {
  State state{{0, 0, 0, 1, 2, 3, 5, 5, 5, 1, 2, 3 + 1e-12}, std::vector<double>(12), {1, 1, 1, 1}};
  auto const run = [&](double softening, runtime::Precision precision) {
    return nbody::simulate(context(), state, {0, 1, softening, precision});
  };
  EXPECT_TRUE(run(0, runtime::Precision::f64).rate.verified());
  EXPECT_THAT(refusal([&] { run(0, runtime::Precision::f32); }), HasSubstr("bodies 1 and 3"));
  EXPECT_TRUE(run(0.1, runtime::Precision::f32).rate.verified());
}

}  // namespace granary::test
