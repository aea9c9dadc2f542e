#include "core/wilson/detail/propagator.hpp"

namespace granary::wilson {

using namespace runtime;

PropagatorSolver::PropagatorSolver(Context const& context, Gauge const& gauge, Task const& task, int rhs_count,
                                   bool wants_values)
    : context_(context),
      domain_(gauge.domain()),
      task_(task),
      source_(make_source(gauge, task.source)),
      b_(domain_.field("b", spinor_width)),
      x_(domain_.field("x", spinor_width)),
      verifier_(gauge, hops_of(task.action)),
      pion_(domain_),
      solver_(make_solver(context, gauge, hops_of(task.action), task.inverter, rhs_count)) {
  result_.rhs_count = rhs_count;
  if (wants_values) result_.values.resize(Index{2} * source_columns * spinor_width * domain_.sites.count);
}

void PropagatorSolver::load() {
  loaded_ = smaller(result_.rhs_count, source_columns - kept_columns());
  for (int rhs = 0; rhs < loaded_; ++rhs) {
    source_column(domain_, b_.data(), source_.data(), kept_columns() + rhs);
    solver_->load(rhs, b_.data());
  }
}

Index PropagatorSolver::iterate(Index max_iterations) {
  latest_ = solver_->solve(loaded_, max_iterations, [&](double done) {
    context_.progress("solving " + task_.name, smaller(1.0, (kept_columns() + done * loaded_) / source_columns));
  });
  Index longest = 0;
  for (Solved const& solved : latest_) longest = larger(longest, solved.iterations);
  return longest;
}

Index PropagatorSolver::latest_iterations() const {
  Index total = 0;
  for (Solved const& solved : latest_) total += solved.iterations;
  return total;
}

void PropagatorSolver::keep() {
  for (int rhs = 0; rhs < loaded_; ++rhs) {
    int const column = kept_columns();
    source_column(domain_, b_.data(), source_.data(), column);
    solver_->store(rhs, x_.data());
    Solved solved = latest_[rhs];
    Check const own = verifier_.judge(solved, task_.inverter.tolerance, x_.data(), b_.data());
    check_ = column == 0 ? own : worse(check_, own);
    result_.solves.push_back(solved);
    pion_.add(x_.data(), spinor_width);
    if (!result_.values.empty()) keep_values(column);
  }
}

void PropagatorSolver::keep_values(int column) {
  constexpr int spins = 4;
  constexpr int colours = 3;
  int const source_spin = column / colours;
  int const source_colour = column % colours;
  auto const x = to_host(domain_.exec, x_);
  for (Index site = 0; site < domain_.sites.count; ++site)
    for (int sink_spin = 0; sink_spin < spins; ++sink_spin)
      for (int sink_colour = 0; sink_colour < colours; ++sink_colour) {
        Complex const value = x[(site * spins + sink_spin) * colours + sink_colour];
        Index const colour_matrix = (site * spins + sink_spin) * spins + source_spin;
        Index const entry = (colour_matrix * colours + sink_colour) * colours + source_colour;
        result_.values[2 * entry] = value.real();
        result_.values[2 * entry + 1] = value.imag();
      }
}

Propagator PropagatorSolver::finish() {
  result_.pion_correlator = pion_.slices();
  Correlator source(domain_);
  source.add(source_.data(), 9);
  result_.source_correlator = source.slices();
  for (double& slice : result_.source_correlator) slice *= 4;  // spins
  return std::move(result_);
}

}  // namespace granary::wilson
