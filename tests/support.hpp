#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <granary/error.hpp>
#include <random>

#include "core/runtime/host/context.hpp"
#include "core/runtime/host/device_info.hpp"

namespace granary::test {

using testing::HasSubstr;
using Precisions = testing::Types<float, double>;

/// The message of the error that `work` throws.
template <class Error = InputError, class Work>
std::string refusal(Work const& work) {
  try {
    work();
  } catch (Error const& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline std::vector<double> random_values(Index count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(engine() >> 8) * 0x1p-24 - 0.5;  // exact in f32
  return values;
}

inline runtime::Context context(std::optional<int> repeat = 1, MPI_Comm comm = MPI_COMM_SELF) {
  return {runtime::Ranks(comm), {.host = 1e12}, nullptr, repeat};
}

/// Stands in for a smaller device until the end of the scope.
class SmallDevice {
 public:
  explicit SmallDevice(runtime::Limits most) : real_(runtime::limits()) {
    runtime::limits() = {std::min(most.units, real_.units), std::min(most.team_size, real_.team_size),
                         std::min(most.scratch, real_.scratch)};
  }
  ~SmallDevice() { runtime::limits() = real_; }
  SmallDevice(SmallDevice const&) = delete;
  SmallDevice& operator=(SmallDevice const&) = delete;

 private:
  runtime::Limits real_;
};

/// This device, a T4, and two far smaller than any real one.
inline std::vector<runtime::Limits> devices() {
  return {runtime::limits(), {40, 1024, 48 << 10}, {3, 128, 16 << 10}, {1, 64, 9 << 10}};
}

inline constexpr runtime::MemoryBudget t4_memory{.device = 16e9, .host = 1e12, .shared = false};

class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path_); }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  TemporaryFolder(TemporaryFolder const&) = delete;
  TemporaryFolder& operator=(TemporaryFolder const&) = delete;

  [[nodiscard]] std::string path(std::string const& name) const { return path_ / name; }
  [[nodiscard]] std::string with(std::string const& content, std::string const& name = "input.txt") const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / std::to_string(std::random_device()());
};

}  // namespace granary::test
