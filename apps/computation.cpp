#include "apps/computation.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "apps/output.hpp"
#include "apps/provenance.hpp"
#include "apps/terminal.hpp"
#include "core/runtime/detail/session.hpp"
#include "io/detail/output_file.hpp"
#include "io/detail/results.hpp"
#include "io/detail/tuning_cache.hpp"

namespace granary::app {
namespace {

/// Collective. `older` is a file whose other contents are to be kept.
void write_output(runtime::Ranks const& ranks, std::string const& path, Outcome const& outcome,
                  io::Results const& results, std::optional<std::string> const& older) {
  std::optional<io::OutputFile> output;
  std::optional<io::hdf5::Node> file;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    output.emplace(path);
    file = io::hdf5::Node::create(output->path(), path);
    io::write_results(*file, results);
  });
  if (outcome.save) outcome.save(file ? &*file : nullptr);
  ranks.together([&] {
    if (!ranks.is_root()) return;
    if (older) file->adopt(io::hdf5::Node::open(*older));
    file->close();
    output->commit();
  });
}

/// Takes the speed from rates that failed verification, and lists them among the problems.
void judge(Outcome& outcome, int ranks) {
  for (auto& rate : outcome.rates) {
    if (rate.verified()) continue;
    rate.value = std::numeric_limits<double>::quiet_NaN();
    auto const where = ranks > 1 && rate.rank != Measurement::all_ranks ? fmt::format(" on rank {}", rate.rank) : "";
    outcome.problems.push_back(
        {untrusted, fmt::format("{} failed verification{}: the error is {:.3g}, and {:.3g} is allowed", rate.name,
                                where, rate.error, rate.tolerance)});
  }
}

}  // namespace

Flags Computation::flags() {
  Flags all = own_flags();
  all.insert(
      all.end(),
      {text_flag("-o,--output", "FILE", "Write the results, and any final state, to this HDF5 file", output_),
       switch_flag("--json", "Print one JSON object", json_),
       switch_flag("--csv", "Print a row of CSV for each rate", csv_),
       integer_flag("--repeat", "N", "Timed samples (default: 3 to 10)", repeat_, 1, 1'000'000),
       switch_flag("--no-tune", "Use the default launch shapes; neither read nor write the tuning cache", no_tune_),
       choice_flag("--gpu-aware-mpi", {"auto", "on", "off"}, "Hand device memory to MPI (default: ask the library)",
                   gpu_aware_),
       integer_flag("--kokkos-device-id", "ID", "The GPU to use", device_, 0, 1 << 16),
       integer_flag("--kokkos-num-threads", "N", "CPU threads for each rank", threads_, 1, 512),
       choice_flag("--kokkos-map-device-id-by", {"mpi_rank", "random"}, "How ranks pick GPUs (default: mpi_rank)",
                   device_map_),
       text_flag("--kokkos-tools-libs", "FILE", "A Kokkos profiling tool to load", tools_)});
  return all;
}

Flag Computation::input_flag(std::string help) {
  return text_flag("-i,--input", "FILE", std::move(help), input_);
}

bool Computation::output_replaces_input() const {
  std::error_code absent;
  return input_ && output_ && std::filesystem::equivalent(*input_, *output_, absent);
}

void Computation::require_output() const {
  if (output_replaces_input() && !io::hdf5::is_hdf5(*input_))
    throw InputError(fmt::format("{}: the HDF5 output would replace this text input; give -o another name", *output_));
  io::OutputFile::require_writable(*output_);
}

Status Computation::execute(Invocation const& invocation) {
  if (json_ && csv_) throw InputError("give either --json or --csv");
  validate();
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  ranks.together([&] {
    if (output_ && ranks.is_root()) require_output();
  });
  auto const as_int = [](std::optional<Index> value) { return value ? std::optional<int>(*value) : std::nullopt; };
  runtime::KokkosSession const session(
      ranks, {as_int(threads_), as_int(device_), device_map_ == "random", tools_.value_or("")});

  Terminal terminal(invocation.prints);
  for (auto const& warning : session.warnings())
    if (warning.severe || !input_) terminal.warn(warning.text);
  auto const cache = io::tuning_cache_path(tuning_identity(session.placements()[ranks.rank()]), version());
  runtime::Tuner tuner(no_tune_ ? runtime::Tuner::Winners() : io::load_tuning(cache));

  Job job{{ranks, session.budget(), no_tune_ ? nullptr : &tuner, as_int(repeat_)}, output_, ranks.is_root()};
  job.context.progress = [&](std::string const& what, double part) { terminal.progress(what, part); };
  job.context.warn = [&](std::string const& text) { terminal.warn(text); };
  std::string const choice = gpu_aware_.value_or("auto");
  job.direct_mpi = choice == "auto" ? ranks.max(runtime::mpi_reads_device_memory() ? 0 : 1) == 0 : choice == "on";
  auto const provenance =
      describe_run(invocation.command_line, session.placements(), job.direct_mpi, choice != "auto", !no_tune_);

  Outcome result = outcome(job);
  terminal.clear();
  if (ranks.is_root()) io::save_tuning(cache, tuner.found());
  judge(result, ranks.size());
  io::Results const results{result.rates, json_text(result.answer), provenance};

  // Printed first, so that an output that fails now does not take the answer with it.
  auto const csv = [&] { return result.csv ? result.csv() : results_csv(results); };
  if (invocation.prints) print(json_ ? results_json(results) : csv_ ? csv() : results_text(results));
  Status status = done;
  for (auto const& problem : result.problems) {
    problem.status == done ? terminal.warn(problem.message) : terminal.complain(problem.message);
    if (status != untrusted && problem.status != done) status = problem.status;
  }
  if (!output_ || result.rates.empty()) return status;
  std::string path = *output_;
  if (status != done && ranks.is_root() && std::filesystem::exists(path)) {
    path = std::filesystem::path(path).replace_extension(".failed.h5");
    terminal.complain(fmt::format("{} is left as it was; this run goes to {}", *output_, path));
  }
  write_output(ranks, path, result, results, output_replaces_input() ? input_ : std::nullopt);
  return status;
}

}  // namespace granary::app
