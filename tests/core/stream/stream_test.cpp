#include <granary/stream.hpp>

#include "core/runtime/host/memory.hpp"
#include "core/stream/detail/pattern.hpp"
#include "core/stream/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

template <class T>
class Stream : public testing::Test {};
TYPED_TEST_SUITE(Stream, Precisions);

template <class T>
double dot_of(Vector<T const> const& a, Vector<T const> const& b) {
  Kokkos::View<double, Exec> const sum("granary::test::sum");
  stream::dot(Exec(), sum, a, b);
  return on_host(sum).front();
}

TYPED_TEST(Stream, MatchesPlainLoopsAtAnyLengthAndAlignment) {
  using T = TypeParam;
  for (Index const n : {0, 1, 3, 257, 513, 10007})
    for (Index const shift : {0, 1}) {
      auto const x = random_values(n + 2, 1);
      auto const y = random_values(n + 2, 2);
      Kokkos::pair<Index, Index> const part(shift, shift + n);
      auto const whole = on_device<T>(x);
      Vector<T> const out = Kokkos::subview(whole, part);
      Vector<T> const a = Kokkos::subview(on_device<T>(x), part);
      Vector<T> const b = Kokkos::subview(on_device<T>(y), part);
      auto const expect = [&](double weight_a, double weight_b) {
        auto const found = on_host(whole);
        for (Index i = 0; i < n + 2; ++i)
          ASSERT_NEAR(found[i], i >= shift && i < shift + n ? weight_a * x[i] + weight_b * y[i] : x[i], 2 * epsilon<T>)
              << n;
      };
      stream::scale(Exec(), out, a, 3);
      expect(3, 0);
      stream::copy(Exec(), out, b);
      expect(0, 1);
      stream::add(Exec(), out, a, b);
      expect(1, 1);
      stream::triad(Exec(), out, a, b, -2);
      expect(1, -2);
      EXPECT_NEAR(dot_of<T>(a, b), std::inner_product(&x[shift], &x[shift + n], &y[shift], 0.0), 100 * epsilon<T>);
    }
}

TYPED_TEST(Stream, RefusesViewsOfDifferentLengths) {
  using T = TypeParam;
  EXPECT_THROW(stream::copy(Exec(), on_device<T>({1, 2}), on_device<T>({1})), InputError);
}

TYPED_TEST(Stream, VerdictDoesNotDependOnTheRepeatCount) {
  for (int const repeat : {1, 10})
    for (auto const& rate : stream::benchmark(context(repeat), 1009, runtime::precision_of<TypeParam>)) {
      EXPECT_TRUE(rate.verified()) << rate.name;
      EXPECT_EQ(std::ssize(rate.seconds), repeat);
    }
}

TYPED_TEST(Stream, VerifierRejectsAKernelThatNeverRanOrSlipped) {
  using T = TypeParam;
  Vector<T> const a("granary::test::a", 1000);
  Vector<T> const b("granary::test::b", 1000);
  Vector<T> const out("granary::test::out", 1000);
  stream::detail::fill_inputs(Exec(), a, b);
  auto const passes = [&] { return stream::detail::check_elements(Exec(), out, 1, 1).passed(); };
  stream::add(Exec(), out, a, b);
  EXPECT_TRUE(passes());
  overwrite(out.data() + 999, value_at(out.data() + 999) * (1 + 16 * epsilon<T>));
  EXPECT_FALSE(passes());
  stream::add(Exec(), out, a, b);
  overwrite(out.data() + 500, std::nan(""));
  EXPECT_FALSE(passes());
  stream::add(Exec(), out, a, b);
  stream::detail::poison(Exec(), out);
  EXPECT_FALSE(passes());

  double const sum = dot_of<T>(a, b);
  EXPECT_TRUE(stream::detail::check_dot<T>(sum, 1000).passed());
  EXPECT_FALSE(stream::detail::check_dot<T>(1.01 * sum, 1000).passed());
  EXPECT_FALSE(stream::detail::check_dot<T>(std::nan(""), 1000).passed());
}

// Summed in f32 this would stall at 2^24 times a term, and a 32-bit index would wrap.
TEST(StreamLarge, SumsMoreThanTwoToThe31FloatsAccurately) {
  Index const n = (Index{1} << 31) + 12345;
  if (runtime::free_gpu_bytes().value_or(runtime::free_host_bytes()) < 1.3 * 4 * static_cast<double>(n))
    GTEST_SKIP() << "needs 11 GB";
  auto const a = runtime::allocate<Vector<float>>("granary::test::a", n);
  Kokkos::deep_copy(a, 1.5F);
  overwrite(a.data() + n - 1, 3.5);
  stream::scale<float>(Exec(), a, a, 2);
  EXPECT_EQ(dot_of<float>(a, a), 9 * static_cast<double>(n - 1) + 49);
}

TEST(StreamLarge, IsRefusedBeforeAllocating) {
  auto const message =
      refusal<runtime::TooLarge>([] { stream::benchmark(context(), Index{1} << 61, runtime::Precision::f64); });
  EXPECT_THAT(message, HasSubstr("needs 55340232221128654848 bytes"));
  EXPECT_THAT(message, HasSubstr("1000000000000 bytes (1 TB) are free"));
}

}  // namespace granary::test
