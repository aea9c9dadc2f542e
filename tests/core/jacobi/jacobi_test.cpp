#include "core/jacobi/detail/take_survey.hpp"
#include "core/jacobi/detail/verify.hpp"
#include "core/jacobi/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

using jacobi::Domain;
using jacobi::detail::Relaxation;
using Extents = std::vector<Index>;

/// A whole grid on the host, swept by the definition.
template <class T>
struct Plain {
  Domain domain;
  halo::Layout at;
  std::vector<double> u, f;
  double residual = 0;

  Plain(Extents const& extents, bool source, Extents const& geometry = {})
      : domain(extents, geometry, runtime::Ranks(MPI_COMM_WORLD).size()),
        at(halo::packed(domain.decomposition().whole())),
        u(random_values(at.size, 1)),
        f(random_values(source ? at.size : 0, 2)) {}

  template <class Visit>
  void for_box(halo::Box const& box, Visit const& visit) const {
    for (Index z = box.lo[2]; z < box.hi[2]; ++z)
      for (Index y = box.lo[1]; y < box.hi[1]; ++y)
        for (Index x = box.lo[0]; x < box.hi[0]; ++x) visit(at(x, y, z));
  }

  void sweep(Index sweeps) {
    for (Index k = 0; k < sweeps; ++k) {
      std::vector<T> const old(u.begin(), u.end());
      long double squares = 0;
      for_box(domain.interior(), [&](Index i) {
        T sum = old[i - 1] + old[i + 1];
        if (domain.dimensions() == 3) sum += old[i - at.pitch] + old[i + at.pitch];
        sum += old[i - at.plane];
        if (!f.empty()) sum += static_cast<T>(f[i]);
        u[i] = (sum + old[i + at.plane]) / static_cast<T>(2 * domain.dimensions());
        squares += std::pow(u[i] - old[i], 2);
      });
      residual = std::sqrt(static_cast<double>(squares));
    }
  }

  [[nodiscard]] std::vector<double> part(std::vector<double> const& field, halo::Box const& box) const {
    std::vector<double> values;
    if (!field.empty()) for_box(box, [&](Index i) { values.push_back(field[i]); });
    return values;
  }
  [[nodiscard]] halo::Box own() const { return domain.decomposition().block(runtime::Ranks(MPI_COMM_WORLD).rank()); }
};

/// This rank's share of a Plain, on the device.
template <class T>
struct Loaded : Relaxation<T> {
  explicit Loaded(Plain<T> const& plain, bool direct = false)
      : Relaxation<T>(Exec(), runtime::Ranks(MPI_COMM_WORLD), plain.domain, !plain.f.empty(), direct) {
    auto const field = this->field();
    auto const put = [&](std::vector<double> const& from, T* to) {
      auto const values = on_device<T>(plain.part(from, plain.own()));
      halo::copy_cells("granary::test::load", Exec(), plain.own(), values.data(), halo::packed(plain.own()), to,
                       field.layout);
      Exec().fence();
    };
    put(plain.u, field.u);
    if (field.f != nullptr) put(plain.f, field.f);
    this->begin();
  }

  [[nodiscard]] std::vector<double> values() const {
    Vector<T> const out("granary::test::out", this->block().cells());
    halo::copy_cells("granary::test::store", Exec(), this->block(), this->field().u, this->field().layout, out.data(),
                     halo::packed(this->block()));
    return on_host(out);
  }
};

template <class T>
class MpiJacobi : public testing::Test {
 protected:
  runtime::Ranks const ranks{MPI_COMM_WORLD};

  void expect_every_shape_exact(Extents const& extents, bool source, Extents const& geometry = {}) {
    constexpr Index sweeps = 16;  // full passes, a shorter one and the last single sweep, at every depth
    Plain<T> const start(extents, source, geometry);
    Plain<T> end = start;
    end.sweep(sweeps);
    for (auto const& shape : jacobi::detail::shapes_for<T>(start.domain, ranks)) {
      Loaded<T> loaded(start, source && runtime::mpi_reads_device_memory());
      loaded.sweep(shape, sweeps);
      EXPECT_TRUE(loaded.values() == end.part(end.u, end.own())) << runtime::size_text(extents) << ' ' << shape.name();
      EXPECT_NEAR(loaded.residual(), end.residual, 1e-14 * end.residual);
    }
  }
};
TYPED_TEST_SUITE(MpiJacobi, Precisions);

