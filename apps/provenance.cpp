#include "apps/provenance.hpp"

#include <fmt/format.h>

#include "apps/version.hpp"
#include "core/runtime/detail/context.hpp"
#include "core/runtime/detail/local_fft.hpp"
#include "core/runtime/detail/session.hpp"
#include "io/detail/hdf5.hpp"

namespace granary::app {

std::string version() {
  return GRANARY_VERSION;
}

std::string version_line() {
  auto const build = runtime::build();
  return fmt::format("granary {} (commit {}), {} {}, Kokkos {}", version(), GRANARY_COMMIT, build.backend,
                     build.architecture, build.kokkos);
}

io::Provenance describe_run(std::string const& command_line, std::vector<runtime::Placement> const& placements,
                            bool direct_mpi, bool mpi_forced, bool tuned) {
  auto const build = runtime::build();
  int mpi_started = 0;
  runtime::check_mpi(MPI_Initialized(&mpi_started));
  io::Provenance provenance;
  provenance.run = {{"command_line", command_line},
                    {"time", runtime::time_now()},
                    {"host", placements.front().host},
                    {"version", version()},
                    {"commit", GRANARY_COMMIT},
                    {"compiler", build.compiler},
                    {"backend", build.backend},
                    {"architecture", build.architecture},
                    {"kokkos", build.kokkos},
                    {"blas", build.blas},
                    {"fft", runtime::fft_library().name + (runtime::fft_library().on_host ? " on the host" : "")},
                    {"mpi", runtime::MpiSession::library_version()},
                    {"hdf5", io::hdf5::library_version()},
                    {"gpu_aware_mpi", fmt::format("{} ({})", direct_mpi && (build.gpu || mpi_forced) ? "on" : "off",
                                                  mpi_forced  ? "chosen"
                                                  : build.gpu ? (mpi_started != 0 ? "detected" : "MPI not started")
                                                              : "no GPU")},
                    {"tuning", tuned ? "on" : "off"}};
  for (auto const& rank : placements)
    provenance.ranks.push_back({{"host", rank.host},
                                {"device", rank.device.name},
                                {"uuid", rank.device.uuid},
                                {"architecture", rank.device.architecture},
                                {"driver", rank.device.driver},
                                {"threads", std::to_string(rank.threads)},
                                {"binding", rank.binding},
                                {"cores", std::to_string(rank.cores)},
                                {"numa", rank.numa},
                                {"memory", runtime::bytes_text(rank.device.memory_bytes)}});
  return provenance;
}

std::string tuning_identity(runtime::Placement const& placement) {
  auto const identity = fmt::format("{}-{}", placement.device.name, placement.device.architecture);
  return runtime::build().gpu ? identity : fmt::format("{}-{}threads", identity, placement.threads);
}

}  // namespace granary::app
