#include "core/runtime/host/session.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <granary/error.hpp>
#include <iomanip>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "core/runtime/host/cray_mpich.hpp"
#include "core/runtime/host/gpu_choice.hpp"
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

/// Removes one of Kokkos's variables, so that Kokkos does not apply it again to what granary has made of it.
std::optional<std::string> take_variable(char const* name) {
  char const* const text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  std::string value = text;
  unsetenv(name);
  return value;
}

std::optional<int> take_number(char const* name, int least, int most) {
  auto const text = take_variable(name);
  if (!text) return std::nullopt;
  char* end = nullptr;
  long const number = std::strtol(text->c_str(), &end, 10);
  if (text->empty() || *end != '\0' || number < least || number > most)
    throw InputError(fmt::format("{} is '{}', but a whole number from {} to {} is wanted", name, *text, least, most));
  return static_cast<int>(number);
}

/// Of the GPUs in sight, those that the settings and the environment leave to this rank.
std::vector<int> allowed_gpus(KokkosSettings const& settings, std::vector<int> const& in_sight) {
  auto const by_variable = take_number("KOKKOS_DEVICE_ID", 0, 1 << 16);
  bool const random = take_variable("KOKKOS_MAP_DEVICE_ID_BY") == "random" || settings.random_device;
  auto const index = settings.device ? settings.device : by_variable;
  if (!index) return random ? std::vector{in_sight[std::random_device()() % in_sight.size()]} : in_sight;
  if (*index >= std::ssize(in_sight))
    throw ResourceError(fmt::format("{} is {}, but only {} GPU(s) are in sight, numbered from 0",
                                    settings.device ? "--kokkos-device-id" : "KOKKOS_DEVICE_ID", *index,
                                    in_sight.size()));
  return {in_sight[*index]};
}

GpuCandidate as_candidate(int gpu) {
  try {
    Device const device = describe_gpu(gpu);
    auto const near = mask_from(processors_near(device.bus_id));
    auto const own = this_thread_mask();
    return {gpu_identity({.device = device}),
            near.empty() || std::find_first_of(own.begin(), own.end(), near.begin(), near.end()) != own.end()};
  } catch (ResourceError const&) {
    return {std::to_string(gpu)};  // only the rank that gets this GPU is to fail on it
  }
}

/// Collective. One of `allowed`, if there is any.
std::optional<int> choose_gpu(Ranks const& ranks, std::vector<std::string> const& hosts,
                              std::vector<int> const& allowed) {
  std::ostringstream out;
  for (int const gpu : allowed) {
    auto const candidate = as_candidate(gpu);
    out << std::quoted(candidate.identity) << ' ' << candidate.is_near << ' ';
  }
  auto const texts = ranks.gather(out.str());
  std::vector<std::vector<GpuCandidate>> on_host;
  std::size_t own = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (hosts[rank] != hosts[ranks.rank()]) continue;
    if (rank == ranks.rank()) own = on_host.size();
    auto& candidates = on_host.emplace_back();
    std::istringstream in(texts[rank]);
    for (GpuCandidate next; in >> std::quoted(next.identity) >> next.is_near;) candidates.push_back(next);
  }
  return allowed.empty() ? std::nullopt : std::optional(allowed[deal_gpus(on_host)[own]]);
}