TYPED_TEST(MpiJacobi, EveryShapeGivesTheBitsOfAPlainLoop) {
  for (Extents const& extents : std::vector<Extents>{
           {3, 3}, {3, 3, 3}, {5, 3}, {37, 53}, {247, 211}, {2051, 67}, {17, 19, 23}, {67, 45, 41}, {577, 21, 19}})
    for (bool const source : {false, true}) this->expect_every_shape_exact(extents, source);
}

TYPED_TEST(MpiJacobi, AnyGeometryGivesTheSameBits) {
  Index const n = this->ranks.size();
  for (Extents const& geometry :
       std::vector<Extents>{{n, 1}, {1, n}, {n, 1, 1}, {1, n, 1}, {1, 1, n}, {2, 2}, {2, 2, 1}, {2, 1, 2}, {1, 2, 2}})
    if (std::accumulate(geometry.begin(), geometry.end(), Index{1}, std::multiplies()) == n)
      this->expect_every_shape_exact(geometry.size() == 2 ? Extents{101, 71} : Extents{35, 29, 23}, true, geometry);
}

TYPED_TEST(MpiJacobi, ThinGridsBeyondAGpusLaunchLimitsWork) {
  for (Extents const& extents : std::vector<Extents>{{4, 131074}, {131074, 4}, {3, 66001, 3}})
    this->expect_every_shape_exact(extents, false);
}

TYPED_TEST(MpiJacobi, SmallDevicesGetShapesThatFit) {
  for (auto const device : devices()) {
    SmallDevice const small(device);
    this->expect_every_shape_exact({301, 61}, true);
    this->expect_every_shape_exact({40, 33, 21}, false);
  }
}

TYPED_TEST(MpiJacobi, ResidualHasTheSameBitsOnAnyRanks) {
  using T = TypeParam;
  Plain<T> const plain({83, 59}, true);
  jacobi::Grid const grid{{83, 59}};
  auto const solve_on = [&](MPI_Comm comm, halo::Box const& box) {
    return jacobi::solve(Exec(), comm, grid, on_device<T>(plain.part(plain.u, box)),
                         on_device<T>(plain.part(plain.f, box)), {7})
        .residual;
  };
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, plain.own()), solve_on(MPI_COMM_SELF, plain.domain.decomposition().whole()));
  EXPECT_EQ(jacobi::block_of(MPI_COMM_WORLD, grid).extents, plain.domain.extents_of(plain.own()));
}

TYPED_TEST(MpiJacobi, StopsAtTheFirstSweepThatMeetsTheTolerance) {
  using T = TypeParam;
  for (Extents const& extents : std::vector<Extents>{{49, 50}, {14, 17, 19}})
    for (double const tolerance : {1e3, 0.3, sizeof(T) == 4 ? 0.02 : 1e-5}) {
      Plain<T> const start(extents, true);
      Plain<T> end = start;
      Index sweeps = 0;
      for (end.residual = 1e9; end.residual > tolerance; ++sweeps) end.sweep(1);
      auto const shapes = jacobi::detail::shapes_for<T>(start.domain, this->ranks);
      for (auto const& shape : {shapes.front(), shapes.back()}) {
        Loaded<T> loaded(start);
        EXPECT_EQ(loaded.solve(shape, {1000000, tolerance}).iterations, sweeps) << shape.name();
        EXPECT_TRUE(loaded.values() == end.part(end.u, end.own()));
      }
    }
}

