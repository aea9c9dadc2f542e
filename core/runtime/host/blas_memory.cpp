#include "core/runtime/host/blas_memory.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>

#include "core/runtime/host/memory.hpp"

namespace granary::runtime {
namespace {

/// OpenBLAS's default on x86-64, and a little for its bookkeeping.
constexpr std::size_t blas_buffer_bytes = std::size_t{129} << 20;

bool watches_loading = false;

/// Maps the buffers as OpenBLAS would, and gives them back.
bool has_room_for_buffers(int count) {
  if (count == 0) return true;
  void* const buffer = mmap(nullptr, blas_buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) return false;
  bool const all_fit = has_room_for_buffers(count - 1);
  munmap(buffer, blas_buffer_bytes);
  return all_fit;
}

bool is_limited(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void end_if_loading_is_stuck(int /*signal*/) {
  if (has_room_for_buffers(1)) return;
  constexpr std::string_view message =
      "granary: out of memory at the start: OpenBLAS takes 134 MB for each thread. Raise ulimit -v and ulimit -d, or "
      "lower OMP_NUM_THREADS.\n";
  [[maybe_unused]] auto const written = write(STDERR_FILENO, message.data(), message.size());
  _exit(3);
}

}  // namespace

bool require_room_for_blas(int threads) {
  auto const current_threads = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  if (current_threads == nullptr) return false;
  // Its present threads have theirs, and the caller of a product takes one more.
  int const missing = std::max(threads - current_threads(), 0) + 1;
  if (!has_room_for_buffers(missing))
    throw TooLarge(fmt::format(
        "OpenBLAS needs {} more for matrix products on {} thread(s), but {} are free. Raise ulimit -v and ulimit -d{}.",
        bytes_text(static_cast<double>(missing * blas_buffer_bytes)), threads, bytes_text(free_host_bytes()),
        threads > 1 ? ", or lower OMP_NUM_THREADS" : ""));
  return true;
}

void watch_loading(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  watches_loading = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
  if (!watches_loading) return;
  std::signal(SIGPROF, end_if_loading_is_stuck);
  // In processor time, of which loading takes little however slow the file system is.
  itimerval const twice_a_second{{0, 500'000}, {0, 500'000}};
  setitimer(ITIMER_PROF, &twice_a_second, nullptr);
}

void stop_watching_loading() {
  if (!watches_loading) return;
  itimerval const never{};
  setitimer(ITIMER_PROF, &never, nullptr);
  std::signal(SIGPROF, SIG_DFL);
}

}  // namespace granary::runtime
