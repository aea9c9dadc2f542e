#include "core/runtime/host/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <granary/error.hpp>
#include <limits>
#include <optional>

namespace granary::runtime {
namespace {

namespace fs = std::filesystem;
constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number after `key` in a file of the kernel's, or its first word if there is no key.
std::optional<double> number_in(fs::path const& path, std::string const& key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

/// Batch systems and containers limit memory through a control group, at any level above the process's own.
double free_in_control_groups() {
  double free = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    bool const v2 = line.starts_with("0::");
    if (!v2 && line.find(":memory:") == std::string::npos) continue;
    fs::path const root = v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = fs::path(line.substr(line.find('/'))).relative_path();; group = group.parent_path()) {
      auto const limit = number_in(root / group / (v2 ? "memory.max" : "memory.limit_in_bytes"));
      // Cached files count against the limit too, but give way.
      auto const used = number_in(root / group / "memory.stat", v2 ? "anon" : "total_rss");
      if (limit) free = std::min(free, *limit - used.value_or(0));
      if (group.empty()) break;
    }
  }
  return free;
}

void require_bytes(std::string const& what, double need, double free, char const* kind) {
  if (need <= free) return;
  throw TooLarge(fmt::format("{} needs {:.0f} bytes ({}) of {}, but {:.0f} bytes ({}) are free", what, need,
                             bytes_text(need), kind, free, bytes_text(free)));
}

}  // namespace

double free_host_bytes() {
  double free = 1024 * number_in("/proc/meminfo", "MemAvailable:").value_or(unlimited);
  for (auto const& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    double const mapped = 1024 * number_in("/proc/self/status", key).value_or(0);
    free = std::min(free, static_cast<double>(limit.rlim_cur) - mapped);
  }
  return std::max(0.0, std::min(free, free_in_control_groups()));
}

void MemoryBudget::require(std::string const& what, Footprint need) const {
  if (shared) return require_bytes(what, need.device + need.host, host, "memory");
  require_bytes(what, need.device, device, "GPU memory");
  require_bytes(what, need.host, host, "host memory");
}

std::string bytes_text(double bytes) {
  for (char const* unit : {"B", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return fmt::format("{:.3g} TB", bytes);
}

}  // namespace granary::runtime
