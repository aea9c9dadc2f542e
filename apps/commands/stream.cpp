#include "apps/commands.hpp"
#include "core/stream/detail/driver.hpp"

namespace granary::app {
namespace {

class Stream : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"stream", "Measure memory bandwidth with copy, scale, add, triad and dot", {"granary stream -n 1e7"}};
  }

 protected:
  Flags own_flags() override {
    return {integer_flag("-n", "N", "Elements in each of the three arrays (default: 512 MiB of them)", length_, 1),
            precision_flag("Default: f64", precision)};
  }

  Outcome compute(Job const& job) override {
    auto const chosen = precision.value_or(runtime::Precision::f64);
    Index const bytes = Index{1} << by_size(25, 29, 31);
    return {stream::benchmark(job.context, length_.value_or(bytes / bytes_of(chosen)), chosen)};
  }

 private:
  std::optional<Index> length_;
};

}  // namespace

std::unique_ptr<Kernel> stream_command() {
  return std::make_unique<Stream>();
}

}  // namespace granary::app
