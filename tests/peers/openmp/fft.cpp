#include <fftw3.h>
#include <omp.h>

#include "tests/peers/openmp/support.hpp"

namespace peers {

double fft(Size side) {
  Size const points = side * side * side;
  auto const n = static_cast<int>(side);
  Array const in = make_array(2 * points, [](Size) { return 0.0; });
  Array const out = make_array(2 * points, [](Size) { return 0.0; });
  fftw_init_threads();
  fftw_plan_with_nthreads(omp_get_max_threads());
  fftw_set_timelimit(30);
  std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)> const plan(
      fftw_plan_dft_3d(n, n, n, reinterpret_cast<fftw_complex*>(in.get()), reinterpret_cast<fftw_complex*>(out.get()),
                       FFTW_FORWARD, FFTW_MEASURE),
      fftw_destroy_plan);
  for (Size i = 0; i < 2 * points; ++i) in[i] = noise(i);
  double const seconds = median_seconds(5, nothing, [&] { fftw_execute(plan.get()); });
  require_nyquist(points, out[side]);
  return seconds;
}

}  // namespace peers
