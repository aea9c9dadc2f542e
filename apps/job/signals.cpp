#include "apps/job/signals.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "io/results/leftovers.hpp"

namespace granary::app {
namespace {

std::atomic<int> noted_signal = 0;
bool leaves_signals_alone = false;
bool work_asks_for_signals = false;

void note_signal(int number) {
  if (noted_signal.exchange(number) == SIGINT && number == SIGINT) {
    io::remove_unfinished_files();
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
}

}  // namespace

SignalsLeftAlone::SignalsLeftAlone() {
  leaves_signals_alone = true;
  work_asks_for_signals = false;
}

SignalsLeftAlone::~SignalsLeftAlone() {
  leaves_signals_alone = false;
}

bool SignalsLeftAlone::work_stops_by_itself() {
  return work_asks_for_signals;
}

void catch_stop_signals() {
  work_asks_for_signals = true;
  if (leaves_signals_alone) return;
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (int const number : {SIGTERM, SIGINT, SIGUSR1}) sigaction(number, &action, nullptr);
}

int caught_signal() {
  return noted_signal;
}

Problem stopped_by(int signal, std::string const& what_is_kept) {
  char const* name = "SIGUSR1";
  if (signal != SIGUSR1) name = signal == SIGTERM ? "SIGTERM" : "SIGINT";
  return {static_cast<Status>(signalled + signal), fmt::format("stopped by {}. {}", name, what_is_kept)};
}

}  // namespace granary::app
