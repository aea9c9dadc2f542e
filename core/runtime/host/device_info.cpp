#include "core/runtime/host/device_info.hpp"

#include <KokkosKernels_config.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>

#include "core/runtime/build.hpp"
#include "core/runtime/device/compat.hpp"
#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/vendor.hpp"
#include "core/runtime/host/cray_mpich.hpp"
#include "core/runtime/host/gpu_choice.hpp"
#include "core/runtime/host/topology.hpp"

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif
#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace granary::runtime {

Build build() {
  Build result{GRANARY_BACKEND,  GRANARY_ARCHITECTURE,  GRANARY_COMPILER,
               kokkos_version(), "Kokkos Kernels' own", on_gpu};
#if defined(__NVCC__)
  result.compiler += ", nvcc " + std::to_string(__CUDACC_VER_MAJOR__) + '.' + std::to_string(__CUDACC_VER_MINOR__);
#elif !GRANARY_GPU && defined(__AVX512F__)
  result.architecture += "+avx512";
#elif !GRANARY_GPU && defined(__AVX2__)
  result.architecture += "+avx2";
#endif
#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS)
  result.blas = "cuBLAS";
#elif defined(KOKKOS_ENABLE_HIP) && defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS)
  result.blas = "rocBLAS";
#elif !GRANARY_GPU && defined(KOKKOSKERNELS_ENABLE_TPL_BLAS)
  result.blas = "the system's BLAS";
#endif
  return result;
}

#if GRANARY_GPU

namespace {

void check(GRANARY_VENDOR(Error_t) status, char const* doing) {
  if (failed(status))
    throw ResourceError(std::string("cannot ") + doing + ": " + GRANARY_VENDOR(GetErrorString)(status) +
                        ". This granary was built for " GRANARY_BACKEND " (" GRANARY_ARCHITECTURE ").");
}

auto properties(int id) {
#ifdef KOKKOS_ENABLE_CUDA
  cudaDeviceProp result{};
#else
  hipDeviceProp_t result{};
#endif
  check(GRANARY_VENDOR(GetDeviceProperties)(&result, id), "query the GPU");
  return result;
}

int current_id() {
  int id = 0;
  check(GRANARY_VENDOR(GetDevice)(&id), "query the GPU");
  return id;
}

#ifdef KOKKOS_ENABLE_CUDA
std::string uuid_text(char const* bytes) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (int shift : {4, 0}) text += "0123456789abcdef"[(bytes[i] >> shift) & 15];
  }
  return text;
}
#endif

/// In GB/s, at two transfers for each tick of the clock.
double memory_peak(int id) {
#ifdef KOKKOS_ENABLE_CUDA
  auto const clock = cudaDevAttrMemoryClockRate;
  auto const width = cudaDevAttrGlobalMemoryBusWidth;
#else
  auto const clock = hipDeviceAttributeMemoryClockRate;
  auto const width = hipDeviceAttributeMemoryBusWidth;
#endif
  int kilohertz = 0;
  int bits = 0;
  if (failed(GRANARY_VENDOR(DeviceGetAttribute)(&kilohertz, clock, id)) ||
      failed(GRANARY_VENDOR(DeviceGetAttribute)(&bits, width, id)))
    return 0;
  return 2 * (kilohertz * 1e3) * (bits / 8.0) / 1e9;
}

Limits reported_limits() {
  auto const device = properties(current_id());
  // Kokkos keeps a double per thread of the shared memory for team reductions; no team here has over 512 threads.
  constexpr Index reserved = (512 + 16) * sizeof(double);
  return {device.multiProcessorCount, device.maxThreadsPerBlock,
          static_cast<Index>(device.sharedMemPerBlock) - reserved};
}

}  // namespace

int gpu_count() {
  int count = 0;
  check(GRANARY_VENDOR(GetDeviceCount)(&count), "find a GPU");
  if (count == 0) check(GRANARY_VENDOR(ErrorNoDevice), "find a GPU");
  return count;
}

Device describe_gpu(int id) {
  auto const device = properties(id);
  int driver = 0;
  check(GRANARY_VENDOR(DriverGetVersion)(&driver), "query the GPU's driver");
  Device result{device.name,
                "",
                "",
                std::to_string(driver),
                static_cast<double>(device.l2CacheSize),
                static_cast<double>(device.totalGlobalMem)};
  char bus_id[32] = {};
  check(GRANARY_VENDOR(DeviceGetPCIBusId)(bus_id, sizeof bus_id, id), "query the GPU");
  result.bus_id = bus_id;
  result.memory_peak = memory_peak(id);
#ifdef KOKKOS_ENABLE_CUDA
  result.uuid = uuid_text(device.uuid.bytes);
  result.architecture = "sm_" + std::to_string(10 * device.major + device.minor);
#else
  hipUUID uuid{};
  if (failed(hipDeviceGetUuid(&uuid, id))) uuid = {};
  result.uuid = amd_uuid({uuid.bytes, sizeof uuid.bytes}, result.bus_id);
  result.architecture = device.gcnArchName;
  result.architecture = result.architecture.substr(0, result.architecture.find(':'));
#endif
  return result;
}

