#include "core/runtime/host/host_threads.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/runtime/host/topology.hpp"

namespace granary::runtime {

void on_host_threads(std::size_t count, std::function<void(std::size_t)> const& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  auto const take_turns = [&] {
    for (std::size_t item = next++; item < count; item = next++) {
      try {
        work(item);
      } catch (...) {
        errors[item] = std::current_exception();
      }
    }
  };
  std::vector<std::future<void>> helpers(count < 2 ? 0 : std::min({count, this_thread_mask().size(), 16UL}) - 1);
  for (auto& helper : helpers) helper = std::async(std::launch::async | std::launch::deferred, take_turns);
  take_turns();
  for (auto& helper : helpers) helper.get();
  for (auto const& error : errors)
    if (error) std::rethrow_exception(error);
}

}  // namespace granary::runtime
