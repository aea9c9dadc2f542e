#include "tests/peers/openmp/support.hpp"

extern "C" {
void dgetrf_(int const* m, int const* n, double* a, int const* lda, int* pivots, int* info);
void dgetrs_(char const* transposed, int const* n, int const* columns, double const* a, int const* lda,
             int const* pivots, double* b, int const* ldb, int* info, std::size_t length);
void dsgesv_(int const* n, int const* columns, double* a, int const* lda, int* pivots, double const* b, int const* ldb,
             double* x, int const* ldx, double* work, float* single_work, int* iterations, int* info);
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

double mixed_solve(Size n, std::vector<double> const& system) {
  int const order = static_cast<int>(n);
  int const one = 1;
  int iterations = 0;
  int info = 0;
  Array a(nullptr, std::free);
  std::vector<double> x(n);
  std::vector<double> work(n);
  std::vector<float> single_work(n * (n + 1));
  std::vector<int> pivots(n);
  // If refinement stalls, dsgesv factors `a` in place, so each sample has a fresh copy.
  double const seconds = median_seconds(
      3, [&] { a = make_array(n * n, [&](Size i) { return system[i]; }); },
      [&] {
        dsgesv_(&order, &one, a.get(), &order, pivots.data(), &system[n * n], &order, x.data(), &order, work.data(),
                single_work.data(), &iterations, &info);
      });
  require_solution(x, [&](Size i, Size j) { return system[i + j * n]; });
  return seconds;
}

}  // namespace peers