TYPED_TEST(MpiJacobi, GivesUpOnAToleranceBelowRounding) {
  Loaded<TypeParam> loaded(Plain<TypeParam>({9, 12}, true));
  auto const result = loaded.solve({}, {1000000000, 0.0});
  EXPECT_LT(result.iterations, 5000);
  EXPECT_LT(result.residual, 20 * epsilon<TypeParam>);
}

TYPED_TEST(MpiJacobi, TheErrorEstimateIsACloseBoundOnAnyRanks) {
  using T = TypeParam;
  for (Extents const& extents : std::vector<Extents>{{3, 3}, {23, 29}, {300, 5}, {4, 4200}, {7, 21, 9}}) {
    Plain<double> solved(extents, true);
    solved.sweep(extents[0] == 23 ? 3000 : 300);
    Plain<T> plain(extents, true);
    Loaded<T> loaded(plain);
    loaded.sweep({}, 3);
    plain.sweep(3);
    double error = 0;
    for (std::size_t i = 0; i < plain.u.size(); ++i) error = std::max(error, std::abs(plain.u[i] - solved.u[i]));
    auto const survey = jacobi::detail::take_survey(Exec(), this->ranks, plain.domain, loaded, 1);
    double const estimate = jacobi::accuracy_of(plain.domain, survey, {}, plain.residual).error;
    EXPECT_GE(estimate + epsilon<T>, error) << runtime::size_text(extents);
    EXPECT_LE(estimate, 4 * error + epsilon<T>) << runtime::size_text(extents);
  }
}

TYPED_TEST(MpiJacobi, VerifiersRejectAMissingSweepAndAWrongPoint) {
  using T = TypeParam;
  for (Extents const& extents : std::vector<Extents>{{20, 31}, {9, 10, 13}}) {
    Plain<T> plain(extents, true);
    for (double& value : plain.f) value += 1;
    Loaded<T> loaded(plain);
    auto const spoil = [&](double value) {
      auto const box = loaded.changing();
      if (this->ranks.is_root())
        overwrite(loaded.field().u + loaded.field().layout(box.lo[0], box.lo[1], box.lo[2]), value);
    };
    auto const last_sweep = [&] {
      return jacobi::detail::check_last_sweep(Exec(), this->ranks, plain.domain.dimensions(), loaded).passed();
    };
    jacobi::detail::Checksum<T> const checksum(Exec(), this->ranks, plain.domain, loaded);
    loaded.sweep({}, 20);
    EXPECT_TRUE(checksum.check(loaded, 20).passed());
    EXPECT_FALSE(checksum.check(loaded, 21).passed());
    EXPECT_TRUE(last_sweep());
    spoil(77);
    EXPECT_FALSE(last_sweep());
    spoil(std::nan(""));
    EXPECT_FALSE(last_sweep());
    EXPECT_FALSE(checksum.check(loaded, 20).passed());

    Relaxation<T> generated(Exec(), this->ranks, plain.domain, false, false);
    jacobi::detail::KnownSolution<T> const known(Exec(), plain.domain, 20);
    known.fill(generated);
    generated.begin();
    EXPECT_FALSE(known.check(this->ranks, generated, 20).passed());
    generated.sweep({}, 20);
    EXPECT_TRUE(known.check(this->ranks, generated, 20).passed());
    EXPECT_FALSE(known.check(this->ranks, generated, 21).passed());
  }
}

TYPED_TEST(MpiJacobi, BenchmarkVerifiesAtAnyNumberOfSweeps) {
  for (Index const sweeps : {1, 10, 3000})
    for (Extents const& extents : std::vector<Extents>{{3, 3}, {33, 32}, {9, 8, 7}}) {
      auto const run = jacobi::relax(context(1, MPI_COMM_WORLD), Domain(extents, {}, this->ranks.size()), std::nullopt,
                                     {.iterations = sweeps, .precision = runtime::precision_of<TypeParam>});
      for (auto const& rate : run.rates)
        EXPECT_TRUE(rate.verified()) << sweeps << ' ' << rate.size << ' ' << rate.error;
    }
}

}  // namespace granary::test
