#include "apps/job/call.hpp"

#include <fmt/format.h>

#include <csignal>
#include <numeric>

#include "apps/job/computation.hpp"
#include "apps/job/provenance.hpp"
#include "apps/job/remark_log.hpp"
#include "apps/job/signals.hpp"
#include "apps/text/terminal.hpp"
#include "io/results/input_file.hpp"
#include "io/results/tuning_cache.hpp"

namespace granary::app {
namespace {

/// Measuring the free memory would take a good part of a small call, whose arrays are nothing beside what was free
/// before.
bool needs_fresh_budget(Call const& call, runtime::MemoryBudget const& earlier) {
  double bytes = 0;
  for (auto const& entry : call.arrays)
    bytes += std::accumulate(entry.second.shape.begin(), entry.second.shape.end(), 8.0, std::multiplies());
  return call.arrays.empty() || 500 * bytes > (earlier.shared ? earlier.host : std::min(earlier.host, earlier.device));
}

}  // namespace

Machine::Machine(runtime::KokkosSettings const& settings)
    : settings_(settings),
      session_(runtime::Ranks(), settings),
      tuning_cache_(io::tuning_cache_path(tuning_identity(session_.placements().front()), version())),
      tuner_(io::load_tuning(tuning_cache_)) {}

void Machine::require_same(runtime::KokkosSettings const& settings) const {
  auto const refuse_if = [](bool differs, char const* flag) {
    if (differs)
      throw InputError(
          fmt::format("{} must come with the first call of a process, since Kokkos starts only once", flag));
  };
  refuse_if(settings.threads && settings.threads != settings_.threads &&
                settings.threads != session_.placements().front().threads,
            "--kokkos-num-threads");
  refuse_if(settings.device && *settings.device != settings_.device.value_or(runtime::device_queue().gpu),
            "--kokkos-device-id");
  refuse_if(settings.random_device && !settings_.random_device, "--kokkos-map-device-id-by");
  refuse_if(!settings.tools.empty() && settings.tools != settings_.tools, "--kokkos-tools-libs");
}

void Machine::save_tuning() {
  if (tuner_.found().size() == saved_winners_) return;
  io::save_tuning(tuning_cache_, tuner_.found());
  saved_winners_ = tuner_.found().size();
}

Reply Computation::call(Machine& machine, Call const& call) {
  call_ = &call;
  machine.require_same(kokkos_settings());
  io::forget_inputs();
  check_request(runtime::Ranks());
  auto& session = machine.session();
  if (needs_fresh_budget(call, session.budget())) session.measure_free_memory();

  Terminal terminal(false);
  RemarkLog log(terminal);
  SignalsLeftAlone const signals;
  runtime::Context context = context_for(runtime::Ranks(), session, machine.tuner(), log);
  context.caught_signal = [&] { return call.is_cancelled ? SIGINT : 0; };
  context.progress = [&](std::string const&, double) {
    if (call.is_cancelled && !SignalsLeftAlone::work_stops_by_itself()) throw Cancelled();
  };
  auto const provenance = describe_run(call.description, session.placements(), false, false, !no_tune_);
  Job job{context, &session, provenance, log, output_};
  job.hands_over = true;

  Outcome result = profiled_outcome(job);
  machine.save_tuning();
  Reply reply;
  reply.status = conclude(job, result, log, [&](std::string const& notice) { reply.notices.push_back(notice); });
  reply.record = record(job, result);
  reply.text = printed_form(job, result, /*with_remarks=*/true);
  reply.answer = std::move(result.answer);
  if (result.hand_over) result.hand_over(reply.products);
  return reply;
}

}  // namespace granary::app