/// Ranks that the launcher left unbound would each start a thread on every core.
std::optional<int> choose_threads(KokkosSettings const& settings, int ranks_on_host) {
  auto const for_kokkos = take_number("KOKKOS_NUM_THREADS", 1, 512);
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
  for (auto* text : {&p.host, &p.device.name, &p.device.uuid, &p.device.architecture, &p.device.driver,
                     &p.device.bus_id, &p.binding, &p.numa, &p.near_gpu, &p.fault})
    visit(std::quoted(*text));
  for (auto* count : {&p.threads, &p.cores, &p.processors, &p.host_cores, &p.gpus_in_sight}) visit(*count);
  visit(p.device.cache_bytes);
  visit(p.device.memory_bytes);
  visit(p.device.memory_peak);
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

/// What a rank has found as it starts.
class Start {
 public:
  Start(Ranks const& ranks, KokkosSettings const& settings) : ranks_(ranks), settings_(settings) {}

  /// Collective.
  void find_gpu(std::vector<std::string> const& hosts) {
    std::vector<int> allowed;
    attempt([&] {
      auto const in_sight = visible_gpus(gpu_count(), take_variable("KOKKOS_VISIBLE_DEVICES"));
      gpus_in_sight_ = static_cast<int>(in_sight.size());
      allowed = allowed_gpus(settings_, in_sight);
    });
    gpu_ = choose_gpu(ranks_, hosts, allowed);
    attempt([&] {
      device_ = describe_gpu(gpu_.value_or(0));
      try {
        mismatch_ = check_architecture(build().architecture, device_.architecture);
      } catch (ResourceError const& error) {
        if (!settings_.only_looking) throw;
        mismatch_ = error.what();
      }
    });
  }

  /// Collective.
  Placement start(int ranks_on_host) {
    attempt([&] {
      if (settings_.only_looking && gpu_) return;
      start_kokkos(choose_threads(settings_, ranks_on_host), gpu_, settings_.tools);
      device_ = current_device();
    });
    Placement own;
    ranks_.together([&] { own = own_placement(device_); });
    own.gpus_in_sight = gpus_in_sight_;
    own.fault = fault_;
    return own;
  }

  [[nodiscard]] std::string const& mismatch() const { return mismatch_; }

 private:
  /// Collective. An error ends all ranks, unless it is this rank's device that fails and the job goes on without it.
  void attempt(std::function<void()> const& step) {
    ranks_.together([&] {
      try {
        if (fault_.empty()) step();
      } catch (InputError const&) {
        throw;
      } catch (std::exception const& error) {
        if (!settings_.goes_on_without_device || !build().gpu) throw;
        fault_ = *error.what() != '\0' ? error.what() : "cannot start on the GPU";
      }
    });
  }

  Ranks const& ranks_;
  KokkosSettings const& settings_;
  std::optional<int> gpu_;
  Device device_{"no GPU"};
  int gpus_in_sight_ = 0;
  std::string mismatch_, fault_;
};

}  // namespace

MpiSession::MpiSession(bool for_two_threads) {
  // Started without a launcher, Open MPI would fork a daemon that needs ssh and that only MPI_Comm_spawn uses.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, for_two_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided));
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

KokkosSession::KokkosSession(Ranks const& ranks, KokkosSettings const& settings) : rank_(ranks.rank()) {
  auto const hosts = ranks.gather(host_name());
  auto const ranks_on_host = static_cast<int>(std::count(hosts.begin(), hosts.end(), hosts[ranks.rank()]));
  ranks.together([&] { check_tools(settings.tools); });
  Start start(ranks, settings);
  if (build().gpu) start.find_gpu(hosts);
  Placement own;
  try {
    own = start.start(ranks_on_host);
  } catch (...) {
    stop_kokkos();
    throw;
  }

  placements_ = gather(ranks, own);
  warnings_ = placement_warnings(placements_, build().gpu);
  auto const mismatches = ranks.gather(start.mismatch());
  for (auto const& text : std::set(mismatches.begin(), mismatches.end()))
    if (!text.empty()) warnings_.push_back({text, true});
  if (slurm_tasks() > 1 && ranks.size() == 1)
    warnings_.push_back(
        {"srun started several tasks, but MPI sees each one alone. Use srun --mpi=pmix or --mpi=pmi2, or mpirun.",
         true});
  if (auto const cray = build().gpu && ranks.size() > 1 ? cray_mpich() : std::nullopt;
      cray && !cray->reads_device_memory())
    warnings_.push_back({cray->advice()});
  if (!settings.only_looking || !build().gpu) measure_free_memory();
}

void KokkosSession::measure_free_memory() {
  Placement const& own = placements_[rank_];
  auto const same_host = [&](Placement const& other) { return other.host == own.host; };
  budget_.host =
      free_host_bytes() / static_cast<double>(std::count_if(placements_.begin(), placements_.end(), same_host));
  budget_.shared = !build().gpu;
  if (!own.fault.empty()) return;
  if (auto const free = free_gpu_bytes()) {
    auto const same_gpu = [&](Placement const& other) {
      return other.fault.empty() && gpu_identity(other) == gpu_identity(own);
    };
    budget_.device = *free / static_cast<double>(std::count_if(placements_.begin(), placements_.end(), same_gpu));
  }
}

KokkosSession::~KokkosSession() {
  stop_kokkos();
}

}  // namespace granary::runtime
