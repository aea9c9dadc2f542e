#include "core/runtime/host/session.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <granary/error.hpp>
#include <iomanip>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "core/runtime/host/topology.hpp"

namespace granary::runtime {
namespace {

bool in_environment(char const* name) {
  return std::getenv(name) != nullptr;
}

long slurm_tasks() {
  char const* const tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks != nullptr ? std::strtol(tasks, nullptr, 10) : 0;
}

std::optional<int> choose_gpu(KokkosSettings const& settings, int rank_on_host) {
  int const gpus = gpu_count();
  if (gpus == 0) return std::nullopt;
  if (settings.device) {
    if (*settings.device >= gpus)
      throw ResourceError(fmt::format("--kokkos-device-id is {}, but only {} GPU(s) are in sight, numbered from 0",
                                      *settings.device, gpus));
    return settings.device;
  }
  if (in_environment("KOKKOS_DEVICE_ID") || in_environment("KOKKOS_VISIBLE_DEVICES")) return std::nullopt;
  return settings.random_device ? static_cast<int>(std::random_device()() % gpus) : gpu_for_rank(rank_on_host, gpus);
}

/// Removes the variable, since Kokkos 3 aborts if it is then started with another number.
std::optional<int> take_kokkos_num_threads() {
  char const* const text = std::getenv("KOKKOS_NUM_THREADS");
  if (text == nullptr) return std::nullopt;
  char* end = nullptr;
  long const threads = std::strtol(text, &end, 10);
  if (*end != '\0' || threads < 1 || threads > 512)
    throw InputError(fmt::format("KOKKOS_NUM_THREADS is '{}', but a whole number from 1 to 512 is wanted", text));
  unsetenv("KOKKOS_NUM_THREADS");
  return static_cast<int>(threads);
}

/// Ranks that the launcher left unbound would each start a thread on every core.
std::optional<int> choose_threads(KokkosSettings const& settings, int ranks_on_host) {
  auto const for_kokkos = take_kokkos_num_threads();
  if (settings.threads) return settings.threads;
  if (for_kokkos || in_environment("OMP_NUM_THREADS")) return for_kokkos;
  if (ranks_on_host == 1) return host_processors();
  return std::clamp(usable_cores() / ranks_on_host, 1, host_processors());
}

/// Kokkos aborts on a tool that it cannot load.
void check_tools(std::string const& tools) {
  std::istringstream list(tools);
  for (std::string tool; std::getline(list, tool, ';');)
    if (dlopen(tool.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
      throw InputError(fmt::format("--kokkos-tools-libs: {}", dlerror()));
}

Placement own_placement(Device const& device) {
  auto masks = thread_masks();
  if (masks.empty()) masks.push_back(this_thread_mask());
  std::set<int> all;
  for (auto const& mask : masks) all.insert(mask.begin(), mask.end());
  std::vector<int> const mask(all.begin(), all.end());
  return {.host = host_name(),
          .device = device,
          .threads = static_cast<int>(masks.size()),
          .binding = mask_text(mask),
          .cores = cores_in(mask),
          .processors = static_cast<int>(mask.size()),
          .host_cores = usable_cores(),
          .threads_bound = std::all_of(masks.begin(), masks.end(), [](auto const& m) { return cores_in(m) == 1; }),
          .numa = mask_text(numa_nodes(mask)),
          .near_gpu = device.bus_id.empty() ? "" : processors_near(device.bus_id)};
}

/// Hands each field to `visit`, so that writing and reading cannot disagree.
template <class P, class Visit>
void for_fields(P& p, Visit const& visit) {
  for (auto* text : {&p.host, &p.device.name, &p.device.uuid, &p.device.architecture, &p.device.driver, &p.binding,
                     &p.numa, &p.near_gpu})
    visit(std::quoted(*text));
  for (auto* count : {&p.threads, &p.cores, &p.processors, &p.host_cores}) visit(*count);
  visit(p.device.cache_bytes);
  visit(p.device.memory_bytes);
  visit(p.threads_bound);
}

std::vector<Placement> gather(Ranks const& ranks, Placement const& own) {
  std::ostringstream out;
  for_fields(own, [&](auto const& field) { out << std::setprecision(17) << field << ' '; });
  std::vector<Placement> all;
  for (auto const& text : ranks.gather(out.str())) {
    std::istringstream in(text);
    for_fields(all.emplace_back(), [&](auto&& field) { in >> field; });
  }
  return all;
}

}  // namespace

MpiSession::MpiSession() {
  // Started without a launcher, Open MPI would fork a daemon that needs ssh and that only MPI_Comm_spawn uses.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &failures_));
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
}

bool MpiSession::all_failed() const {
  MPI_Request request = MPI_REQUEST_NULL;
  int arrived = 0;
  check_mpi(MPI_Ibarrier(failures_, &request));
  for (double const start = MPI_Wtime(); arrived == 0 && MPI_Wtime() - start < 10; std::this_thread::yield())
    check_mpi(MPI_Test(&request, &arrived, MPI_STATUS_IGNORE));
  return arrived != 0;
}

void MpiSession::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

bool MpiSession::launched() {
  // What the launchers of Open MPI, MPICH, Intel, MVAPICH, Cray, HPE, IBM and Flux set, and a way to insist.
  auto const signs = {"PMIX_RANK",
                      "PMI_RANK",
                      "PMI_ID",
                      "PMI_FD",
                      "OMPI_COMM_WORLD_RANK",
                      "MPI_LOCALRANKID",
                      "MV2_COMM_WORLD_RANK",
                      "MPIRUN_RANK",

                      "PALS_RANKID",
                      "ALPS_APP_PE",
                      "MPT_MPI_RANK",
                      "JSM_NAMESPACE_RANK",
                      "MP_CHILD",
                      "FLUX_TASK_RANK",
                      "GRANARY_START_MPI"};
  return slurm_tasks() > 1 || std::any_of(signs.begin(), signs.end(), in_environment);
}

MpiSession::~MpiSession() {
  MPI_Comm_free(&failures_);
  MPI_Finalize();
}

std::string MpiSession::library_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length));
  text.resize(text.find_first_of(std::string(",\n\0", 3)));
  std::replace(text.begin(), text.end(), '\t', ' ');
  return text;
}

