#include "core/runtime/host/profiler.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <map>

namespace granary::runtime {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using Events = tools::EventSet;

struct Open {
  ProfileEntry* entry;  ///< null for a region that only names a phase
  double start;
  double inner = 0;
};

struct Recording {
  Events external{};
  std::map<std::pair<std::string, std::string>, ProfileEntry> entries;
  std::vector<Open> open;
  Kokkos::Timer clock;
};

Recording& recording() {
  static Recording state;
  return state;
}

void begin(char const* kind, std::string const& label, double bytes = 0) {
  auto& state = recording();
  auto& entry = state.entries.try_emplace({kind, label}, ProfileEntry{kind, label}).first->second;
  ++entry.calls;
  entry.bytes += bytes;
  Kokkos::fence();
  state.open.push_back({&entry, state.clock.seconds()});
}

void end() {
  auto& state = recording();
  if (state.open.empty()) return;
  Open const last = state.open.back();
  state.open.pop_back();
  if (last.entry == nullptr) return;
  Kokkos::fence();
  double const seconds = state.clock.seconds() - last.start;
  last.entry->seconds += seconds - last.inner;
  if (!state.open.empty()) state.open.back().inner += seconds;
}

template <auto Callback, class... Arguments>
void pass_on(Arguments... arguments) {
  if (auto const external = recording().external.*Callback) external(arguments...);
}

template <auto Callback>
void begin_kernel(char const* label, std::uint32_t device, std::uint64_t* id) {
  pass_on<Callback>(label, device, id);
  begin("kernel", label);
}

template <auto Callback, class... Arguments>
void end_and_pass_on(Arguments... arguments) {
  end();
  pass_on<Callback>(arguments...);
}

void begin_transfer(Kokkos_Profiling_SpaceHandle to, char const* to_label, void const* to_data,
                    Kokkos_Profiling_SpaceHandle from, char const* from_label, void const* from_data,
                    std::uint64_t bytes) {
  pass_on<&Events::begin_deep_copy>(to, to_label, to_data, from, from_label, from_data, bytes);
  std::string const name = *to_label != '\0' ? to_label : from_label;
  begin("transfer", std::string(from.name) + " to " + to.name + (name.empty() ? "" : ": " + name),
        static_cast<double>(bytes));
}

void begin_region(char const* label) {
  pass_on<&Events::push_region>(label);
  std::string_view const name(label);
  if (name.starts_with("granary::runtime::") || !name.starts_with("granary::")) return begin("library", label);
  recording().open.push_back({nullptr, 0});
}

}  // namespace

Profiler::Profiler() {
  recording().entries.clear();
  Events events = recording().external = tools::get_callbacks();
  events.begin_parallel_for = begin_kernel<&Events::begin_parallel_for>;
  events.begin_parallel_reduce = begin_kernel<&Events::begin_parallel_reduce>;
  events.begin_parallel_scan = begin_kernel<&Events::begin_parallel_scan>;
  events.end_parallel_for = end_and_pass_on<&Events::end_parallel_for, std::uint64_t>;
  events.end_parallel_reduce = end_and_pass_on<&Events::end_parallel_reduce, std::uint64_t>;
  events.end_parallel_scan = end_and_pass_on<&Events::end_parallel_scan, std::uint64_t>;
  events.begin_deep_copy = begin_transfer;
  events.end_deep_copy = end_and_pass_on<&Events::end_deep_copy>;
  events.push_region = begin_region;
  events.pop_region = end_and_pass_on<&Events::pop_region>;
  tools::set_callbacks(events);
}

Profiler::~Profiler() {
  tools::set_callbacks(recording().external);
}

std::vector<ProfileEntry> Profiler::entries() {
  std::vector<ProfileEntry> all;
  for (auto const& entry : recording().entries) all.push_back(entry.second);
  std::stable_sort(all.begin(), all.end(), [](auto const& a, auto const& b) { return a.seconds > b.seconds; });
  return all;
}

}  // namespace granary::runtime
