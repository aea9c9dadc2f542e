#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/kernels/pingpong/presenter.hpp"
#include "core/pingpong/host/driver.hpp"
#include "core/runtime/host/device_info.hpp"

namespace granary::app {
namespace {

constexpr Index smallest = 8;
constexpr Index largest = Index{1} << 30;

/// The one-way time of each kind of transfer at each size, from its first rank.
Json latencies(std::vector<Measurement> const& rates) {
  Json all = Json::object();
  for (auto const& rate : rates) {
    Json& kind = all[rate.name.substr(rate.name.find('.') + 1)];
    if (!kind.contains(rate.size))
      kind[rate.size] = rate.verified() ? Json(std::stod(rate.size) / rate.value / 1e3) : Json();
  }
  return all;
}

class Pingpong : public Kernel {
 public:
  Pingpong() : Kernel({.divides_among_ranks = true, .measures_links = true, .presenter = &pingpong_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"pingpong",
            "Measure latency and bandwidth between ranks, and between host and device",
            {"granary pingpong --max-bytes 1e6"}};
  }

 protected:
  Flags own_flags() override {
    Flag between = extents_flag("--between", "A B", "The two ranks (default: the first and the last)", between_, 0);
    between.most_words = 2;
    return {between, integer_flag("--max-bytes", "N", "The largest message; sizes double from 8 (default: 2^30)", most_,
                                  smallest, largest)};
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    auto const& ranks = job.context.ranks;
    auto const sizes = sizes_for(job, problem);
    Outcome result;
    auto const measure = [&](bool takes_part, int colour, auto const& what) {
      ranks.in_groups(takes_part ? colour : -1, [&](runtime::Ranks const& group) {
        auto context = job.context;
        context.ranks = group;
        auto const rates = what(context, sizes);
        if (group.is_root()) result.rates.insert(result.rates.end(), rates.begin(), rates.end());
      });
    };
    int const own = ranks.rank();
    int const half = ranks.size() / 2;
    std::vector<Index> const pair = between_.empty() ? std::vector<Index>{0, ranks.size() - 1} : between_;
    if (!between_.empty() && (pair[0] == pair[1] || std::max(pair[0], pair[1]) >= ranks.size()))
      throw InputError(fmt::format("--between: two different ranks from 0 to {} are wanted", ranks.size() - 1));
    if (ranks.size() == 1) {
      job.context.advise(
          "with one rank, only the copies between host and device are measured; start two with mpirun or srun");
    } else if (!problem.in_suite) {
      measure(own == pair[0] || own == pair[1], 0, pingpong::between_ranks);
      result.answer["between"] = fmt::format("ranks {} and {}", pair[0], pair[1]);
    } else {
      // Every rank's link, all at once. Ranks are usually placed node by node, so these pairs span nodes.
      measure(own < 2 * half, own % half, pingpong::between_ranks);
      if (ranks.size() % 2 == 1) measure(own >= 2 * half - 1, 0, pingpong::between_ranks);
    }
    if (runtime::build().gpu || ranks.size() == 1)
      measure(problem.in_suite || own == pair[0], own, pingpong::host_and_device);
    gather_rates(ranks, result);
    result.answer["microseconds"] = latencies(result.rates);
    return result;
  }

 private:
  /// Unless a size was asked for, as many as all ranks have room for.
  [[nodiscard]] std::vector<Index> sizes_for(Job const& job, Benchmark const& problem) const {
    std::vector<Index> sizes{smallest};
    if (problem.in_suite) sizes.push_back(Index{1} << problem.by_size(20, 24, 26));
    while (!problem.in_suite && 2 * sizes.back() <= most_.value_or(largest)) sizes.push_back(2 * sizes.back());
    for (;; sizes.pop_back()) {
      try {
        job.context.ranks.together([&] { pingpong::require_memory(job.context, sizes.back()); });
        return sizes;
      } catch (runtime::TooLarge const& error) {
        if (most_ || problem.in_suite || sizes.size() == 1) throw;
        job.context.warn(fmt::format("left out: {}", error.what()));
      }
    }
  }

  std::vector<Index> between_;
  std::optional<Index> most_;
};

}  // namespace

std::unique_ptr<Kernel> pingpong_command() {
  return std::make_unique<Pingpong>();
}

}  // namespace granary::app
