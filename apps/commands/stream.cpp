#include "apps/commands.hpp"
#include "core/stream/detail/driver.hpp"

namespace granary::app {
namespace {

class Stream : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"stream", "Measure memory bandwidth with copy, scale, add, triad and dot", {"granary stream -n 1e7"}};
  }

  [[nodiscard]] std::vector<Index> sweep_sizes() const override { return geometric(1 << 8, Index{1} << 28); }

 protected:
  Flags own_flags() override {
    return {integer_flag("-n", "N", "Elements in each of the three arrays (default: 512 MiB of them)", length_, 1),
            precision_flag("Default: f64", precision)};
  }

  Outcome compute(Job const& job) override {
    auto const chosen = precision.value_or(runtime::Precision::f64);
    Index const bytes = Index{1} << by_size(25, 29, 31);
    Index const length = swept_size.value_or(length_.value_or(bytes / bytes_of(chosen)));
    if (!swept_size) return {stream::benchmark(job.context, length, chosen)};
    auto rate = stream::benchmark(job.context, length, chosen, "triad").front();
    auto const array = static_cast<double>(length * bytes_of(chosen));
    rate.cost = {.real_bytes = rate.bytes, .real_flops = rate.flops};
    describe_job(rate, "one triad", "elements", 3 * array / 1e9, 2 * array, array);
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
