#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/kernels/lu/presenter.hpp"
#include "core/lu/host/driver.hpp"
#include "io/lu/matrix_file.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

struct SolvedSystem {
  lu::Settings settings;
  std::optional<lu::System> system;
  io::hdf5::Extents b_shape;
  lu::Run run;

  void save(Node const& file) const {
    Index const n = settings.n;
    Node const a = file.add_dataset("A", {n, n});
    Node const b = file.add_dataset("b", b_shape);
    if (system) {
      io::write_rows(a, 0, n, system->a);
      io::write_rows(b, 0, n, system->b);
    } else {
      lu::generate_by_rows(settings, [&](Index first, Index rows, std::span<double const> values) {
        io::write_rows(a, first, rows, values.first(rows * n));
        io::write_rows(b, first, rows, values.last(rows));
      });
    }
    if (!run.singular) io::write_rows(file.add_dataset("x", b_shape), 0, n, run.x);
  }
};

class Lu : public Kernel {
 public:
  Lu() : Kernel({.sweep_sizes = doubling_sizes(32, 32768, true), .presenter = &lu_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"lu",
            "Solve a dense linear system by LU with partial pivoting, and give its determinant",
            {"granary lu -n 1000", "granary lu -n 1000 --condition 1e4 --mixed",
             "granary lu -i examples/springs.mtx -o solution.h5"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag("Matrix Market, or HDF5 with /A and perhaps /b (default b: A times a vector of ones)"),
        integer_flag("-n", "N", "The order of a generated matrix (default: 4500)", order_, 1),
        real_flag("--condition", "C", "Generate a matrix with this condition number, instead of uniform entries",
                  condition_, 1),
        switch_flag("--mixed", "Factor in low precision, on tensor cores if there are any, and refine to f64 accuracy",
                    mixed_),
        precision_flag("Default: f64", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    if (mixed_ && precision_ == Precision::f32)
      throw InputError("--mixed refines to f64, so it does not go with --precision f32");
    if (input_ && (order_ || condition_))
      throw InputError("-n and --condition are for a generated matrix, so they do not go with -i");
  }

  Outcome solve(Job const& job) override {
    auto const solved = std::make_shared<SolvedSystem>();
    solved->settings = {.precision = precision_.value_or(Precision::f64), .mixed = mixed_};
    auto file = io::read_system(*input_, [&](Index n, Index right_hand_sides) {
      solved->settings.n = n;
      lu::require_memory(job.context, solved->settings, right_hand_sides);
    });
    solved->system = std::move(file.system);
    solved->b_shape = file.b_shape;
    return factor_and_solve(job, solved);
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    return solve_generated(job, order_.value_or(problem.by_size(1000, 4500, 45000)),
                           problem.precision.value_or(Precision::f64));
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const precision = point.precision.value_or(Precision::f64);
    Outcome result = solve_generated(job, point.size, precision);
    auto& rate = result.rates.front();
    double const matrix = std::pow(point.size, 2) * bytes_of(precision);
    describe_job(rate, {"one factorisation", "rows", rate.flops / 1e9, matrix, matrix});
    return result;
  }

 private:
  [[nodiscard]] Outcome solve_generated(Job const& job, Index n, Precision precision) const {
    auto const solved = std::make_shared<SolvedSystem>();
    solved->settings = {n, precision, condition_, mixed_};
    solved->b_shape = {n};
    lu::require_memory(job.context, solved->settings, 0);
    return factor_and_solve(job, solved);
  }

  [[nodiscard]] Outcome factor_and_solve(Job const& job, std::shared_ptr<SolvedSystem> const& solved) const {
    auto const& settings = solved->settings;
    solved->run = lu::factor_and_solve(job.context, solved->system, settings);
    auto const& run = solved->run;
    Outcome result{run.rates,
                   {{"sign", run.sign},
                    {"log10_abs_det", run.log10_abs_det},
                    {"scaled_residual", run.scaled_residual},
                    {"singular", run.singular}}};
    if (mixed_) {
      result.answer["refined"] = run.refinement_iterations.has_value();
      result.answer["refinement_iterations"] = run.refinement_iterations.value_or(0);
      result.answer["determinant_precision"] = run.refinement_iterations ? "f32" : "f64";
    }
    if (run.singular)
      result.problems.push_back(
          {untrusted, fmt::format("{}the matrix is singular to the precision of {}, so there is no solution to trust{}",
                                  input_ ? *input_ + ": " : "", name_of(settings.precision),
                                  settings.precision == Precision::f32 ? "; try --precision f64" : "")});
    result.save = [solved](Node const& file) { solved->save(file); };
    return result;
  }

  std::optional<Index> order_;
  std::optional<double> condition_;
  bool mixed_ = false;
};

}  // namespace

std::unique_ptr<Kernel> lu_command() {
  return std::make_unique<Lu>();
}

}  // namespace granary::app
