#include "apps/job/stepping.hpp"

#include <fmt/format.h>

#include "apps/cli/shell.hpp"
#include "apps/job/signals.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {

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
  outcome.problems.push_back({done, *resume_ + " holds a finished run; these are its results"});
  if (presenter_of(outcome.answer).finding(outcome.answer).failed)
    outcome.problems.push_back({untrusted, "that run did not converge"});
  outcome.already_in = resume_;
  return outcome;
}

Outcome Stepping::with_checkpoints(Job const& job, TakeSteps const& take_steps) const {
  if (resumed_ && resumed_->remaining == 0) return finished(job);
  if (!job.output) return take_steps(job, {});
  catch_stop_signals();
  runtime::Pacer pacer(job.context.ranks, interval_.value_or(runtime::Pacer::Interval()), caught_signal);
  Job paced = job;
  paced.context.pacer = &pacer;
  try {
    return take_steps(paced, [&](Outcome const& state) { write(job, state, *job.output); });
  } catch (runtime::Interrupted const& stop) {
    auto const advice =
        fmt::format("Finish the run with: granary {} --resume {}", about().name, shell_word(*job.output));
    return {.rates = {}, .answer = nullptr, .problems = {stopped_by(stop.signal, advice)}};
  } catch (runtime::Untrusted const& error) {
    return {.rates = {}, .answer = nullptr, .problems = {{untrusted, error.what()}}};
  }
}

}  // namespace granary::app
