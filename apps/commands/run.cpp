#include <fmt/format.h>

#include "apps/commands.hpp"
#include "io/detail/text.hpp"

namespace granary::app {
namespace {

class Run : public Computation {
 public:
  [[nodiscard]] About about() const override {
    return {"run",
            "Run every kernel at a fixed size, so that any two machines compare",
            {"granary run --size small -o results.h5", "granary run --size small --only stream,lu"}};
  }

  Outcome outcome(Job const& job) override {
    Job each = job;
    each.output.reset();
    Outcome all;
    for (auto const& kernel : all_kernels()) {
      std::string const name = kernel->about().name;
      if (!only_.empty() && std::find(only_.begin(), only_.end(), name) == only_.end()) continue;
      kernel->size = size_ == "small" ? SuiteSize::small : size_ == "large" ? SuiteSize::large : SuiteSize::medium;
      kernel->precision = precision_;
      try {
        Outcome const one = kernel->outcome(each);
        all.rates.insert(all.rates.end(), one.rates.begin(), one.rates.end());
        all.problems.insert(all.problems.end(), one.problems.begin(), one.problems.end());
        all.answer["kernels"][name] = one.answer;
      } catch (runtime::TooLarge const& error) {
        all.answer["skipped"][name] = error.what();
        all.problems.push_back({done, fmt::format("skipped {}: {}", name, error.what())});
      } catch (std::exception const& error) {
        // The ranks agree on granary's own errors. After any other, some may still be inside the kernel.
        if (job.context.ranks.size() > 1 && dynamic_cast<ResourceError const*>(&error) == nullptr) throw;
        all.answer["failed"][name] = error.what();
        all.problems.push_back({impossible, fmt::format("{} failed: {}", name, error.what())});
      }
    }
    if (all.rates.empty()) all.problems.push_back({impossible, "no kernel could run"});
    return all;
  }

 protected:
  Flags own_flags() override {
    Flag only = list_flag("--only", "KERNEL,...", "Run these kernels alone", only_);
    for (auto const& kernel : all_kernels()) only.choices.push_back(kernel->about().name);
    only.take = [this, take = only.take, known = only.choices](Flag::Words const& words) {
      take(words);
      for (auto& name : only_) {
        name = io::lower_case(name);
        if (std::find(known.begin(), known.end(), name) == known.end())
          throw InputError(
              fmt::format("there is no kernel '{}'; they are {}", io::excerpt(name), fmt::join(known, ", ")));
      }
    };
    return {choice_flag("--size", {"small", "medium", "large"},
                        "small takes seconds; large is for big GPUs (default: medium)", size_),
            only, precision_flag("For the kernels that have both (default: f32 for nbody, else f64)", precision_)};
  }

 private:
  std::optional<std::string> size_;
  Flag::Words only_;
  std::optional<runtime::Precision> precision_;
};

}  // namespace

std::unique_ptr<Command> run_command() {
  return std::make_unique<Run>();
}

}  // namespace granary::app