KokkosSession::KokkosSession(Ranks const& ranks, KokkosSettings const& settings) {
  auto const hosts = ranks.gather(host_name());
  auto const& host = hosts[ranks.rank()];
  auto const rank_on_host = static_cast<int>(std::count(hosts.begin(), hosts.begin() + ranks.rank(), host));
  auto const ranks_on_host = static_cast<int>(std::count(hosts.begin(), hosts.end(), host));

  std::optional<int> gpu;
  std::string mismatch;
  ranks.together([&] {
    check_tools(settings.tools);
    gpu = choose_gpu(settings, rank_on_host);
    try {
      if (gpu) mismatch = check_architecture(build().architecture, describe_gpu(*gpu).architecture);
    } catch (ResourceError const& error) {
      if (!settings.only_looking) throw;
      mismatch = error.what();
    }
  });
  bool const starts = !settings.only_looking || !gpu;
  Placement own;
  try {
    ranks.together([&] {
      if (starts) start_kokkos(choose_threads(settings, ranks_on_host), gpu, settings.tools);
      own = own_placement(starts ? current_device() : describe_gpu(*gpu));
    });
  } catch (...) {
    stop_kokkos();
    throw;
  }

  placements_ = gather(ranks, own);
  warnings_ = placement_warnings(placements_, build().gpu);
  auto const mismatches = ranks.gather(mismatch);
  for (auto const& text : std::set(mismatches.begin(), mismatches.end()))
    if (!text.empty()) warnings_.push_back({text, true});
  if (slurm_tasks() > 1 && ranks.size() == 1)
    warnings_.push_back(
        {"srun started several tasks, but MPI sees each one alone. Use srun --mpi=pmix or --mpi=pmi2, or mpirun.",
         true});
  if (!starts) return;
  budget_.host = free_host_bytes() / ranks_on_host;
  if (auto const free = free_gpu_bytes()) {
    auto const same_gpu = [&](Placement const& other) { return other.device.uuid == own.device.uuid; };
    budget_.device = *free / static_cast<double>(std::count_if(placements_.begin(), placements_.end(), same_gpu));
    budget_.shared = false;
  }
}

KokkosSession::~KokkosSession() {
  stop_kokkos();
}

}  // namespace granary::runtime
