#include <complex>
#include <granary/fft.hpp>

#include "core/fft/detail/verify.hpp"
#include "core/runtime/device/local_fft.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

using fft::Direction;
using fft::Grid;

template <class T>
class MpiFft : public testing::Test {
  void SetUp() override {
    if (runtime::fft_library().name.empty()) GTEST_SKIP() << "this build has no FFT library";
  }
};
TYPED_TEST_SUITE(MpiFft, Precisions);

/// By the definition.
std::complex<double> plain_sum(std::vector<double> const& values, Grid const& grid, Index k, Direction direction) {
  std::complex<double> sum;
  Index const points = std::ssize(values) / 2;
  for (Index i = 0; i < points; ++i) {
    auto const turns = [&](Index stride, Index n) {
      return static_cast<double>(i / stride % n * (k / stride % n) % n) / static_cast<double>(n);
    };
    double const angle =
        2 * std::numbers::pi * (turns(1, grid.nx) + turns(grid.nx, grid.ny) + turns(grid.nx * grid.ny, grid.nz));
    sum += std::complex(values[2 * i], values[2 * i + 1]) *
           std::polar(1.0, direction == Direction::inverse ? angle : -angle);
  }
  return direction == Direction::inverse ? sum / static_cast<double>(points) : sum;
}

template <class T>
Vector<Kokkos::complex<T>> as_complex(Vector<T> const& values) {
  return Vector<Kokkos::complex<T>>(reinterpret_cast<Kokkos::complex<T>*>(values.data()), values.size() / 2);
}

TYPED_TEST(MpiFft, MatchesTheDefinitionForAnyExtentsAndPassesItsCheck) {
  using T = TypeParam;
  for (Grid const grid : {Grid{1, 1, 1}, {8, 4, 8}, {7, 5, 11}, {13, 1, 2}, {1, 9, 1}, {2, 3, 1}, {1, 1, 17}})
    for (Direction const direction : {Direction::forward, Direction::inverse}) {
      Index const plane = grid.nx * grid.ny;
      auto const values = random_values(2 * plane * grid.nz, 1);
      auto const [first, count] = fft::planes_of(MPI_COMM_WORLD, grid);
      std::vector const own(values.begin() + 2 * plane * first, values.begin() + 2 * plane * (first + count));
      auto const in = on_device<T>(own);
      auto const out = on_device<T>(own);
      fft::transform(Exec(), MPI_COMM_WORLD, grid, as_complex(out),
                     as_complex(direction == Direction::forward ? in : out), direction);
      auto const found = on_host(out);
      double const size = std::pow(static_cast<double>(plane * grid.nz), direction == Direction::inverse ? -0.5 : 0.5);
      for (Index k = 0; k < plane * count; ++k)
        EXPECT_LT(std::abs(std::complex(found[2 * k], found[2 * k + 1]) -
                           plain_sum(values, grid, first * plane + k, direction)),
                  16 * epsilon<T> * size);
      EXPECT_TRUE(
          fft::detail::check_transform(Exec(), runtime::Ranks(MPI_COMM_WORLD), grid, in.data(), out.data(), direction)
              .passed());
    }
}

TYPED_TEST(MpiFft, CheckRejectsOneWrongElementAndTheWrongDirection) {
  using T = TypeParam;
  Grid const grid{20, 17, 9};
  auto const in = on_device<T>(random_values(2 * 20 * 17 * 9, 2));
  auto const out = on_device<T>(on_host(in));
  fft::transform(Exec(), MPI_COMM_SELF, grid, as_complex(out), as_complex(in));
  auto const passes = [&](Direction direction) {
    return fft::detail::check_transform(Exec(), runtime::Ranks(), grid, in.data(), out.data(), direction).passed();
  };
  EXPECT_TRUE(passes(Direction::forward));
  EXPECT_FALSE(passes(Direction::inverse));
  overwrite(out.data() + 777, value_at(out.data() + 777) + 0.2);  // a hundredth of a typical element
  EXPECT_FALSE(passes(Direction::forward));
  overwrite(out.data() + 777, std::nan(""));
  EXPECT_FALSE(passes(Direction::forward));
}

TYPED_TEST(MpiFft, OnePlanServesOtherViewsInPlaceOrNotAndBothDirections) {
  using T = TypeParam;
  Grid const grid{12, 5, 3};
  Index const points = fft::planes_of(MPI_COMM_WORLD, grid).count * grid.nx * grid.ny;
  fft::Plan<T> plan(Exec(), MPI_COMM_WORLD, grid);
  // Starting one element into an allocation gives another alignment than the first plans were made for.
  for (Index const offset : {0, 0, 1, 3}) {
    auto const values = random_values(2 * (points + offset), 5 + offset);
    auto const all = on_device<T>(values);
    Vector<Kokkos::complex<T>> const field(as_complex(all).data() + offset, points);
    Vector<T> const by_plan("granary::test::by_plan", 2 * points);
    Vector<T> const by_call("granary::test::by_call", 2 * points);
    plan.transform(as_complex(by_plan), field);
    fft::transform(Exec(), MPI_COMM_WORLD, grid, as_complex(by_call), field);
    EXPECT_EQ(on_host(by_plan), on_host(by_call));

    plan.transform(field, field);
    plan.transform(field, field, Direction::inverse);
    auto const back = on_host(all);
    for (std::size_t i = 0; i < back.size(); ++i) EXPECT_NEAR(back[i], values[i], 16 * epsilon<T>);
  }
  Vector<Kokkos::complex<T>> const too_long("granary::test::too_long", points + 1);
  EXPECT_THROW(plan.transform(too_long, too_long), InputError);
}

}  // namespace granary::test
