#include "apps/job/computation.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "apps/job/profile.hpp"
#include "apps/job/provenance.hpp"
#include "apps/job/remark_log.hpp"
#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"
#include "core/runtime/host/profiler.hpp"
#include "core/runtime/host/session.hpp"
#include "core/runtime/host/stopwatch.hpp"
#include "core/runtime/host/telemetry/sensors.hpp"
#include "io/results/input_file.hpp"
#include "io/results/output_file.hpp"
#include "io/results/tuning_cache.hpp"
#include "io/text/text.hpp"
#include "io/xdmf/xdmf.hpp"

namespace granary::app {
namespace {

/// Lists the rates that failed verification among the problems, and takes their speed from them.
void judge(Outcome& outcome, int ranks) {
  if (outcome.has_answer_to_verify)
    for (auto const& failure : verification_failures(outcome.rates, ranks))
      outcome.problems.push_back({untrusted, failure});
  for (auto& rate : outcome.rates)
    if (!rate.verified()) rate.value = std::numeric_limits<double>::quiet_NaN();
}

/// An answer that cannot be trusted outweighs any other failure.
Status status_of(std::vector<Problem> const& problems) {
  Status status = done;
  for (auto const& problem : problems)
    if (status != untrusted && problem.status != done) status = problem.status;
  return status;
}

/// Once a kernel has read its inputs. Each file is spoken of once.
void warn_about_inputs(Job const& job) {
  if (!job.writes_files) return;
  for (auto const& warning : io::take_input_warnings()) job.context.warn(warning);
}

std::optional<int> as_int(std::optional<Index> value) {
  return value ? std::optional<int>(*value) : std::nullopt;
}

/// out.h5 becomes out.MARK.h5.
std::string marked_name(std::filesystem::path name, std::string const& mark) {
  return name.replace_extension('.' + mark + name.extension().string());
}

/// The job as it is for a rank that acts without the others.
Job on_this_rank_alone(Job job) {
  job.context.ranks = runtime::Ranks();
  job.writes_files = true;
  return job;
}

}  // namespace

std::string failed_name(std::string const& path) {
  return marked_name(path, "failed");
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
    other_inputs_.insert(other_inputs_.end(), words.begin(), words.end());
  };
  return flag;
}

std::string Computation::take_array_path(runtime::Ranks const& ranks) {
  std::string path = *std::exchange(output_, std::nullopt);
  auto others = other_inputs_;
  for (auto const& other : {input_, profile_})
    if (other) others.push_back(*other);
  ranks.together([&] {
    if (!ranks.is_root()) return;
    for (auto const& other : others)
      if (io::same_file(other, path) || io::same_file(other, failed_name(path)))
        throw InputError(fmt::format("the solution would replace {}; give -o another name", other));
    io::OutputFile::require_writable(path);
  });
  return path;
}

bool Computation::output_replaces_input() const {
  std::error_code absent;
  return input_ && output_ && std::filesystem::equivalent(*input_, *output_, absent);
}

void Computation::require_outputs() const {
  if (output_replaces_input() && !io::hdf5::is_hdf5(*input_))
    throw InputError(
        fmt::format("{}: the HDF5 output would replace this input of another format; give -o another name", *output_));
  if (output_replaces_input()) io::OlderFile::require_keepable(*input_);
  if (profile_ && !io::lower_case(*profile_).ends_with(".csv") && std::filesystem::exists(*profile_))
    throw InputError(fmt::format("--profile would replace {}, which is no .csv file", *profile_));
  for (auto const& other : {input_, output_})
    if (profile_ && other && io::same_file(*profile_, *other)) throw InputError("--profile would replace " + *other);
  for (auto const& path : {output_, profile_})
    if (path) io::OutputFile::require_writable(*path);
}

io::Results Computation::record(Job const& job, Outcome const& outcome) const {
  io::Remarks remarks = job.log.remarks();
  // A checkpoint's problems may yet pass, so they are stored without being logged.
  for (auto const& [status, message] : outcome.problems)
    if (!job.log.has(message)) (status == done ? remarks.warnings : remarks.failures).push_back(message);
  return {outcome.rates, json_text(outcome.answer), job.provenance, remarks, has_input()};
}