Device current_device() {
  return describe_gpu(current_id());
}

std::optional<double> free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(GRANARY_VENDOR(MemGetInfo)(&free, &total), "query the GPU's memory");
  return static_cast<double>(free);
}

bool mpi_reads_device_memory() {
#ifdef KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC
  // The default of Kokkos 4.2 to 4.4. CUDA IPC cannot share what cudaMallocAsync allocates, whatever MPI says.
  return false;
#else
  if (int started = 0; MPI_Initialized(&started) != MPI_SUCCESS || started == 0) return false;
  if (auto const cray = cray_mpich()) return cray->reads_device_memory();
#if defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
  return MPIX_Query_rocm_support() != 0;
#elif defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_GPU_SUPPORT_CUDA)
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)  // MPICH 3.4 knows CUDA, but not HIP
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported) == MPI_SUCCESS && supported != 0;
#else
  return false;
#endif
#endif
}

std::vector<std::vector<int>> thread_masks() {
  return {};
}

#else

namespace {

Limits reported_limits() {
  return {Exec().concurrency(), 1, static_cast<Index>(Teams::scratch_size_max(fast_scratch))};
}

}  // namespace

int gpu_count() {
  return 0;
}

Device describe_gpu(int /*id*/) {
  throw ResourceError("this granary was built for " GRANARY_BACKEND ", which uses no GPU");
}

Device current_device() {
  return {processor_name(), "", build().architecture, "", cache_bytes(thread_masks()), host_memory_bytes()};
}

std::optional<double> free_gpu_bytes() {
  return std::nullopt;
}

bool mpi_reads_device_memory() {
  return true;
}

std::vector<std::vector<int>> thread_masks() {
  std::vector<std::vector<int>> masks(Exec().concurrency());
  // A static schedule gives each thread one iteration.
  Kokkos::parallel_for("granary::runtime::thread_masks", Range(0, std::ssize(masks)),
                       [&](Index thread) { masks[thread] = this_thread_mask(); });
  return masks;
}

#endif

int host_processors() {
#ifdef KOKKOS_ENABLE_OPENMP
  return omp_get_num_procs();
#else
  return 1;
#endif
}

std::vector<std::pair<std::string, std::string>> numerical_libraries() {
  FftLibrary const fft = fft_library();
  return {{"blas", build().blas}, {"fft", fft.name + (fft.on_host ? " on the host" : "")}};
}

Limits& limits() {
  require_outside_parallel_region();  // every launch of teams comes by here
  static Limits value = reported_limits();
  return value;
}

#ifdef KOKKOS_ENABLE_OPENMP

namespace {

bool starting_threads = false;

/// GNU's OpenMP ends the process with exit code 1 if it cannot start a thread.
void explain_exit_while_starting_threads() {
  if (!starting_threads) return;
  std::fputs("granary: the threads cannot be started. Lower OMP_NUM_THREADS, or raise ulimit -v, -d and -u.\n", stderr);
  std::_Exit(3);
}

/// OpenMP may give fewer threads than it is asked for, but Kokkos and OpenBLAS count on getting all. So this sees how
/// many it gives, and has it give just those from now on.
int settle_threads(std::optional<int> wanted) {
  constexpr int most_in_kokkos = 512;
  omp_set_num_threads(smaller(wanted.value_or(omp_get_max_threads()), most_in_kokkos));
  starting_threads = std::atexit(explain_exit_while_starting_threads) == 0;
  int given = 0;
#pragma omp parallel reduction(+ : given)
  ++given;
  starting_threads = false;
  omp_set_dynamic(0);
  omp_set_num_threads(given);
  return given;
}

}  // namespace

#endif

void start_kokkos(std::optional<int> threads, std::optional<int> device, std::string const& tools) {
#if GRANARY_GPU
  // Kokkos would abort on some of the errors that a broken or busy GPU gives at its first use.
  if (device) check(GRANARY_VENDOR(SetDevice)(*device), "start on the GPU");
  check(GRANARY_VENDOR(Free)(nullptr), "start on the GPU");
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  threads = settle_threads(threads);
#endif
  // granary has its own warnings about binding and architecture, which name the cure.
  std::vector<std::string> words{"granary", "--kokkos-disable-warnings"};
  if (threads) words.push_back(std::string(threads_flag) + '=' + std::to_string(*threads));
  if (device) words.push_back("--kokkos-device-id=" + std::to_string(*device));
  if (!tools.empty()) words.push_back(std::string(tools_flag) + '=' + tools);
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  auto argc = static_cast<int>(words.size());
  Kokkos::initialize(argc, argv.data());
}

void stop_kokkos() {
  if (Kokkos::is_initialized()) Kokkos::finalize();
}

}  // namespace granary::runtime
