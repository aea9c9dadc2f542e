#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "core/stream/host/driver.hpp"

namespace granary::app {
namespace {

class Stream : public Kernel {
 public:
  Stream() : Kernel({.sweep_sizes = doubling_sizes(1 << 8, Index{1} << 28)}) {}

  [[nodiscard]] About about() const override {
    return {"stream", "Measure memory bandwidth with copy, scale, add, triad and dot", {"granary stream -n 1e7"}};
  }

 protected:
  Flags own_flags() override {
    return {integer_flag("-n", "N", "Elements in each of the three arrays (default: 512 MiB of them)", length_, 1),
            precision_flag("Default: f64", precision_)};
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    auto const precision = problem.precision.value_or(runtime::Precision::f64);
    Index const bytes = Index{1} << problem.by_size(25, 29, 31);
    return {stream::benchmark(job.context, length_.value_or(bytes / bytes_of(precision)), precision)};
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const precision = point.precision.value_or(runtime::Precision::f64);
    auto rate = stream::benchmark(job.context, point.size, precision, "triad").front();
    auto const array = static_cast<double>(point.size * bytes_of(precision));
    rate.cost = {.real_bytes = rate.bytes, .real_flops = rate.flops};
    describe_job(rate, {"one triad", "elements", 3 * array / 1e9, 2 * array, array});
    return {{rate}};
  }

 private:
  std::optional<Index> length_;
};

}  // namespace

std::unique_ptr<Kernel> stream_command() {
  return std::make_unique<Stream>();
}

}  // namespace granary::app
