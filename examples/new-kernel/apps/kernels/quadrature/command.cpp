#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "core/quadrature/host/driver.hpp"

namespace granary::app {
namespace {

class Quadrature : public Kernel {
 public:
  Quadrature() : Kernel({}) {}

  [[nodiscard]] About about() const override {
    return {"quadrature", "Compute pi by the midpoint rule", {"granary quadrature -n 1e6"}};
  }

 protected:
  Flags own_flags() override { return {integer_flag("-n", "N", "Points (default: 100 million)", points_, 1)}; }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    Index const points = points_.value_or(problem.by_size<Index>(1'000'000, 100'000'000, 1'000'000'000));
    auto const run = quadrature::integrate(job.context, points);
    return {{run.rate}, {{"integral", run.integral}}};
  }

 private:
  std::optional<Index> points_;
};

}  // namespace

std::unique_ptr<Kernel> quadrature_command() {
  return std::make_unique<Quadrature>();
}

}  // namespace granary::app