void Computation::write(Job const& job, Outcome const& outcome, std::string const& path) const {
  if (!outcome.already_in) warn_about_inputs(job);
  if (auto const kept = output_replaces_input() ? input_ : outcome.already_in; kept && !older_)
    older_ = std::make_shared<io::OlderFile>(*kept);
  io::Output const output{record(job, outcome), outcome.save, outcome.fields, older_};
  for (auto const& warning : io::write_output(job.context.ranks, path, output)) job.context.warn(warning);
}

std::string Computation::printed_form(Job const& job, Outcome const& outcome, bool with_remarks) const {
  io::Results const results = record(job, outcome);
  if (json_) return results_json(results);
  if (outcome.answer.is_null()) return "";
  if (csv_) return outcome.csv ? outcome.csv() : results_csv(results);
  return outcome.text ? outcome.text() : results_text(results, with_remarks);
}

bool Computation::is_older_file(std::string const& path) const {
  return path != unfinished_ && std::filesystem::exists(path);
}

void Computation::remove_stale_xdmf(Outcome const& outcome) const {
  auto const beside = io::xdmf_path(*output_);
  auto const& written = outcome.extra_outputs;
  if (output_replaces_input() || std::any_of(written.begin(), written.end(), [&](auto& e) { return e.path == beside; }))
    return;
  std::error_code ignored;
  if (std::filesystem::is_regular_file(beside, ignored) && io::is_xdmf_of(beside, *output_))
    std::filesystem::remove(beside, ignored);
}

void Computation::save_unfinished(Job const& job, Outcome outcome) {
  judge(outcome, static_cast<int>(job.provenance.ranks.size()));
  outcome.problems.push_back({untrusted, "the run had not ended when this was saved"});
  try {
    for (auto const& extra : outcome.extra_outputs)
      if (extra.is_status_report) extra.write(outcome, extra.path);
    if (!output_) return;
    auto const path = is_older_file(*output_) ? marked_name(*output_, "unfinished") : *output_;
    write(job, outcome, path);
    unfinished_ = path;
  } catch (ResourceError const& error) {
    job.context.warn(fmt::format("the results so far were not saved: {}", error.what()));
  }
}

Status Computation::conclude(Job const& job, Outcome& outcome, RemarkLog& log,
                             std::function<void(std::string const&)> const& notify) const {
  judge(outcome, static_cast<int>(job.provenance.ranks.size()));
  if (!outcome.already_in) warn_about_inputs(job);
  log.gather(job.context.ranks);
  for (auto const& [status, message] : outcome.problems) status == done ? log.warn(message) : log.fail(message);
  Status status = status_of(outcome.problems);

  auto const destination = [&, trusted = status == done](std::string const& path) {
    if (trusted || !job.writes_files || !is_older_file(path)) return path;
    notify(fmt::format("{} is left as it was; this run goes to {}", path, failed_name(path)));
    return failed_name(path);
  };
  // A file that cannot be written is a failure, but takes neither the other files nor the answer with it.
  auto const try_to_write = [&](std::function<void()> const& write_file) {
    try {
      write_file();
    } catch (ResourceError const& error) {
      log.fail(error.what());
      if (status == done) status = impossible;
    } catch (InputError const& error) {  // in the file that the output was to keep
      log.fail(error.what());
      if (status == done) status = bad_input;
    }
  };
  for (auto const& extra : outcome.extra_outputs)
    try_to_write([&] { extra.write(outcome, extra.is_status_report ? extra.path : destination(extra.path)); });
  if (profile_) try_to_write([&] { write_profile(job.context.ranks, *profile_); });
  bool const unchanged = outcome.already_in && output_replaces_input();
  if (output_ && !unchanged && (!outcome.rates.empty() || outcome.is_written_without_rates))
    try_to_write([&] {
      auto const path = destination(*output_);
      write(job, outcome, path);
      if (job.writes_files && path == output_) remove_stale_xdmf(outcome);
      std::error_code ignored;
      if (unfinished_ && unfinished_ != output_) std::filesystem::remove(*unfinished_, ignored);
    });
  return status;
}

