#include "core/amplitude/detail/stream.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace granary::amplitude::detail {
namespace {

/// A thread that does one job at a time. It ends with the job that is under way.
class Helper {
 public:
  Helper() : thread_([this] { serve(); }) {}
  Helper(Helper const&) = delete;
  Helper& operator=(Helper const&) = delete;
  ~Helper() {
    set([&] { is_dismissed_ = true; });
    thread_.join();
  }

  void begin(std::function<void()> job) {
    set([&] { job_ = std::move(job); });
  }
  /// Throws what the job threw.
  void wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !job_; });
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void set(std::function<void()> const& change) {
    std::lock_guard const lock(mutex_);
    change();
    changed_.notify_all();
  }

  void serve() {
    while (true) {
      {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return job_ || is_dismissed_; });
        if (is_dismissed_) return;
      }
      try {
        job_();
      } catch (...) {
        error_ = std::current_exception();
      }
      set([&] { job_ = nullptr; });
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  std::exception_ptr error_;
  bool is_dismissed_ = false;
  std::thread thread_;
};

}  // namespace

int reading_threads() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::clamp(CPU_COUNT(&allowed), 1, 12) : 1;
}

void stream_pieces(Index pieces, int threads, std::function<void(Index, int)> const& read,
                   std::function<void(Index, int)> const& take) {
  std::deque<Helper> helpers;
  try {
    while (std::min<Index>(pieces, threads) > 1 && std::ssize(helpers) < std::min<Index>(pieces, threads))
      helpers.emplace_back();
  } catch (std::system_error const&) {
    helpers.clear();  // the system allows no more threads, so the caller reads alone
  }
  Index const count = std::ssize(helpers);
  auto const begin = [&](Index piece) {
    auto const k = static_cast<int>(piece % count);
    helpers[k].begin([&read, piece, k] { read(piece, k); });
  };
  for (Index piece = 0; piece < count; ++piece) begin(piece);
  for (Index piece = 0; piece < pieces; ++piece) {
    int const k = count > 0 ? static_cast<int>(piece % count) : 0;
    count > 0 ? helpers[k].wait() : read(piece, k);
    take(piece, k);
    if (count > 0 && piece + count < pieces) begin(piece + count);
  }
}

}  // namespace granary::amplitude::detail
