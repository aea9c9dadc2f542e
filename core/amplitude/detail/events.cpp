#include "core/amplitude/detail/events.hpp"

#include <granary/amplitude.hpp>

#include "core/amplitude/detail/device.hpp"
#include "core/amplitude/detail/event.hpp"
#include "core/amplitude/detail/likelihood.hpp"
#include "core/runtime/device/huge_pages.hpp"
#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/timing.hpp"

namespace granary::amplitude {
namespace detail {
namespace {

/// Keeps the View alive.
template <class T>
std::shared_ptr<T> shared(Vector<T> const& view) {
  return {std::make_shared<Vector<T>>(view), view.size() > 0 ? view.data() : nullptr};
}

struct Mass {
  double const* p4;
  int particles;
  Particles which;

  KOKKOS_INLINE_FUNCTION double operator()(Index i) const {
    return runtime::lane(Event{p4, particles, i, i}.sum(which).mass(), 0);
  }
};

Sample sample_of(Device& device, Events const& events, Reaction const& reaction) {
  int const particles = static_cast<int>(reaction.particles.size());
  auto const numbers = static_cast<Index>(events.p4.size());
  Index const count = numbers / (4 * particles);
  if (count * 4 * particles != numbers ||
      (events.weight.size() > 0 && static_cast<Index>(events.weight.size()) != count))
    throw InputError("an event of reaction " + reaction.name +
                     " needs four numbers for each particle, and one weight or none");
  Sample sample{shared(events.p4), shared(events.weight), particles, count, count};
  sample.total_weight = weighted_sum(device, sample).sum;
  return sample;
}

}  // namespace

std::shared_ptr<Device> default_device() {
  return std::make_shared<Device>();
}

std::shared_ptr<double> allocate_numbers(std::string const& what, Index count) {
  return shared(runtime::allocate_huge<double>("granary::amplitude::" + what, count));
}

double* staging_buffer(Device& device, Index count) {
  if (runtime::on_gpu && count > static_cast<Index>(device.staging.size()))
    device.staging = runtime::allocate<decltype(device.staging)>("granary::amplitude::staging", count);
  return runtime::on_gpu ? device.staging.data() : nullptr;
}

void copy_to_device(Device& device, std::span<double const> from, double* to) {
  runtime::upload(device.exec, from, to);
}

std::vector<double> copy_to_host(Device& device, double const* from, Index count) {
  std::vector<double> values(count);
  runtime::download<double>(device.exec, from, values);
  return values;
}

Total weighted_sum(Device& device, Sample const& sample, double const* values, bool logarithm) {
  double const* const weight = sample.weight.get();
  runtime::Sums<2> total;
  Kokkos::parallel_reduce(
      "granary::amplitude::weighted_sum", runtime::Range(device.exec, 0, sample.count),
      KOKKOS_LAMBDA(Index i, runtime::Sums<2> & sums) {
        double term = weight != nullptr ? weight[i] : 1;
        if (values != nullptr && term != 0) term *= logarithm ? ::log(values[i]) : values[i];
        sums.term[0] += term;
        sums.term[1] += ::fabs(term);
      },
      total);
  return {total.term[0], total.term[1]};
}

Range mass_range(Device& device, Sample const& sample, Particles which) {
  using Extremes = Kokkos::MinMax<double>;
  if (sample.count == 0) return {runtime::infinity, -runtime::infinity};
  Mass const mass{sample.p4.get(), sample.particles, which};
  Extremes::value_type found;
  Kokkos::parallel_reduce(
      "granary::amplitude::mass_range", runtime::Range(device.exec, 0, sample.count),
      KOKKOS_LAMBDA(Index i, Extremes::value_type & extremes) {
        double const m = mass(i);
        extremes.min_val = runtime::smaller(extremes.min_val, m);
        extremes.max_val = runtime::larger(extremes.max_val, m);
      },
      Extremes(found));
  return {found.min_val, found.max_val};
}

std::vector<double> mass_histogram(Device& device, Sample const& sample, double const* values, Particles which,
                                   Range range, int bins) {
  // Each stretch of events has a copy, so that threads seldom meet in a bin.
  constexpr Index copies = 256;
  Index const stretch = sample.count / copies + 1;
  auto const counts = runtime::zeros<double>(device.exec, "granary::amplitude::histograms", copies * 2 * bins);
  Mass const mass{sample.p4.get(), sample.particles, which};
  double const* const weight = sample.weight.get();
  Kokkos::parallel_for(
      "granary::amplitude::mass_histogram", runtime::Range(device.exec, 0, sample.count), KOKKOS_LAMBDA(Index i) {
        double const place = (mass(i) - range.low) / (range.high - range.low) * bins;
        if (!(place >= 0 && place <= bins)) return;
        double const term = (weight != nullptr ? weight[i] : 1) * (values != nullptr ? values[i] : 1);
        Index const bin = i / stretch * 2 * bins + runtime::smaller(static_cast<int>(place), bins - 1);
        Kokkos::atomic_add(&counts(bin), term);
        Kokkos::atomic_add(&counts(bin + bins), term * term);
      });
  auto const all = runtime::to_host(device.exec, counts);
  std::vector<double> sums(2 * bins);
  for (std::size_t i = 0; i < all.size(); ++i) sums[i % sums.size()] += all[i];
  return sums;
}

Timing time_calls(Device& device, runtime::Context const& context, std::function<void()> const& step) {
  Index const calls = runtime::calls_per_sample(device.exec, context, step);
  return {runtime::sample_calls(device.exec, context, runtime::default_samples, calls, step), calls};
}

}  // namespace detail

minimize::Result fit(Exec const& exec, Model const& model, std::vector<Samples> const& reactions, int max_evaluations) {
  runtime::require_kokkos_can_launch();
  runtime::Region const region("granary::amplitude");
  if (reactions.size() != model.reactions.size()) throw InputError("each reaction needs its samples");
  auto plans = detail::plans_of(model);
  detail::Device device{exec};
  std::vector<detail::Samples> samples;
  for (std::size_t r = 0; r < reactions.size(); ++r) {
    auto const of = [&](Events const& events) { return detail::sample_of(device, events, model.reactions[r]); };
    samples.push_back({of(reactions[r].data), of(reactions[r].background), of(reactions[r].accepted),
                       detail::Sample{.total = reactions[r].generated_events}});
  }
  detail::Likelihood likelihood(device, runtime::Ranks(), model, std::move(plans), samples);
  return likelihood.minimize(likelihood.start(), max_evaluations);
}

}  // namespace granary::amplitude
