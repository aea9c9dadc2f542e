#include "apps/job/stepping.hpp"

#include <fmt/format.h>

#include "apps/cli/shell.hpp"
#include "apps/job/original_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/input_file.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

bool cannot_be_trusted(Outcome const& outcome) {
  return std::any_of(outcome.problems.begin(), outcome.problems.end(),
                     [](Problem const& problem) { return problem.status == untrusted; }) ||
         std::any_of(outcome.rates.begin(), outcome.rates.end(), [](auto const& rate) { return !rate.verified(); });
}

/// Collective. Only rank 0 has the original, and only if a checkpoint has replaced it.
void put_back_if_failed(Job const& job, Outcome const& outcome, std::optional<OriginalInput>& original) {
  job.context.ranks.together([&] {
    if (original && cannot_be_trusted(outcome))
      job.context.warn(fmt::format("checkpoints had replaced {}, which is now as it was; the last of them is in {}",
                                   *job.output, original->restore()));
  });
}

}  // namespace

Flags Stepping::own_flags() {
  Flags flags = run_flags();
  for (auto& flag : flags)
    if (flag.names != "--geom")
      flag.take = [this, take = flag.take, names = flag.names](Flag::Words const& words) {
        take(words);
        described_by_ = names.substr(names.rfind(',') + 1);
      };
  auto const take_interval = [this](Flag::Words const& words) {
    auto const steps = io::parse_integer(words.front());
    if (steps < 1 && io::parse_number(words.front()))
      throw InputError("a whole number of steps from 1 is wanted, or a time such as 10m");
    interval_ =
        steps ? runtime::Pacer::Interval{*steps} : runtime::Pacer::Interval{0, duration_seconds(words.front(), 1)};
  };
  flags.push_back(
      {"--checkpoint-every", "K|TIME", "Write the output after every K steps, or as often as in 10m", take_interval});
  flags.push_back(
      as_input(text_flag("--resume", "FILE", "Finish the run that wrote this checkpoint; -o defaults to it", resume_)));
  return flags;
}

void Stepping::prepare(runtime::Ranks const& ranks) {
  if (interval_ && !output_ && !resume_)
    throw InputError("--checkpoint-every: checkpoints go to the output, so give -o FILE");
  if (!resume_) return;
  if (!described_by_.empty())
    throw InputError(fmt::format("--resume takes the run as it was begun, so {} does not go with it; use -i instead",
                                 described_by_));
  ranks.together([&] { resumed_ = Checkpoint::read(*resume_, about().name); });
  input_ = resume_;
  output_ = output_.value_or(*resume_);
  precision_ = resumed_->precision;
  interval_ = interval_.value_or(resumed_->interval);
  if (ranks.is_root()) io::OutputFile::remove_leftovers(*output_);
}

Checkpoint Stepping::checkpoint(Index done, Index remaining, runtime::Precision chosen) const {
  return {.command = about().name,
          .done = done + (resumed_ ? resumed_->done : 0),
          .remaining = remaining,
          .precision = chosen,
          .interval = interval_.value_or(runtime::Pacer::Interval())};
}

Outcome Stepping::finished(Job const& job) const {
  io::Results results;
  job.context.ranks.together([&] { results = io::read_results(*resume_); });
  Outcome outcome{results.measurements, stored_answer(results)};
  job.context.advise(*resume_ + " holds a finished run; these are its results");
  io::Remarks const remarks = remarks_of(results);
  for (auto const& warning : remarks.warnings) outcome.problems.push_back({done, warning});
  for (auto const& failure : remarks.failures) outcome.problems.push_back({untrusted, failure});
  outcome.already_in = resume_;
  return outcome;
}

void Stepping::repeat_lasting_warnings(Job const& job) const {
  job.context.ranks.together([&] {
    auto const warnings = remarks_of(io::read_results(*resume_)).warnings;
    double const passing = checkpoint_number(io::open_input(*resume_), "passing_warnings").value_or(0);
    for (std::size_t k = 0; k < warnings.size(); ++k)
      if (static_cast<double>(warnings.size() - k) > passing) job.context.warn(warnings[k]);
  });
}

Outcome Stepping::as_checkpoint(Job const& job, Outcome state) const {
  state.save = [save = state.save, passing = std::ssize(state.problems)](io::hdf5::Node const& file) {
    save(file);
    file["checkpoint"].set_integer("passing_warnings", passing);
  };
  if (int const signal = job.context.stop_signal(); signal != 0)
    state.problems.push_back(stopped_by(
        signal, job.output
                    ? fmt::format("Finish the run with: granary {} --resume {}", about().name, shell_word(*job.output))
                    : "The answer so far is printed, but its state is not kept: give -o FILE to be able to resume."));
  return state;
}

Outcome Stepping::with_checkpoints(Job const& job, TakeSteps const& take_steps) const {
  if (resumed_ && resumed_->remaining == 0) return finished(job);
  if (!job.output && !has_input()) return take_steps(job, {});
  if (resumed_) repeat_lasting_warnings(job);
  catch_stop_signals();
  runtime::Pacer pacer(job.context.ranks, interval_.value_or(runtime::Pacer::Interval()), job.context.caught_signal);
  Job paced = job;
  paced.context.pacer = &pacer;

  bool const replaces_input = !resume_ && input_ && job.output && io::same_file(*input_, *job.output);
  std::optional<OriginalInput> original;
  Outcome latest;  // without its datasets, which are gone after the checkpoint
  auto const write_checkpoint = [&](Outcome const& so_far) {
    Outcome const state = as_checkpoint(job, so_far);
    if (replaces_input && !original && job.context.ranks.is_root()) original.emplace(*job.output);
    if (job.output) write(job, state, *job.output);
    latest = {{}, state.answer, state.problems};
  };
  Outcome outcome;
  try {
    outcome = take_steps(paced, write_checkpoint);
  } catch (runtime::Interrupted const&) {
    latest.text = [answer = latest.answer] { return presenter_of(answer).text(answer); };  // there is no rate to show
    return latest;
  } catch (runtime::Untrusted const& error) {
    outcome = {.rates = {}, .answer = nullptr, .problems = {{untrusted, error.what()}}};
  }
  put_back_if_failed(job, outcome, original);
  return outcome;
}

}  // namespace granary::app
