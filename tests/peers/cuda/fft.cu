#include <cufft.h>

#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

__global__ void fill(double* values, Size count) {
  Size const i = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = noise(i);
}

}  // namespace

double fft(Size side) {
  constexpr int calls = 2;
  Size const points = side * side * side;
  auto const n = static_cast<int>(side);
  Buffer<double> const in(2 * points), out(2 * points);
  fill<<<blocks(2 * points, 256), 256>>>(in, 2 * points);
  cufftHandle plan = 0;
  require(cufftPlan3d(&plan, n, n, n, CUFFT_Z2Z) == CUFFT_SUCCESS, "cuFFT");
  double const seconds = median_seconds(5, wait, [&] {
    for (int call = 0; call < calls; ++call)
      cufftExecZ2Z(plan, reinterpret_cast<cufftDoubleComplex*>(+in), reinterpret_cast<cufftDoubleComplex*>(+out),
                   CUFFT_FORWARD);
    wait();
  });
  cufftDestroy(plan);
  require_nyquist(points, out.read(side, 1)[0]);
  return seconds / calls;
}

}  // namespace peers
