#include "core/runtime/device/tensor_cores.hpp"

#include <KokkosKernels_config.h>

#include "core/runtime/device/launch.hpp"

#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS)

#include <cublas_v2.h>
#include <cuda_fp16.h>

namespace granary::runtime {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw ResourceError(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

/// Tensor cores want columns that start on 16 bytes.
constexpr Index alignment = 8;

}  // namespace

/// Writes the scaled high part to the copies `high` and `high_again`, which are `step` apart, and the low part to
/// `low`.
struct Split {
  MatrixBlock<float> from;
  MatrixBlock<__half> to;
  Index step;
  float scale;
  int low, high, high_again;

  __device__ void operator()(Index item) const {
    Index const column = item / from.rows;
    Index const row = item - column * from.rows;
    float const value = scale * from(row, column);
    __half* const place = &to(row, column);
    place[high * step] = place[high_again * step] = __float2half(value);
    place[low * step] = __float2half(value - __half2float(__float2half(value)));
  }
};

struct TensorCores::State {
  cublasHandle_t handle = nullptr;
  Vector<std::uint16_t> left, right;
};

TensorCores::TensorCores(Index extent, Index depth) : state_(std::make_unique<State>()) {
  state_->left =
      allocate<Vector<std::uint16_t>>("granary::runtime::split_left", 3 * depth * round_up(extent, alignment));
  state_->right = allocate<Vector<std::uint16_t>>("granary::runtime::split_right", state_->left.size());
  check(cublasCreate(&state_->handle));
}

TensorCores::~TensorCores() {
  cublasDestroy(state_->handle);
}

double TensorCores::bytes(double extent, double depth) {
  return 2 * 3 * depth * (extent + alignment) * sizeof(__half);
}

bool TensorCores::subtract_product(Exec const& exec, MatrixBlock<float> a, MatrixBlock<float> b,
                                   MatrixBlock<float> c) const {
  Index const depth = a.columns;
  Index const stride = round_up(a.rows, alignment);
  if (smaller(depth, smaller(c.rows, c.columns)) < 256 || depth % alignment != 0 ||
      3 * depth * larger(stride, c.columns) > static_cast<Index>(state_->left.size()))
    return false;
  // The scales keep the low parts above f16's subnormal range. The small products come first, because tensor cores
  // round their running sum towards zero.
  constexpr float left_scale = 1024;
  constexpr float right_scale = 8;
  MatrixBlock<__half> const left{reinterpret_cast<__half*>(state_->left.data()), a.rows, 3 * depth, stride};
  MatrixBlock<__half> const right{reinterpret_cast<__half*>(state_->right.data()), 3 * depth, b.columns, 3 * depth};
  Kokkos::parallel_for("granary::runtime::split", Range(exec, 0, a.rows * depth),
                       Split{a, left, stride * depth, left_scale, 0, 1, 2});
  Kokkos::parallel_for("granary::runtime::split", Range(exec, 0, depth * b.columns),
                       Split{b, right, depth, right_scale, 1, 0, 2});

  Region const region("granary::runtime::tensor_product");
  float const alpha = -1 / (left_scale * right_scale);
  float const beta = 1;
  auto const narrow = [](Index value) { return static_cast<int>(value); };
  check(cublasSetStream(state_->handle, exec.cuda_stream()));
  check(cublasGemmEx(state_->handle, CUBLAS_OP_N, CUBLAS_OP_N, narrow(c.rows), narrow(c.columns), narrow(3 * depth),
                     &alpha, left.data, CUDA_R_16F, narrow(left.stride), right.data, CUDA_R_16F, narrow(right.stride),
                     &beta, c.data, CUDA_R_32F, narrow(c.stride), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  return true;
}

}  // namespace granary::runtime

#else

namespace granary::runtime {

struct TensorCores::State {};

TensorCores::TensorCores(Index /*extent*/, Index /*depth*/) {}

TensorCores::~TensorCores() = default;

double TensorCores::bytes(double /*extent*/, double /*depth*/) {
  return 0;
}

bool TensorCores::subtract_product(Exec const& /*exec*/, MatrixBlock<float> /*a*/, MatrixBlock<float> /*b*/,
                                   MatrixBlock<float> /*c*/) const {
  return false;
}

}  // namespace granary::runtime

#endif
