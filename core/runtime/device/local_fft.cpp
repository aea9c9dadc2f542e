#include "core/runtime/device/local_fft.hpp"

#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/launch.hpp"

// cuFFT and hipFFT have the same calls under two prefixes.
#if defined(GRANARY_HAVE_CUFFT)
#include <cufft.h>
#define GRANARY_FFT(name) cufft##name
#define GRANARY_FFT_CONSTANT(name) CUFFT_##name
#elif defined(GRANARY_HAVE_HIPFFT)
#include <hipfft/hipfft.h>
#define GRANARY_FFT(name) hipfft##name
#define GRANARY_FFT_CONSTANT(name) HIPFFT_##name
#elif defined(GRANARY_HAVE_FFTW)
#include <fftw3.h>
#endif

namespace granary::runtime {

#if defined(GRANARY_FFT)

namespace {

#ifdef GRANARY_HAVE_CUFFT
constexpr char const* vendor = "cuFFT";
auto stream_of(Exec const& exec) {
  return exec.cuda_stream();
}
#else
constexpr char const* vendor = "hipFFT";
auto stream_of(Exec const& exec) {
  return exec.hip_stream();
}
#endif

void check(GRANARY_FFT(Result) status) {
  if (status == GRANARY_FFT_CONSTANT(ALLOC_FAILED)) throw ResourceError(vendor + std::string(" is out of memory"));
  if (status != GRANARY_FFT_CONSTANT(SUCCESS))
    throw ResourceError(vendor + (" failed with status " + std::to_string(status)));
}

}  // namespace

FftLibrary fft_library() {
  return {vendor};
}

template <class T>
struct LocalFft<T>::Plan {
  GRANARY_FFT(Handle) handle{};
  int sign;

  Plan(FftBatch const& batch, T const* /*in*/, T* /*out*/) : sign(batch.inverse ? 1 : -1) {
    std::vector<long long> extents(batch.extents.begin(), batch.extents.end());
    long long* const layout = batch.count > 1 ? extents.data() : nullptr;
    std::size_t work = 0;
    check(GRANARY_FFT(Create)(&handle));
    auto const status = GRANARY_FFT(MakePlanMany64)(
        handle, static_cast<int>(extents.size()), extents.data(), layout, batch.stride, batch.distance, layout,
        batch.stride, batch.distance, sizeof(T) == 4 ? GRANARY_FFT_CONSTANT(C2C) : GRANARY_FFT_CONSTANT(Z2Z),
        batch.count, &work);
    if (status != GRANARY_FFT_CONSTANT(SUCCESS)) GRANARY_FFT(Destroy)(handle);
    check(status);
  }
  ~Plan() { GRANARY_FFT(Destroy)(handle); }

  void run(Exec const& exec, T const* from, T* out) const {
    T* const in = const_cast<T*>(from);  // a complex transform to another array leaves its input alone
    using Single = GRANARY_FFT(Complex);
    using Double = GRANARY_FFT(DoubleComplex);
    check(GRANARY_FFT(SetStream)(handle, stream_of(exec)));
    check(sizeof(T) == 4
              ? GRANARY_FFT(ExecC2C)(handle, reinterpret_cast<Single*>(in), reinterpret_cast<Single*>(out), sign)
              : GRANARY_FFT(ExecZ2Z)(handle, reinterpret_cast<Double*>(in), reinterpret_cast<Double*>(out), sign));
  }
};

#elif defined(GRANARY_HAVE_FFTW)

FftLibrary fft_library() {
  return {"FFTW", on_gpu};
}

template <class T>
struct LocalFft<T>::Plan {
  fftw_plan double_plan = nullptr;
  fftwf_plan single_plan = nullptr;
  std::vector<T> staged;  ///< in a GPU build

  Plan(FftBatch const& batch, T const* in, T* out) {
    std::vector<fftw_iodim64> axes(batch.extents.size());
    Index stride = batch.stride;
    for (std::size_t axis = axes.size(); axis-- > 0; stride *= batch.extents[axis])
      axes[axis] = {batch.extents[axis], stride, stride};
    fftw_iodim64 const repeats{batch.count, batch.distance, batch.distance};
    staged.resize(on_gpu ? 2 * stride / batch.stride * batch.count : 0);
    auto* const source = on_host(in);
    auto* const target = on_host(out);
    auto const rank = static_cast<int>(axes.size());
    int const sign = batch.inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    unsigned const effort = batch.tuned ? FFTW_MEASURE : FFTW_ESTIMATE;
#ifdef GRANARY_HAVE_FFTW_THREADS
    static bool const threaded = fftw_init_threads() != 0 && fftwf_init_threads() != 0;
    int const threads = stride / batch.stride * batch.count < 16384 ? 1 : limits().units;
    auto const plan_with_threads = sizeof(T) == 4 ? fftwf_plan_with_nthreads : fftw_plan_with_nthreads;
    if (threaded) plan_with_threads(threads);
#endif
    constexpr double search_seconds = 30;  // a search that is cut short can leave a plan five times slower
    if constexpr (sizeof(T) == 4) {
      fftwf_set_timelimit(search_seconds);
      single_plan = fftwf_plan_guru64_dft(rank, axes.data(), 1, &repeats, source, target, sign, effort);
    } else {
      fftw_set_timelimit(search_seconds);
      double_plan = fftw_plan_guru64_dft(rank, axes.data(), 1, &repeats, source, target, sign, effort);
    }
    if (single_plan == nullptr && double_plan == nullptr) throw ResourceError("FFTW has no plan for these extents");
  }
  ~Plan() {
    if (sizeof(T) == 4) {
      fftwf_destroy_plan(single_plan);
    } else {
      fftw_destroy_plan(double_plan);
    }
  }

  /// Where FFTW finds or leaves the values of a device array.
  auto on_host(T const* array) {
    return reinterpret_cast<T(*)[2]>(on_gpu ? staged.data() : const_cast<T*>(array));
  }

  void run(Exec const& exec, T const* in, T* out) {
    exec.fence();
    if (on_gpu) download<T>(exec, in, staged);
    if constexpr (sizeof(T) == 4) {
      fftwf_execute_dft(single_plan, on_host(in), on_host(out));
    } else {
      fftw_execute_dft(double_plan, on_host(in), on_host(out));
    }
    if (on_gpu) upload<T>(exec, staged, out);
  }
};

#else

FftLibrary fft_library() {
  return {};
}

template <class T>
struct LocalFft<T>::Plan {
  Plan(FftBatch const& /*batch*/, T const* /*in*/, T* /*out*/) {
    throw ResourceError("this granary was built without an FFT library");
  }
  void run(Exec const& /*exec*/, T const* /*in*/, T* /*out*/) const {}
};

#endif

template <class T>
LocalFft<T>::LocalFft(FftBatch const& batch, T const* in, T* out) : plan_(std::make_unique<Plan>(batch, in, out)) {}

template <class T>
LocalFft<T>::~LocalFft() = default;

template <class T>
template <class Space>
void LocalFft<T>::run(Space const& exec, T const* in, T* out) const {
  Region const region("granary::runtime::local_fft");
  ExactThreads const threads(exec);
  plan_->run(exec, in, out);
}

template class LocalFft<float>;
template class LocalFft<double>;
template void LocalFft<float>::run(Exec const&, float const*, float*) const;
template void LocalFft<double>::run(Exec const&, double const*, double*) const;

}  // namespace granary::runtime
