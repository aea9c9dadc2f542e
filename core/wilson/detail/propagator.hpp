// The columns of one source, from the solver to the answer.
#pragma once

#include "core/wilson/detail/quarks.hpp"
#include "core/wilson/detail/solver.hpp"
#include "core/wilson/detail/verifier.hpp"

namespace granary::wilson {

/// Solves a task's columns in batches: `load`, `iterate` and `keep` for each, and then `finish`. All are collective.
class PropagatorSolver {
 public:
  /// The first three must outlive it. The request must have a `rhs_count`, which is the most columns in a batch.
  /// `source` is from `make_source`, unless the request has one. The solution also goes into `field`, if there is one.
  PropagatorSolver(runtime::Context const& context, Gauge const& gauge, Task const& task, Request const& request,
                   Vector<Complex> source, std::shared_ptr<QuarkField> field);

  /// Hands the solver the next batch, of the columns that have not been kept yet.
  void load();
  /// Solves the loaded batch from a zero start, and returns the most iterations that a column took.
  Index iterate(Index max_iterations);
  /// Verifies the solutions, and adds them to the propagator.
  void keep();
  Propagator finish();

  [[nodiscard]] int kept_columns() const { return static_cast<int>(result_.solves.size()); }
  /// Whether a kept column is so far from a solution that the propagator is of no use.
  [[nodiscard]] bool hopeless() const;
  /// Of the latest `iterate`, added over its columns.
  [[nodiscard]] Index latest_iterations() const;
  /// The worst of the kept columns.
  [[nodiscard]] runtime::Check check() const { return check_; }
  [[nodiscard]] std::string shape_name() const { return solver_->shape_name(); }

 private:
  void fill_b(int column);
  void keep_values(int column);

  runtime::Context const& context_;
  Domain const& domain_;
  Task const& task_;
  std::string title_;
  std::shared_ptr<QuarkField const> given_source_;
  Vector<Complex> source_, b_, x_;
  Verifier verifier_;
  Correlator pion_, residuals_;
  std::unique_ptr<Solver> solver_;
  int loaded_ = 0;
  std::vector<Solved> latest_;
  std::shared_ptr<QuarkField> field_;
  Propagator result_;
  runtime::Check check_;
};

}  // namespace granary::wilson
