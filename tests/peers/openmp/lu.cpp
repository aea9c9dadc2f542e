#include "tests/peers/openmp/support.hpp"

extern "C" {
void dgetrf_(int const* m, int const* n, double* a, int const* lda, int* pivots, int* info);
void dgetrs_(char const* transposed, int const* n, int const* sides, double const* a, int const* lda, int const* pivots,
             double* b, int const* ldb, int* info, std::size_t length);
}

namespace peers {

LuSeconds lu(Size n) {
  int const order = static_cast<int>(n);
  int const one = 1;
  int info = 0;
  Array a(nullptr, std::free);
  std::vector<double> b(n);
  std::vector<int> pivots(n);
  auto const fill_b = [&] {
    for (Size i = 0; i < n; ++i) b[i] = noise(-1 - i);
  };
  LuSeconds seconds{};
  seconds.factor = median_seconds(
      3, [&] { a = make_array(n * n, noise); },
      [&] { dgetrf_(&order, &order, a.get(), &order, pivots.data(), &info); });
  seconds.solve = median_seconds(
      3, fill_b, [&] { dgetrs_("N", &order, &one, a.get(), &order, pivots.data(), b.data(), &order, &info, 1); });
  require_solution(b);
  return seconds;
}

}  // namespace peers
