#include "core/wilson/detail/propagator.hpp"

#include <cstdio>
#include <numeric>

namespace granary::wilson {

using namespace runtime;

namespace {

std::string residual_text(double residual) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%.1e", residual);
  return text.data();
}

/// A slice of the solution is off by about that slice's residual, magnified as M's inverse magnifies the source.
std::vector<double> correlator_errors(Propagator const& of, std::vector<double> const& squared_residuals) {
  auto const total = [](std::vector<double> const& slices) {
    return std::accumulate(slices.begin(), slices.end(), 0.0);
  };
  double const squared_gain = total(of.pion_correlator) / total(of.source_correlator);
  std::vector<double> errors(squared_residuals.size(), infinity);
  for (std::size_t t = 0; t < errors.size(); ++t)
    if (of.pion_correlator[t] > 0)
      errors[t] = 2 * std::sqrt(squared_gain * squared_residuals[t] / of.pion_correlator[t]);
  return errors;
}

}  // namespace

PropagatorSolver::PropagatorSolver(Context const& context, Gauge const& gauge, Task const& task, Request const& request,
                                   Vector<Complex> source, std::shared_ptr<QuarkField> field)
    : context_(context),
      domain_(gauge.domain()),
      task_(task),
      title_(request.title),
      given_source_(request.source),
      source_(std::move(source)),
      b_(domain_.field("b", spinor_width)),
      x_(domain_.field("x", spinor_width)),
      verifier_(gauge, hops_of(task.action)),
      pion_(domain_),
      residuals_(domain_),
      solver_(make_solver(context, gauge, hops_of(task.action), task.inverter, *request.rhs_count)),
      field_(std::move(field)) {
  result_.rhs_count = *request.rhs_count;
  if (request.values) result_.values.resize(Index{2} * source_columns * spinor_width * domain_.sites.count);
}

void PropagatorSolver::fill_b(int column) {
  if (given_source_) {
    take_column(domain_, b_.data(), *given_source_, column);
  } else {
    source_column(domain_, b_.data(), source_.data(), column);
  }
}

void PropagatorSolver::load() {
  loaded_ = smaller(result_.rhs_count, source_columns - kept_columns());
  for (int rhs = 0; rhs < loaded_; ++rhs) {
    fill_b(kept_columns() + rhs);
    solver_->load(rhs, b_.data());
  }
}

Index PropagatorSolver::iterate(Index max_iterations) {
  std::string stage = title_;
  if (loaded_ < source_columns)
    stage += ", columns " + std::to_string(kept_columns() + 1) + " to " + std::to_string(kept_columns() + loaded_) +
             " of 12";
  auto const report = [&](Standing const& now) {
    stop_if_signalled(context_);
    context_.progress(
        stage + ", iteration " + std::to_string(now.iteration) + ", residual " + residual_text(now.residual),
        (kept_columns() + now.done * loaded_) / source_columns);
  };
  report({.residual = 1});
  latest_ = solver_->solve(loaded_, max_iterations, report);
  Index longest = 0;
  for (Solved const& solved : latest_) longest = larger(longest, solved.iterations);
  return longest;
}

Index PropagatorSolver::latest_iterations() const {
  Index total = 0;
  for (Solved const& solved : latest_) total += solved.iterations;
  return total;
}

bool PropagatorSolver::hopeless() const {
  // A solve is still worth a look if it only missed a strict tolerance, or was on its way when its iterations ran out.
  auto const useful = [](Solved const& solved) {
    return solved.converged || solved.residual < (solved.ending == Ending::out_of_iterations ? 0.1 : 1e-6);
  };
  return !std::all_of(result_.solves.begin(), result_.solves.end(), useful);
}

void PropagatorSolver::keep() {
  for (int rhs = 0; rhs < loaded_; ++rhs) {
    int const column = kept_columns();
    fill_b(column);
    solver_->store(rhs, x_.data());
    Solved solved = latest_[rhs];
    Check const own = verifier_.judge(solved, task_.inverter.tolerance, x_.data(), b_.data(), residuals_.density());
    check_ = column == 0 ? own : worse(check_, own);
    result_.solves.push_back(solved);
    pion_.add(x_.data(), spinor_width);
    if (field_) put_column(domain_, *field_, x_.data(), column);
    if (!result_.values.empty()) keep_values(column);
  }
}

void PropagatorSolver::keep_values(int column) {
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
  result_.source_correlator =
      given_source_ ? quark_correlator(domain_, *given_source_, 3) : source_correlator(domain_, source_.data());
  if (hopeless()) {
    result_.values = std::vector<double>();
    return std::move(result_);
  }
  result_.pion_correlator = pion_.slices();
  result_.correlator_errors = correlator_errors(result_, residuals_.slices());
  if (field_) field_->correlator = pion_.slices(task_.source.decay);
  result_.field = std::move(field_);
  return std::move(result_);
}

}  // namespace granary::wilson
