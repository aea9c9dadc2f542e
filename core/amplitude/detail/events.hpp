// Events on the device, and plain sums over them. Free of Kokkos headers.
#pragma once

#include <array>
#include <memory>

#include "core/amplitude/detail/bound_factor.hpp"
#include "core/amplitude/host/source.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::amplitude::detail {

/// An execution space instance, with memory that its passes use in turn.
struct Device;
std::shared_ptr<Device> default_device();

/// On the device, and not yet written.
std::shared_ptr<double> allocate_numbers(std::string const& what, Index count);
/// Host memory from which the device copies at full speed, until the next call. Null where the host can write to the
/// device's memory itself.
double* staging_buffer(Device& device, Index count);
void copy_to_device(Device& device, std::span<double const> from, double* to);
std::vector<double> copy_to_host(Device& device, double const* from, Index count);

/// A rank's share of some events.
struct Sample {
  std::shared_ptr<double const> p4;      ///< E, px, py and pz of each particle of each event
  std::shared_ptr<double const> weight;  ///< null for 1
  int particles = 0;
  Index count = 0;
  Index total = 0;  ///< on all ranks, as is the next
  double total_weight = 0;
};

/// Those of a reaction, by role. One that it lacks has no events.
using Samples = std::array<Sample, 4>;

/// A sum, and that of the sizes of its terms, which bounds its rounding.
struct Total {
  double sum = 0;
  double size = 0;
};

/// On this rank, of the weight times a value for each event or its logarithm. Without values, of the weight.
Total weighted_sum(Device& device, Sample const& sample, double const* values = nullptr, bool logarithm = false);

struct Range {
  double low, high;
};

/// On this rank; from infinity to minus infinity without events.
Range mass_range(Device& device, Sample const& sample, Particles which);

/// On this rank, for equal bins: the sums of the weight times a value for each event (or 1), and then of its square.
std::vector<double> mass_histogram(Device& device, Sample const& sample, double const* values, Particles which,
                                   Range range, int bins);

struct Timing {
  runtime::TimedSamples samples;
  Index calls = 0;  ///< in each sample
};

Timing time_calls(Device& device, runtime::Context const& context, std::function<void()> const& step);

}  // namespace granary::amplitude::detail
