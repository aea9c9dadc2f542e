#include "apps/job/computation.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "apps/job/profile.hpp"
#include "apps/job/provenance.hpp"
#include "apps/job/signals.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"
#include "core/runtime/host/profiler.hpp"
#include "core/runtime/host/session.hpp"
#include "io/results/output_file.hpp"
#include "io/results/tuning_cache.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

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

std::string failed_name(std::string const& path) {
  std::filesystem::path name = path;
  return name.replace_extension(".failed" + name.extension().string());
}

Flags Computation::flags() {
  Flags all = own_flags();
  all.insert(
      all.end(),
      {text_flag("-o,--output", "FILE", "Write the results, and any final state, to this HDF5 file", output_),
       switch_flag("--json", "Print one JSON object", json_),
       switch_flag("--csv", "Print a row of CSV for each rate", csv_),
       integer_flag("--repeat", "N", "Timed samples (default: 3 to 10 in a benchmark; an input is solved once)",
                    repeat_, 1, 1'000'000),
       switch_flag("--no-tune", "Use the default launch shapes; neither read nor write the tuning cache", no_tune_),
       text_flag("--profile", "FILE", "Write each kernel's and transfer's calls and time to this CSV file", profile_),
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

Flag Computation::as_input(Flag flag) {
  flag.take = [this, take = flag.take](Flag::Words const& words) {
    take(words);
    has_other_input_ = true;
  };
  return flag;
}

bool Computation::output_replaces_input() const {
  std::error_code absent;
  return input_ && output_ && std::filesystem::equivalent(*input_, *output_, absent);
}

void Computation::require_outputs() const {
  if (output_replaces_input() && !io::hdf5::is_hdf5(*input_))
    throw InputError(fmt::format("{}: the HDF5 output would replace this text input; give -o another name", *output_));
  if (profile_ && !io::lower_case(*profile_).ends_with(".csv") && std::filesystem::exists(*profile_))
    throw InputError(fmt::format("--profile would replace {}, which is no .csv file", *profile_));
  for (auto const& other : {input_, output_})
    if (profile_ && other && io::same_file(*profile_, *other)) throw InputError("--profile would replace " + *other);
  for (auto const& path : {output_, profile_})
    if (path) io::OutputFile::require_writable(*path);
}

void Computation::write(Job const& job, Outcome const& outcome, std::string const& path) const {
  io::write_output(job.context.ranks, path,
                   {{outcome.rates, json_text(outcome.answer), job.provenance},
                    outcome.save,
                    outcome.fields,
                    output_replaces_input() ? input_ : outcome.already_in});
}

std::string Computation::printed_form(Job const& job, Outcome const& outcome) const {
  io::Results const results{outcome.rates, json_text(outcome.answer), job.provenance};
  if (json_) return results_json(results);
  if (csv_) return outcome.csv ? outcome.csv() : results_csv(results);
  return outcome.text ? outcome.text() : results_text(results);
}

Status Computation::conclude(Job const& job, Outcome& outcome, Terminal& terminal) const {
  judge(outcome, job.context.ranks.size());
  // Printed first, so that an output that fails now does not take the answer with it.
  if (job.writes_files && !outcome.answer.is_null()) print(printed_form(job, outcome));
  Status status = done;
  for (auto const& problem : outcome.problems) {
    if (problem.status == done) {
      terminal.warn(problem.message);
    } else {
      terminal.complain(problem.message);
    }
    if (status != untrusted && problem.status != done) status = problem.status;
  }
  auto const destination = [&, trusted = status == done](std::string const& path) {
    if (trusted || !job.writes_files || !std::filesystem::exists(path)) return path;
    terminal.complain(fmt::format("{} is left as it was; this run goes to {}", path, failed_name(path)));
    return failed_name(path);
  };
  for (auto const& extra : outcome.extra_outputs) {
    try {
      extra.write(outcome, destination(extra.path));
    } catch (ResourceError const& error) {  // the other files may still fit
      terminal.complain(error.what());
      if (status == done) status = impossible;
    }
  }
  bool const unchanged = outcome.already_in && output_replaces_input();
  if (output_ && !unchanged && (!outcome.rates.empty() || !runs_kernels_)) write(job, outcome, destination(*output_));
  return status;
}

Status Computation::execute(Invocation const& invocation) {
  if (json_ && csv_) throw InputError("give either --json or --csv");
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  prepare(ranks);
  ranks.together([&] {
    if (ranks.is_root()) require_outputs();
  });
  auto const as_int = [](std::optional<Index> value) { return value ? std::optional<int>(*value) : std::nullopt; };
  runtime::KokkosSession const session(
      ranks, {as_int(threads_), as_int(device_), device_map_ == "random", tools_.value_or(""), !runs_kernels_});

  Terminal terminal(invocation.prints);
  for (auto const& warning : session.warnings())
    if (warning.severe || !has_input()) terminal.warn(warning.text);
  auto const cache = io::tuning_cache_path(tuning_identity(session.placements()[ranks.rank()]), version());
  runtime::Tuner tuner(no_tune_ ? runtime::Tuner::Winners() : io::load_tuning(cache));

  runtime::Context context{ranks, session.budget(), no_tune_ ? nullptr : &tuner, as_int(repeat_)};
  context.purpose = has_input() ? runtime::Purpose::solve : runtime::Purpose::benchmark;
  context.progress = [&](std::string const& what, double part) { terminal.progress(what, part); };
  context.warn = [&](std::string const& text) { terminal.warn(text); };
  context.advise = context.warn;
  context.caught_signal = caught_signal;
  std::string const choice = gpu_aware_.value_or("auto");
  context.direct_mpi = choice == "auto" ? ranks.max(runtime::mpi_reads_device_memory() ? 0 : 1) == 0 : choice == "on";
  auto const provenance =
      describe_run(invocation.command_line, session.placements(), context.direct_mpi, choice != "auto", !no_tune_);
  Job const job{context, &session, provenance, output_, ranks.is_root()};

  std::optional<runtime::Profiler> profiler;
  if (profile_) profiler.emplace();
  Outcome result = outcome(job);
  profiler.reset();
  terminal.clear();
  if (ranks.is_root()) io::save_tuning(cache, tuner.found());
  Status const status = conclude(job, result, terminal);
  if (profile_) write_profile(ranks, *profile_);
  return status;
}

}  // namespace granary::app
