#pragma once

#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/spectrum.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// What a job needs memory for, beyond the links and a solver.
struct Needs {
  Index quark_fields = 0;  ///< the most that live at once
  bool changed_links = false, clover = false, currents = false;
  Index host_reals = 0;  ///< for each site
  double other_host_bytes = 0;
};

/// Throws TooLarge unless that fits, with a solver for one right-hand side. Sinks and hadrons need less of the device
/// than that solver, and never at the same time. Quark fields go to the host where the device is short of room.
void require_memory(runtime::Context const& context, Partition const& partition, Needs const& needs);

/// A gauge field on the device, and what is done with it. All of it is collective.
class Driver {
 public:
  /// The field is `start`, unless there is a `feed` with its links.
  Driver(runtime::Context const& context, Partition const& partition, Needs const& needs, Start const& start,
         SiteFeed const& feed = {});
  ~Driver();
  Driver(Driver const&) = delete;
  Driver& operator=(Driver const&) = delete;

  [[nodiscard]] Observables observe(LinkRecipe const& recipe = {}) const;
  /// Whether the links, if they are unitary, are in SU(3).
  [[nodiscard]] bool links_are_special() const;

  // For a user's problem, a signal ends any of the longer calls with Interrupted.

  /// The sum of |source|^2 over each time slice.
  [[nodiscard]] std::vector<double> measure_source(Source const& source) const;
  /// With all its columns.
  [[nodiscard]] std::shared_ptr<QuarkField const> source_field(Source const& source) const;
  /// Solves for the twelve columns of the task's source, once.
  [[nodiscard]] Propagator propagate(Task const& task, Request request = {}) const;
  /// The propagator, smeared at the sink. Here and below, `decay` is the direction of the result's correlator.
  [[nodiscard]] std::shared_ptr<QuarkField const> smear(QuarkField const& field, Smearing const& smearing,
                                                        int decay) const;
  /// Of two propagators from `source`. The currents use the links of the recipe.
  [[nodiscard]] Spectrum spectrum(QuarkField const& first, QuarkField const& second, Source const& source,
                                  LinkRecipe const& links, SpectrumRequest const& request) const;

  [[nodiscard]] std::shared_ptr<QuarkField const> load(SiteFeed const& feed, int decay) const;
  /// Fills `numbers` with this rank's sites from `first` on, in the order of the files. It is not collective.
  void fetch(QuarkField const& field, Index first, std::span<double> numbers) const;

  /// Times D from the odd to the even sites, as the task's solver would apply it. Here and below, `rhs_count`
  /// right-hand sides are worked on together, and by default as many as fit.
  [[nodiscard]] Measurement time_dslash(Task const& task, std::optional<int> rhs_count, bool with_cost = false) const;
  /// Times the Schur complement of a task with a clover term, on one right-hand side.
  [[nodiscard]] Measurement time_clover(Task const& task) const;
  /// Takes samples of the solve for the source's first columns.
  [[nodiscard]] Measurement time_solve(Task const& task, std::optional<int> rhs_count) const;
  /// The same for one column, in f64 and in mixed precision. Both count the work of the f64 solve, so the ratio of the
  /// rates is that of the times.
  [[nodiscard]] std::array<Measurement, 2> time_both_precisions(Task task) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace granary::wilson