Status Computation::conclude_and_print(Job const& job, Outcome& outcome, RemarkLog& log, Terminal& terminal) const {
  Status const status = conclude(job, outcome, log, [&](std::string const& notice) { terminal.complain(notice); });
  // Whoever reads both streams together gets the failures last.
  bool const failures_follow = Terminal::shares_standard_output();
  if (!failures_follow) log.say_failures();
  if (job.writes_files) print(printed_form(job, outcome, !failures_follow));
  if (failures_follow) log.say_failures();
  return status;
}

io::GivenArrays Computation::given() const {
  static io::ArraysByPath const none;
  return io::GivenArrays(call_ != nullptr ? call_->arrays : none);
}

void Computation::check_request(runtime::Ranks const& ranks) {
  if (json_ && csv_) throw InputError("give either --json or --csv");
  auto inputs = other_inputs_;
  if (input_) inputs.push_back(*input_);
  require_same_files(ranks, inputs);
  prepare(ranks);
  ranks.together([&] {
    if (ranks.is_root()) require_outputs();
  });
}

runtime::KokkosSettings Computation::kokkos_settings() const {
  return {as_int(threads_),    as_int(device_), device_map_ == "random",
          tools_.value_or(""), !runs_kernels_,  goes_on_without_device()};
}

runtime::Context Computation::context_for(runtime::Ranks const& ranks, runtime::KokkosSession const& session,
                                          runtime::Tuner& tuner, RemarkLog& log) const {
  for (auto const& advice : session.warnings()) log.advise(advice.text, advice.severe || !has_input());
  runtime::Context context{ranks, session.budget(), no_tune_ ? nullptr : &tuner, as_int(repeat_)};
  context.purpose = has_input() ? runtime::Purpose::solve : runtime::Purpose::benchmark;
  context.warn = [&log](std::string const& text) { log.warn(text); };
  context.advise = [&log](std::string const& text) { log.advise(text); };
  return context;
}

Outcome Computation::profiled_outcome(Job const& job) {
  std::optional<runtime::Profiler> profiler;
  if (profile_) profiler.emplace();
  return outcome(job);
}

Status Computation::execute(Invocation const& invocation) {
  runtime::Ranks const ranks(MPI_COMM_WORLD);
  check_request(ranks);
  runtime::KokkosSession const session(ranks, kokkos_settings());

  Terminal terminal(invocation.prints);
  RemarkLog log(terminal);
  auto const cache = io::tuning_cache_path(tuning_identity(session.placements()[ranks.rank()]), version());
  runtime::Tuner tuner(no_tune_ ? runtime::Tuner::Winners() : io::load_tuning(cache));
  runtime::Context context = context_for(ranks, session, tuner, log);
  auto const sensors = runtime::sensors_for(ranks, session.placements());
  context.sensors = sensors.get();
  // Work that reports progress has read its input. A short solve is not disturbed, since its rate would show it.
  runtime::Stopwatch const since_start;
  bool inputs_are_reviewed = !ranks.is_root() || !has_input();
  context.progress = [&](std::string const& what, double part) {
    runtime::heartbeat().beat(what);
    if (!inputs_are_reviewed && since_start.seconds() > 0.5) {
      inputs_are_reviewed = true;
      for (auto const& warning : io::take_input_warnings()) log.warn(warning);
    }
    terminal.progress(what, part);
  };
  context.caught_signal = caught_signal;
  std::string const choice = gpu_aware_.value_or("auto");
  context.direct_mpi = choice == "auto" ? ranks.max(runtime::mpi_reads_device_memory() ? 0 : 1) == 0 : choice == "on";
  auto const provenance =
      describe_run(invocation.command_line, session.placements(), context.direct_mpi, choice != "auto", !no_tune_);
  Job job{context, &session, provenance, log, output_, ranks.is_root()};
  job.save_unfinished = [&](Outcome so_far) { save_unfinished(on_this_rank_alone(job), std::move(so_far)); };
  job.conclude_alone = [&](Outcome last) {
    terminal.speak_up();
    conclude_and_print(on_this_rank_alone(job), last, log, terminal);
  };

  Outcome result = profiled_outcome(job);
  terminal.clear();
  if (ranks.is_root()) io::save_tuning(cache, tuner.found());
  return conclude_and_print(job, result, log, terminal);
}

}  // namespace granary::app
